-- What the old objects' `Stop` does to free hooks and subscriptions in a restore, and what the extras do. Each entry
-- that they touch is a *place*, which is left with the handler that the game which saved had there, or else is
-- removed. Until then a removed entry stays in its ring with no handler, and so keeps its turn.

---@type Host, Modules
local host, modules = ...
local registry, free_hooks, authors, seats = modules.registry, modules.free_hooks, modules.authors, modules.seats
local shared_names, displaced, environments = modules.shared_names, modules.displaced, modules.environments

local leads_to, next, type = shared_names.leads_to, next, type

---@class Place
---@field entry Entry
---@field objects any[] its set or sender, event and context, as far as they are objects
---@field first Claim?
---@field later Claim[]
---@field was_unlisted boolean? whether saves had left out its set
---@field is_new boolean? whether it is about something that the restore has led to be made
---@field displaced Displaced? if it stands for a handler that was taken away before the restore
---@field is_untouched boolean?
---@field is_decided boolean?
---@field kept Claim?
---@field doubt string?
---@field record Record? whose `Stop` the doubt is about

---@class Parting
---@field places Place[]
---@field by_entry table<Entry, Place>
---@field put_back Claim[]
---@field put_back_in table<Entry, Claim>
---@field doubts Place[]
---@field displaced Displaced[] those from before the restore
---@field is_for_extras boolean? whether the old objects have ended

local parting = {}

