-- Remembers the free handlers that a `Stop` has removed or replaced, so that the restore of a save from before then
-- can put them back. It keeps each opening one, and of the others the last for each event and code.

---@type Host, Modules
local host, modules = ...
local registry, environments, free_hooks = modules.registry, modules.environments, modules.free_hooks
local lists, hooks, events, leads_to = modules.lists, modules.hooks, modules.events, modules.shared_names.leads_to

local next, sort, type = next, table.sort, type

--- How many are remembered for one environment.
local MOST_DISPLACED = 1024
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
---@field author integer|false
---@field is_left boolean?

local displaced = {}

---@param environment Environment
---@param it Displaced
function displaced.add(environment, it)
  local known, kind = environment.displaced or lists.bucket(false, false), type(it.event)
  local key = it.author == free_hooks.OPENING and it.order
    or ((kind == "string" or kind == "number") and it.event or kind) .. " " .. host.hashes_of(it.handler)
  environment.displaced = environment.displaced or known
  lists.take(known, key)
  if known.count < MOST_DISPLACED then lists.put(known, key, it) end
end

--- Whether a handler goes with the object that takes it away.
---@param entry Entry
---@param record Record
---@return boolean
local function goes_with(entry, record)
  if entry.author == record.serial and registry.loose.items[entry] then return true end
  local depth, _, objects = entry.author == free_hooks.OPENING and 0 or 1, free_hooks.mark_of(entry)
  for _, object in next, objects do
    if leads_to({ record.value }, object, depth) then return true end
  end
  return leads_to(host.upvalues_of(entry.handler), record.value, 0) or leads_to(objects, record.value, depth)
end

function free_hooks.note_displaced(entry, record)
  local environment, root = environments.by_table[free_hooks.environment_of(entry)], free_hooks.root_of(entry)
  if not environment or (root.key and root.key.class) or goes_with(entry, record) then return end
  local bucket, event, context = entry.bucket, registry.event_of(entry)
  local is_hook = bucket.next == bucket
  local it = {
    set = root.set, sender = root.key and root.key.value or nil, event = event, name = bucket.name,
    group = is_hook and bucket.key or entry.key, handler = entry.handler --[[@as function]], order = entry.serial,
    author = entry.author, is_left = entry.is_left,
  }
  if is_hook then it.context = context end
  displaced.add(environment, it)
end

---@param a Displaced
---@param b Displaced
---@return boolean
local function is_later(a, b) return a.order > b.order end

--- Those of an environment, newest first.
---@param environment Environment?
---@return Displaced[]
function displaced.list(environment)
  local found = {}
  for _, it in next, environment and environment.displaced and environment.displaced.items or NONE do
    found[#found + 1] = it
  end
  sort(found, is_later)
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
  local root = hooks.root_of(it.set)
  local ring = root and root.items[it.event]
  local bucket = ring and ring.items[it.group]
  return bucket and bucket.items[it.context]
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
  local ring, previous = entry.next, entry.previous
  while previous ~= ring and previous.serial > serial do previous = previous.previous end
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
  entry.author, entry.is_left = it.author, it.is_left
  registry.set_loose(entry, false)
  return entry
end

return displaced
