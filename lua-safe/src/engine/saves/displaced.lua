-- Remembers the free handlers that a `Stop` has removed or replaced, if the game has started with them or another
-- `Stop` has left them. The restore of a save from before then puts them back, as a new game would have them.

---@type Host, Modules
local host, modules = ...
local registry, environments, free_hooks = modules.registry, modules.environments, modules.free_hooks
local lists, hooks, events = modules.lists, modules.hooks, modules.events

local next, rawequal, remove, type = next, rawequal, table.remove, type

--- How many opening ones are remembered for one environment, and how many of the latest others.
local MOST_OPENING, MOST_LEFT = 1024, 16
local NONE = {}

--- A handler, and where it was. It holds nothing of the engine's but the group, so that a snapshot can describe it.
---@class Displaced
---@field set table? of a hook, unless it is a global one
---@field context any only a hook has one
---@field sender any
---@field event any for a subscription, the hash
---@field name string? of a subscription's event
---@field group Group
---@field handler function
---@field order integer the serial that its entry had
---@field is_left boolean?
---@field held integer?

local displaced = {}

---@param it Displaced
---@return integer|false
function displaced.author_of(it) return not it.is_left and free_hooks.OPENING end

---@param a Displaced
---@param b Displaced
---@return boolean
local function is_alike(a, b)
  return rawequal(a.event, b.event) and a.held == b.held and host.hashes_of(a.handler) == host.hashes_of(b.handler)
end

---@param environment Environment
---@param it Displaced
function displaced.add(environment, it)
  local known = environment.displaced or { opening = lists.bucket(false, false), left = {} }
  environment.displaced = environment.displaced or known
  if it.is_left then
    for at = #known.left, 1, -1 do
      if is_alike(known.left[at], it) then remove(known.left, at) end
    end
    if known.left[MOST_LEFT] then remove(known.left, 1) end
    known.left[#known.left + 1] = it
  else
    lists.take(known.opening, it.order)
    if known.opening.count < MOST_OPENING then lists.put(known.opening, it.order, it) end
  end
end

--- Is told of a handler that a reloaded text no longer sets.
---@param handler function
function displaced.forget(handler)
  for _, environment in next, environments.by_table do
    for _, it in next, displaced.list(environment) do
      if it.handler == handler then lists.take(environment.displaced.opening, it.order) end
    end
  end
end

--- Whether a handler or its place holds an object that is ending or has ended.
---@param entry Entry
---@return boolean
local function holds_dying(entry)
  local _, objects = free_hooks.mark_of(entry)
  for _, values in next, { objects, host.upvalues_of(entry.handler) } do
    for _, value in next, values do
      local is_object = type(value) == "table" and host.hidden(value, registry.INSTANCE)
      if is_object and not modules.saves.live_record(value) then return true end
    end
  end
  return false
end

--- Comes before a `Stop` takes a handler away.
---@param entry Entry
function displaced.note(entry)
  local environment, root = environments.by_table[free_hooks.environment_of(entry)], free_hooks.root_of(entry)
  if not (environment and (entry.is_left or entry.serial <= (environment.last_starting or 0))) then return end
  if (root.key and root.key.class) or holds_dying(entry) then return end
  local bucket, event, context = entry.bucket, registry.event_of(entry)
  local is_hook = bucket.next == bucket
  local it = {
    set = root.set, sender = root.key and root.key.value or nil, event = event, name = bucket.name,
    group = is_hook and bucket.key or entry.key, handler = entry.handler --[[@as function]], order = entry.serial,
    is_left = entry.is_left, held = entry.held,
  }
  if is_hook then it.context = context end
  displaced.add(environment, it)
end

--- Those of an environment, in an order in which `add` can take them.
---@param environment Environment?
---@return Displaced[]
function displaced.list(environment)
  local found, known = {}, environment and environment.displaced
  for _, it in next, known and known.opening.items or NONE do found[#found + 1] = it end
  modules.descriptions.in_order(found)
  for _, it in next, known and known.left or NONE do found[#found + 1] = it end
  return found
end

--- Something that `free_hooks.lua` can describe as it would the entry.
---@param it Displaced
---@return Entry
function displaced.stand_in(it)
  local ring = { parent = { set = it.set, key = it.sender and { value = it.sender } }, key = it.event }
  if it.context == nil then return { bucket = ring, key = it.group, handler = it.handler } end
  return { bucket = lists.bucket(ring, it.group), key = it.context, handler = it.handler }
end

---@param it Displaced
---@return Entry?
local function find_entry(it)
  if it.context == nil then return events.find_entry(it.group, it.sender, it.event) end
  return hooks.find_entry(it.set, it.event, it.group, it.context)
end

--- Whether its place is empty, or has something else that a `Stop` has left.
---@param it Displaced
---@return boolean
function displaced.is_away(it)
  local entry = find_entry(it)
  return not entry or (entry.is_left == true and entry.handler ~= it.handler)
end

--- Moves an entry from the end of its ring to where one with this serial belongs.
---@param entry Entry
---@param serial integer
local function move_back(entry, serial)
  local ring, previous = entry.next, entry.previous --[[@as Entry]]
  while previous ~= ring and previous.serial > serial do previous = previous.previous --[[@as Entry]] end
  entry.previous.next, ring.previous = ring, entry.previous
  entry.serial, entry.previous, entry.next = serial, previous, previous.next
  previous.next.previous, previous.next = entry, entry
end

--- Adds the entry again in its old turn, unless another is in its place or what it was about has ended.
---@param it Displaced
---@return Entry?
function displaced.put_back(it)
  if find_entry(it) then return nil end
  local root = it.context ~= nil and hooks.root_of(it.set)
  if root then hooks.add(root, it.event, it.group, it.context, it.handler) end
  if it.context == nil then events.add(it.group, it.sender, it.name, it.event, it.handler) end
  local entry = find_entry(it)
  if not entry then return nil end
  move_back(entry, it.order)
  entry.author, entry.is_left, entry.held = displaced.author_of(it), it.is_left, it.held
  registry.set_loose(entry, false)
  return entry
end

return displaced