--- The result is also older than all that `Stop` makes.
---@param lists table<table, string[]>
---@return Parting
function parting.new(lists)
  local state = { places = {}, by_entry = {}, put_back = {}, put_back_in = {}, doubts = {}, displaced = {} }
  for _, named in next, environments.list() do
    for _, it in next, displaced.list(lists[named.record.table] and named.record) do
      if displaced.is_away(it) then state.displaced[#state.displaced + 1] = it end
    end
  end
  return state
end

---@param place Place
---@return Claim
local function claim_for(place)
  local entry = place.entry
  return {
    entry = entry, handler = entry.handler, place = place, author = entry.author, is_left = entry.is_left,
    is_loose = registry.loose.items[entry], since = entry.since, held = entry.held,
    record = authors.stopping() or authors.acting(),
  }
end

--- Whether the running code is that of the object which has set a handler.
---@param claim Claim
---@return boolean
local function is_authors(claim)
  local acting = authors.acting()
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
      local first, held = claim_for(place), host.upvalues_of(entry.handler)
      place.first, first.is_first, first.is_own = first, true, is_authors(first)
      first.is_spent = first.is_own and first.record and leads_to(held, first.record.value, 0)
    end
  elseif entry.handler and (is_removal or not entry.is_left) and is_authors(claim_for(place)) then
    place.later[#place.later] = nil
  end
end

--- Comes after a free entry has been given a handler.
---@param state Parting
---@param entry Entry
function parting.note_handler(state, entry)
  local place = state.by_entry[entry]
  if not (place and entry.handler) then return end
  local claim = claim_for(place)
  place.later[#place.later + 1], claim.is_extras = claim, state.is_for_extras
end

--- Leaves an entry to code whose doing stays: a module that is being loaded, or a saved object. Gives whether it was
--- a place.
---@param state Parting
---@param entry Entry
---@return boolean
function parting.release(state, entry)
  local place = state.by_entry[entry]
  if place then state.by_entry[entry], place.is_untouched = nil, true end
  return place ~= nil
end

--- What was there before comes first, unless it goes with the old object or a new one's `Start` will set it again.
---@param state Parting
---@return Claim[]
local function list_claims(state)
  local claims, later, last = {}, {}, {}
  for _, place in next, state.places do
    local first = place.first
    if place.entry.previous and not place.is_untouched then
      local list = first and (first.is_spent or (first.is_own and first.is_loose)) and place.later[1] and last or claims
      list[#list + 1] = first
      if first then first.is_last = list == last end
      for index = #place.later, 1, -1 do later[#later + 1] = place.later[index] end
    end
  end
  for at = 1, #later do claims[#claims + 1] = later[at] end
  for at = 1, #last do claims[#claims + 1] = last[at] end
  return claims
end

--- Adds the handlers that a `Stop` has taken away before the restore, and gives their places.
---@param all Displaced[]
---@param claims Claim[]
---@return Place[]
local function add_displaced(all, claims)
  local places = {}
  for at, it in next, all do
    local entry = displaced.stand_in(it)
    places[at] = { entry = entry, displaced = it }
    local claim = {
      entry = entry, handler = it.handler, place = places[at], author = displaced.author_of(it), held = it.held,
      is_left = it.is_left, is_first = true,
    }
    claims[#claims + 1] = claim
  end
  return places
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
  local name, kept = place.entry.bucket.name or registry.event_of(place.entry), place.kept
  local message = "the restore has " .. (kept and (kept.is_first and "put back" or "kept") or "ended") .. " a handler"
    .. (type(name) == "string" and " of '" .. name .. "'" or "") .. " that this has changed. " .. place.doubt
  modules.calls.report(message, modules.objects.internals.kinds.Stop, place.record)
end

---@param state Parting
---@param claim Claim
local function note_put_back(state, claim)
  state.put_back[#state.put_back + 1], state.put_back_in[claim.entry] = claim, claim
end

---@param state Parting
---@param place Place
local function apply(state, place)
  local entry, kept, first = place.entry, place.kept, place.first
  if place.doubt and place.record then state.doubts[#state.doubts + 1] = place end
  if not (kept or first) and state.put_back_in[entry] then
    entry.handler = false
    return
  end
  state.put_back_in[entry] = nil
  if not (kept and entry.previous) then return registry.discard(entry) end
  entry.author, entry.is_left, entry.since, entry.held = kept.author, kept.is_left, kept.since, kept.held
  -- An object's own waits until the end, since the new one may well set it again.
  entry.handler = not kept.is_own and kept.handler
  -- If a `Start` had set the same code there, the new one's will replace it.
  registry.set_loose(entry, first and first.is_loose and first.item.code == kept.item.code)
  if kept.is_first then note_put_back(state, kept) end
end

--- Comes after the old objects have ended, and again after extras have.
---@param state Parting
---@param lists table<table, string[]>
function parting.settle(state, lists)
  if state.is_for_extras and not state.places[1] then return end
  find_new(state)
  local claims = list_claims(state)
  local former = not state.is_for_extras and add_displaced(state.displaced, claims) or {}
  local strays = seats.assign(lists, claims)
  for _, entry in next, not state.is_for_extras and strays or {} do registry.discard(entry) end
  for at = 1, #state.places do
    if not state.places[at].is_untouched then apply(state, state.places[at]) end
  end
  state.places, state.by_entry, state.is_for_extras = {}, {}, true
  for _, place in next, former do
    local claim = place.kept
    local entry = claim and displaced.put_back(place.displaced)
    if claim and entry then
      claim.entry = entry
      note_put_back(state, claim)
    end
  end
end

local STALE = "It leads to the old object, so it cannot tell whether the game still needs it. If it does, add it in"
  .. " ApplyAttributes"

--- Whether a handler has the object that took it away as an upvalue, or leads to it through a table with no name.
---@param claim Claim
---@return boolean
local function is_stale(claim)
  local held, object = host.upvalues_of(claim.handler), claim.record and claim.record.value
  if not object then return false end
  if leads_to(held, object, 0) then return true end
  local tables = {}
  for _, values in next, claim.author ~= free_hooks.OPENING and { held, claim.item.objects } or {} do
    for _, value in next, values do
      if leads_to({ value }, object, 1) then tables[#tables + 1] = value end
    end
  end
  for _, names in next, shared_names.find(free_hooks.environment_of(claim.entry), tables) do
    if not names[1] then return true end
  end
  return false
end

---@param entry Entry
---@param handler function
---@return string
local function kind_of(entry, handler)
  local event, place = registry.event_of(entry), host.place_of(handler) or host.address(handler)
  return ((type(event) == "string" or type(event) == "number") and event or host.address(event)) .. " " .. place
end

--- Comes after the new objects have started. Of the handlers that have been put back, it removes those for which the
--- restore has set others with the same event and code, and the stale ones.
---@param state Parting
---@param is_set table<Entry, true>
function parting.finish(state, is_set)
  local spare = {}
  for entry in next, state.put_back[1] and is_set or {} do
    local is_other = entry.handler and entry.author ~= nil and not state.put_back_in[entry]
    local kind = is_other and kind_of(entry, entry.handler)
    if kind then spare[kind] = (spare[kind] or 0) + 1 end
  end
  for _, claim in next, state.put_back do
    local entry = claim.entry
    if entry.previous and state.put_back_in[entry] == claim and not (is_set[entry] and entry.handler) then
      local kind = kind_of(entry, claim.handler)
      local is_unnamed = claim.item.objects[1] and not claim.item.names[1]
      if (is_unnamed or claim.author ~= free_hooks.OPENING) and (spare[kind] or 0) > 0 then
        spare[kind] = spare[kind] - 1
        registry.discard(entry)
      elseif is_stale(claim) then
        claim.place.kept, claim.place.doubt, claim.place.record = nil, STALE, claim.record
        if not claim.is_own then report_doubt(claim.place) end
        registry.discard(entry)
      else
        entry.handler = claim.handler
      end
    end
  end
  -- What a saved object has set since is beyond doubt.
  for _, place in next, state.doubts do
    if not (place.kept and place.entry.handler ~= place.kept.handler) then report_doubt(place) end
  end
end

return parting
