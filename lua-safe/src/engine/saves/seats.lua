-- Matches handlers with a save's list of free hooks and subscriptions. Each listed one is a *seat*, which one handler
-- can take. The surest matches come first, and where none is sure the place gets a `doubt` to report.

---@type Host, Modules
local host, modules = ...
local free_hooks, shared_names, environments = modules.free_hooks, modules.shared_names, modules.environments

local gmatch, next, rawget, type = string.gmatch, next, rawget, type
local address, parted = host.address, modules.authors.parted
local NONE, NO_NAME, ANY_NAME, LEFT = {}, { "" }, { "*" }, { "!" }
local CODES, CLOSURES = { "code", "label" }, { "both", "exact", "origin" }

--- A handler that a place has had while the old objects ended, or that stands elsewhere.
---@class Claim: Handling
---@field place Place
---@field is_first boolean? whether it was there before the restore
---@field is_last boolean? whether what a `Stop` has set in its place is likelier
---@field is_exact boolean? whether its seat's handler held the same
---@field is_extras boolean? whether an extra has set it, and so does again what the game that saved has done
---@field is_own boolean? whether the object that has taken it away had set it
---@field is_spent boolean? whether it cannot stay, since it goes with an old object. It only takes its seat
---@field record Record? the object whose `Stop` has set it, or has taken away the first
---@field author integer|false
---@field is_loose boolean?
---@field since integer?
---@field is_shared boolean? whether code holds each of its objects, so that another run of the game has it too
---@field is_known boolean? whether each has lately lost a hook

--- The seats of a list, each under all the keys that can match it. Those before `first` are taken.
---@alias Room table<string, { first: integer, [integer]: { is_taken: boolean } }>

local seats = {}

---@param mark string
---@param code string
---@param name string
---@return string
local function key_for(mark, code, name) return code .. "\0" .. name .. "\0" .. mark end

