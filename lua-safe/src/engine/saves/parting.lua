-- What the old objects' `Stop` does to free hooks and subscriptions in a restore. Each entry that it touches is a
-- *place*, which is left with the handler that the game which saved had there, or else is removed. Until then a
-- removed entry stays in its ring with no handler, and so keeps its turn.

---@type Host, Modules
local host, modules = ...
local registry, free_hooks, seats = modules.registry, modules.free_hooks, modules.seats
local is_small_table = modules.shared_names.is_small_table

local next, rawequal, type = next, rawequal, type

---@class Place
---@field entry Entry
---@field objects any[] its set or sender, event and context, as far as they are objects
---@field first Claim?
---@field later Claim[]
---@field was_unlisted boolean? whether saves had left out its set
---@field is_new boolean? whether it is about something that the restore has led to be made
---@field is_untouched boolean?
---@field is_decided boolean?
---@field kept Claim?
---@field doubt string?
---@field record Record? whose `Stop` the doubt is about

---@class Parting
---@field places Place[]
---@field by_entry table<Entry, Place>
---@field put_back Claim[]

local parting = {}

--- The result is also older than all that `Stop` makes.
---@return Parting
function parting.new() return { places = {}, by_entry = {}, put_back = {} } end

---@param place Place
---@return Claim
local function claim_for(place)
  local entry = place.entry
  return {
    entry = entry, handler = entry.handler, place = place, author = entry.author, is_left = entry.is_left,
    is_loose = registry.loose.items[entry], since = entry.since, record = free_hooks.stopping() or free_hooks.acting(),
  }
end

--- Whether the running code is that of the object which has set a handler.
---@param claim Claim
---@return boolean
local function is_authors(claim)
  local acting = free_hooks.acting()
  return (claim.record and claim.record.serial) == claim.author or (acting and acting.serial) == claim.author
end

--- Comes before a free entry is given a handler, or loses it.
---@param state Parting
---@param entry Entry
---@param is_removal boolean
function parting.touch(state, entry, is_removal)
  host.make_private(entry)
  local place = state.by_entry[entry]
  if not place then
    local root, _, objects = free_hooks.root_of(entry), free_hooks.mark_of(entry)
    place = { entry = entry, objects = objects, later = {}, was_unlisted = root.set and not root.is_listed }
    state.by_entry[entry], state.places[#state.places + 1] = place, place
    if entry.handler then
      place.first = claim_for(place)
      place.first.is_first, place.first.is_spent = true, is_authors(place.first)
    end
  elseif is_removal and entry.handler and is_authors(claim_for(place)) then
    place.later[#place.later] = nil
  end
end

--- Comes after a free entry has been given a handler.
---@param state Parting
---@param entry Entry
function parting.note_handler(state, entry)
  local place = state.by_entry[entry]
  if place and entry.handler then place.later[#place.later + 1] = claim_for(place) end
end

--- Leaves an entry to a module that is being loaded, and so stays loaded.
---@param state Parting
---@param entry Entry
function parting.release(state, entry)
  local place = state.by_entry[entry]
  if place then state.by_entry[entry], place.is_untouched = nil, true end
end

---@param state Parting
---@return Claim[]
local function list_claims(state)
  local claims = {}
  for at = 1, #state.places do
    local place = state.places[at]
    local first = place.first
    if place.entry.previous and not place.is_untouched then
      if first and not first.is_spent then claims[#claims + 1] = first end
      for index = #place.later, 1, -1 do claims[#claims + 1] = place.later[index] end
      if first and first.is_spent then claims[#claims + 1] = first end
    end
  end
  return claims
end

---@param state Parting
local function find_new(state)
  local is_newer, places = {}, state.places
  for at = 1, #places do
    for _, object in next, places[at].objects do is_newer[object] = false end
  end
  if next(is_newer) then host.flag_newer(is_newer, state) end
  for at = 1, #places do
    for _, object in next, places[at].objects do places[at].is_new = places[at].is_new or is_newer[object] end
  end
end

---@param place Place
local function report_doubt(place)
  local name = place.entry.bucket.name or registry.event_of(place.entry)
  local message = "the restore has " .. (place.kept and "kept" or "ended") .. " a handler"
    .. (type(name) == "string" and " of '" .. name .. "'" or "") .. " that this has changed. " .. place.doubt
  modules.calls.report(message, modules.objects.internals.kinds.Stop, place.record)
end

---@param state Parting
---@param place Place
local function apply(state, place)
  local entry, kept, first = place.entry, place.kept, place.first
  if place.doubt and place.record then report_doubt(place) end
  if not (kept and entry.previous) then return registry.discard(entry) end
  entry.handler, entry.author, entry.is_left, entry.since = kept.handler, kept.author, kept.is_left, kept.since
  -- If a `Start` had set the same code there, the new one's will replace it.
  registry.set_loose(entry, first and first.is_loose and first.item.code == kept.item.code)
  if kept.is_first then state.put_back[#state.put_back + 1] = kept end
end

--- Comes after the old objects have ended.
---@param state Parting
---@param lists table<table, string[]>
function parting.settle(state, lists)
  find_new(state)
  for _, entry in next, seats.assign(lists, list_claims(state)) do registry.discard(entry) end
  for at = 1, #state.places do
    if not state.places[at].is_untouched then apply(state, state.places[at]) end
  end
  state.places, state.by_entry = {}, {}
end

--- Whether one of the values is the object, or within `depth` steps leads to it.
---@param values table
---@param object table
---@param depth integer
---@return boolean
local function leads_to(values, object, depth)
  for _, value in next, values do
    if rawequal(value, object) then return true end
    if depth > 0 and is_small_table(value) and leads_to(value, object, depth - 1) then return true end
  end
  return false
end

--- Comes after the new objects have started. Removes the handlers that have been put back, but that still work on the
--- old object whose `Stop` had taken them away.
---@param state Parting
function parting.drop_stale(state)
  for _, claim in next, state.put_back do
    local entry, held = claim.entry, host.upvalues_of(claim.handler)
    held[1] = entry.bucket.next == entry.bucket and entry.key or nil
    local is_stale = claim.record and leads_to(held, claim.record.value, claim.author == free_hooks.OPENING and 0 or 1)
    if is_stale and entry.handler == claim.handler then registry.discard(entry) end
  end
end

return parting