---@param list string[]
---@return Room
local function index(list)
  local room = {}
  for at = 1, #list do
    local kind, code, label, setting, names, mark = free_hooks.read(list[at])
    local seat = { is_taken = kind == "-" }
    if kind then
      local by_label, exact, origin = label ~= "" and "label" .. label or nil, free_hooks.keys_of(code, setting)
      local ways = { "code" .. code, "both" .. exact .. origin, "exact" .. exact, "origin" .. origin, "", by_label }
      local function add(name)
        for _, it in next, ways do
          local key = key_for(mark, it, name)
          local found = room[key] or { first = 1 }
          room[key], found[#found + 1] = found, seat
        end
      end
      for name in gmatch(names, "[^,]+") do add(name) end
      if names == "" then add("") end
      if kind == "!" then add("!") end
      add("*")
    end
  end
  return room
end

--- Takes a seat that has one of these names, and agrees with the claim's item in the field `by`, if there is one.
---@param room Room
---@param claim Claim
---@param by string?
---@param names string[]
---@return boolean
local function take(room, claim, by, names)
  local item = claim.item
  if claim.place.is_decided or (by and item[by] == "") then return false end
  for at = 1, #names do
    local found = room[key_for(item.mark, by and by .. item[by] or "", names[at])] or NONE
    while found[found.first] and found[found.first].is_taken do found.first = found.first + 1 end
    if found[found.first] then
      found[found.first].is_taken, claim.place.is_decided, claim.is_exact = true, true, by == "both" or by == "exact"
      return true
    end
  end
  return false
end

--- The names under which a seat is surely the claim's.
---@param claim Claim
---@return string[]
local function own_names(claim) return claim.item.objects[1] and claim.item.names or NO_NAME end

---@param claim Claim
local function keep(claim) claim.place.kept = not claim.is_spent and claim or nil end

---@param claim Claim
---@param doubt string
local function leave_in_doubt(claim, doubt)
  if claim.is_spent or (claim.is_first and claim.is_loose) then return end
  claim.place.doubt, claim.place.record = doubt, claim.record
end

--- Fills in what is known of the objects of claims.
---@param claims Claim[]
---@param names table<any, string[]>
---@param storage any
local function weigh(claims, names, storage)
  local upvalues = {}
  for at = 1, #claims do
    local claim = claims[at]
    local class, is_shared, is_known, is_held = claim.record and claim.record.class, true, true, false
    for _, object in next, claim.item.objects do
      if class and not upvalues[class] then upvalues[class] = shared_names.upvalues_of(class.value) end
      is_shared = is_shared and (names[address(object)][1] or (upvalues[class] or NONE)[address(object)]) ~= nil
      is_known = is_known and (parted.recent[object] or parted.older[object]) ~= nil
      is_held = is_held or claim.is_first == true and not is_shared
        and shared_names.leads_to({ class and claim.record.value, storage }, object, 1)
    end
    -- A `Stop` that removes a hook on a table of its object's, or of `storage`, is tidying up.
    if is_held and claim.author ~= free_hooks.OPENING then claim.is_spent = true end
    claim.is_shared, claim.is_known = is_shared, is_known or claim.is_extras
  end
end

--- Whether a claim was there before, and its objects have no name. One such as `current` may have gone from those
--- to what `Stop` has set.
---@param claim Claim
---@return boolean?
local function has_lost_name(claim)
  return claim.is_first and not claim.is_loose and claim.item.objects[1] and not claim.item.names[1]
end

--- Tells apart the closures of one function, by how they were set.
---@param room Room
---@param claims Claim[]
---@param standing Claim[]
local function match_closures(room, claims, standing)
  local has_rival = {}
  for _, it in next, claims do
    if has_lost_name(it) then has_rival[key_for(it.item.mark, it.item.code, "")] = true end
  end
  for _, it in next, standing do
    if it.item.objects[1] and not it.item.names[1] then has_rival[key_for(it.item.mark, it.item.code, "")] = true end
  end
  for _, by in next, CLOSURES do
    for _, it in next, standing do take(room, it, by, own_names(it)) end
    for _, it in next, claims do
      local must_wait = it.is_last or has_rival[key_for(it.item.mark, it.item.code, "")]
      if not must_wait and take(room, it, by, own_names(it)) then keep(it) end
      -- What one `Stop` has left and another has taken comes back only if it is surely the one.
      if it.place.displaced and it.is_left then it.place.is_decided = true end
    end
  end
end

---@param room Room
---@param claims Claim[]
---@param standing Claim[]
local function match_surely(room, claims, standing)
  for _, it in next, standing do take(room, it, "code", it.item.names[1] and it.item.names or NO_NAME) end
  for _, it in next, standing do
    if it.item.objects[1] and not it.item.names[1] then take(room, it, "code", ANY_NAME) end
  end
  for at = 1, #claims do
    local it = claims[at]
    if has_lost_name(it) and (take(room, it, "code", NO_NAME) or take(room, it, "code", ANY_NAME)) then keep(it) end
  end
  for _, by in next, CODES do
    for at = 1, #claims do
      if take(room, claims[at], by, own_names(claims[at])) then keep(claims[at]) end
    end
  end
  for _, it in next, standing do
    if it.item.objects[1] and not take(room, it, "code", NO_NAME) then take(room, it, "code", ANY_NAME) end
  end
end

local UNNAMED = "The game that saved had one like it, but it cannot tell whether that was about the same table or"
  .. " object. If it was, keep that in a global"

--- Matches those whose objects had no name in one of the games, or another.
---@param room Room
---@param claims Claim[]
local function match_by_code(room, claims)
  for _, by in next, CODES do
    for at = 1, #claims do
      local it = claims[at]
      local is_sure = it.item.objects[1] and (it.is_shared or it.is_known or it.is_first)
      if is_sure and (take(room, it, by, NO_NAME) or (it.is_known and take(room, it, by, ANY_NAME))) then keep(it) end
    end
  end
  for at = 1, #claims do
    local it = claims[at]
    if it.item.objects[1] and not it.place.is_new and take(room, it, "code", ANY_NAME) then
      leave_in_doubt(it, UNNAMED)
    end
  end
end

--- Whether a save knows nothing of an item. If that is an opening one, a newer version of the scripts has added it.
---@param room Room
---@param item Item
---@return boolean
local function is_unheard_of(room, item) return not room[key_for(item.mark, "code" .. item.code, "*")] end

---@param room Room
---@param claims Claim[]
---@param missing table<string, true>
---@param is_listed boolean whether the save has a list for this environment
local function keep_unheard_of(room, claims, missing, is_listed)
  for at = 1, #claims do
    local it = claims[at]
    local item, place = it.item, it.place
    local is_opening = it.is_first and (it.author == free_hooks.OPENING or not is_listed)
      or missing[free_hooks.missing_text(item)] and (it.is_shared or it.is_known)
    if is_opening and is_unheard_of(room, item) and not (place.is_decided or place.displaced or it.is_spent) then
      place.is_decided, place.kept = true, it
    end
  end
end

local EDITED = "The game that saved had other code in its place, and it cannot tell whether that has only been edited"
local UNLISTED = "It cannot tell whether the game that saved had it. Keep its set of hooks in a global"

--- What is left has no seat with its code.
---@param room Room
---@param claims Claim[]
local function match_by_place(room, claims)
  for at = 1, #claims do
    local it = claims[at]
    local is_likely = it.item.objects[1] and not (it.item.names[1] or it.is_extras) and (it.is_shared or it.is_known)
    if not (it.is_spent or it.place.is_decided or (it.is_first and it.entry.handler)) then
      if take(room, it, nil, own_names(it)) then
        keep(it)
        leave_in_doubt(it, EDITED)
      elseif is_likely and take(room, it, nil, LEFT) then
        if it.is_known then keep(it) end
        leave_in_doubt(it, EDITED)
      elseif is_likely and it.place.was_unlisted then
        leave_in_doubt(it, UNLISTED)
      end
    end
  end
end

local TIE = "The one that it has taken away has the same code, and it cannot tell which the game that saved had"

--- Whether two closures of the same code have other strings or functions.
---@param one function
---@param other function
---@return boolean
local function differ(one, other)
  local values = host.upvalues_of(other)
  for name, value in next, host.upvalues_of(one) do
    if (type(value) == "string" or type(value) == "function") and value ~= values[name] then return true end
  end
  return false
end

--- Finds what `Stop` has set and could have had the seat of a handler that is put back.
---@param claims Claim[]
local function find_ties(claims)
  local put_back = {}
  for _, it in next, claims do
    if it.is_first and not it.is_loose and it.place.kept == it then
      put_back[key_for(it.item.mark, it.item.code, "")] = not it.item.names[1] and it.item.objects[1] and it or nil
    end
  end
  for _, it in next, claims do
    local kept = it.place.kept
    local is_in_place = kept and kept.is_first and kept.item.code == it.item.code and differ(kept.handler, it.handler)
      and not (kept.is_exact and kept.item.exact ~= it.item.exact)
    local is_elsewhere = not (kept or it.place.is_new) and put_back[key_for(it.item.mark, it.item.code, "")]
    if not it.is_first and (is_in_place or (is_elsewhere and not it.is_extras)) then leave_in_doubt(it, TIE) end
  end
end

--- Adds to `strays` what a `Stop` has left in play, and the game that saved has surely not had.
---@param room Room
---@param standing Claim[]
---@param missing table<string, true>
---@param strays Entry[]
local function find_strays(room, standing, missing, strays)
  for _, it in next, standing do
    local item = it.item
    -- The save can be from before the set was listed.
    local is_stray = it.entry.is_left and not it.place.is_decided
      and (item.names[1] or not free_hooks.root_of(it.entry).set)
      and not (missing[free_hooks.missing_text(item)] and is_unheard_of(room, item))
      and not (take(room, it, nil, own_names(it)) or (item.objects[1] and take(room, it, nil, LEFT)))
    if is_stray then strays[#strays + 1] = it.entry end
  end
end

--- Gives the places of claims what they are to keep, and their doubts. Returns the untouched entries that are to end.
---@param lists table<table, string[]>
---@param claims Claim[] in the order of preference
---@return Entry[]
function seats.assign(lists, claims)
  local all, is_touched, strays, is_any_open = {}, {}, {}, false
  for at = 1, #claims do
    all[at], is_touched[address(claims[at].entry)] = claims[at], true
    is_any_open = is_any_open or not claims[at].is_spent
  end
  for _, it in next, free_hooks.standing() do
    if not is_touched[address(it.entry)] then all[#all + 1], it.place = it, { is_untouched = true } end
    is_any_open = is_any_open or it.entry.is_left or false
  end
  local by_environment, names_in = free_hooks.describe_all(is_any_open and all or NONE)
  for environment, part in next, by_environment do
    local open, standing, record = {}, {}, environments.by_table[environment]
    for at = 1, #part do
      local list = part[at].place.is_untouched and standing or open
      list[#list + 1] = part[at]
    end
    local room, missing = index(lists[environment] or NONE), record and record.missing and record.missing.items or NONE
    weigh(open, names_in[environment], rawget(environment, "storage"))
    match_closures(room, open, standing)
    match_surely(room, open, standing)
    match_by_code(room, open)
    keep_unheard_of(room, open, missing, lists[environment] ~= nil)
    match_by_place(room, open)
    find_ties(open)
    if lists[environment] then find_strays(room, standing, missing, strays) end
  end
  return strays
end

return seats
