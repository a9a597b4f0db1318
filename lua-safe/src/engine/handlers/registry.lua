-- The engine's registry of who owns what (not Lua's own registry): a record for each object that owns
-- something, and the functions that add and remove hooks and subscriptions.

--- The modules that have been loaded, by name. If other modules assign to a module's fields, name its class
--- here. Otherwise LuaLS guesses the fields' types from those assignments, in no fixed order.
---@class Modules
---@field registry Registry
---@field objects Objects
---@field [string] any

---@type Host, Modules
local host, modules = ...
local lists, calls, owners = modules.lists, modules.calls, modules.owners

local next, setmetatable, type = next, setmetatable, type
local open, put, take = lists.open, lists.put, lists.take

--- The engine's record of a script object, or of a host object that owns something.
---@class Record
---@field next Record|Bucket
---@field previous Record|Bucket
---@field serial integer
---@field value any the object
---@field state integer
---@field owned table|false the chain of its hooks and subscriptions. A script object without one has no task either
---@field children table|false the chain of the script objects whose node it is
---@field sent Bucket|false the subscriptions that name it as sender
---@field hooks table|false
---@field next_ending Record|false the next in the queue of those that are being destroyed
---@field class ClassRecord? only script objects have this field and those below
---@field name string
---@field file string|false
---@field mod Mod the one in whose environment its class was found
---@field id integer that of the mod which owns it
---@field guests table<Group, Receiver>? the receivers for what others have subscribed it to
---@field node Record|false
---@field later table|false
---@field earlier table|false
---@field plain table? the table of `setfenv` in which its class was found
---@field creator integer? the serial of the object that created it; for this and the next four see `creators.lua`
---@field method string?
---@field number integer?
---@field number_on_node integer?
---@field counts table<table, table<any, integer>>?

--- The states of a record, in order: UNSTARTED (created, but `Start` has not run), LIVE, ENDING (to be
--- destroyed, and `Stop` is due), STOPPED (`Stop` has been called, or is not due), GONE (removed).
local LIVE, GONE = 2, 5
local records = lists.bucket(false, false)

--- The loose entries: see `creators.lua`.
local loose = lists.bucket(false, false)
loose.weakness = { __mode = "k" }
setmetatable(loose.items, loose.weakness)

--- Is told what scripts add and remove while a restore goes on.
---@class Watcher
---@field on_add fun(entry: Entry, is_new_hook: boolean, is_free: boolean) comes before the handler is set
---@field on_set fun(entry: Entry) comes after that, for a free entry
---@field on_remove fun(entry: Entry): boolean gives whether it sees to the removal of a free entry
---@field on_task fun(is_in_task: boolean): boolean gives whether the new task is to belong to no object
---@field start fun(record: Record, recording: any): table starts a new object

---@class Registry
---@field watcher Watcher|false
---@field note_loose fun(entry: Entry) set by `creators.lua`: is told of an entry that no script object owns
---@field note_author fun(entry: Entry, handler: function|false) set by `authors.lua`: is told of a free entry that
--- is about to get a handler
---@field note_removal fun(entry: Entry) the same for one that a script removes
---@field note_change fun(entry: Entry) the same for one that ends in any way
---@field is_opening fun(): boolean whether the running code is setting the game up, and is no object's
---@field before_frame fun()|false set by `variables.lua`
---@field recorder Recorder|false is told what files' top levels do, once the host reloads
local registry = {
  UNSTARTED = 1, LIVE = LIVE, ENDING = 3, STOPPED = 4, GONE = GONE,
  records = records, loose = loose,
  --- The key under which the metatable of a script object has the record of its class.
  INSTANCE = {},
  recorder = false,
  watcher = false,
  before_frame = false,
}
host.make_private(registry.INSTANCE)

--- For a value that has no record: whether it is an object that has been destroyed.
---@param value any
---@return boolean
local function has_ended(value)
  if type(value) == "userdata" then return not host.is_alive(value) end
  return host.hidden(value, registry.INSTANCE) ~= nil
end
registry.has_ended = has_ended

--- Makes the record of a host object, unless it has one.
---@param value table|userdata
---@return Record
function registry.add_record(value)
  return put(records, value, {
    value = value, state = LIVE, owned = false, children = false, sent = false, hooks = false, next_ending = false,
  })
end

--- The record of a table or a userdata, made if it is missing. An object that has ended gets none.
---@param value table|userdata
---@return Record?
function registry.record(value)
  local record = records.items[value]
  if record or has_ended(value) then return record end
  return registry.add_record(value)
end

--- Drops the record of a host object that no longer owns anything.
---@param record Record?
local function forget_if_idle(record)
  if not record or record.class or record.state ~= LIVE or record.hooks then return end
  local owned, children, sent = record.owned, record.children, record.sent
  if (owned and owned.later ~= owned) or (children and children.later ~= children) then return end
  if sent and sent.count > 0 then return end
  record.state = GONE
  take(records, record.value)
end
registry.forget_if_idle = forget_if_idle

--- Removes an entry for good.
---@param entry Entry
local function discard(entry)
  if entry.author ~= nil and entry.previous then registry.note_change(entry) end
  local changed = lists.remove(entry)
  if not changed then return end
  if entry.index then take(entry.index, entry) end
  if loose.count > 0 then take(loose, entry) end
  if not changed.parent then forget_if_idle(changed.key) end
  forget_if_idle(records.items[entry.key])
end
registry.discard = discard

--- The chain of what ends with an owner, made if it is missing.
---@param owner Record|Group
---@return table
function registry.chain_of(owner)
  local chain = owner.owned or lists.chain()
  owner.owned = owner.owned or chain
  return owner.owned --[[@as table]]
end

--- Adds an entry, or replaces the handler of the existing one. Returns the entry, unless its mod or its owner
--- has ended.
---@param root Bucket
---@param event any
---@param group Group|false keeps one mod's hooks apart from another's; a subscription's key does that itself
---@param key any
---@param owner Record|Group|nil whose chain it joins
---@param handler function|false
---@return Entry?
function registry.add(root, event, group, key, owner, handler)
  local id = (group or key).id
  local mod, off = owners.by_id[id], calls.switched_off[id]
  if not mod then return nil end
  local chain, newest = owner and registry.chain_of(owner) or false, lists.serial
  while root.peak and not mod.is_closed and not (chain and (owner --[[@as Record]].state == GONE or chain.is_closed)) do
    local ring = open(root, event)
    local bucket = ring and (not group and ring or open(ring, group))
    local entry = bucket and lists.entry(ring, bucket, key, chain)
    if entry then
      if mod.entries then mod.entries[entry] = true end
      local is_objects, is_new = owner and (owner --[[@as Record]]).class, entry.serial > newest
      local is_free, watcher = not is_objects and (group ~= false or not key.is_host), registry.watcher
      if watcher then watcher.on_add(entry, group ~= false and is_new, is_free) end
      if off and off[handler] then entry.since = calls.switch_offs end
      if is_free then registry.note_author(entry, handler) end
      if not is_objects then registry.note_loose(entry) end
      if handler and registry.recorder then registry.recorder.on_change(entry, handler, is_new) end
      if entry.previous then entry.handler = handler end
      if watcher and is_free then watcher.on_set(entry) end
      -- This may be a task that was preempted while the mod was uninstalled.
      if not mod.is_closed then return entry end
      discard(entry)
    end
  end
  return nil
end

---@param entry Entry
---@param is_loose boolean?
function registry.set_loose(entry, is_loose)
  if is_loose then
    host.make_private(entry)
    put(loose, entry, true)
  elseif loose.count > 0 then
    take(loose, entry)
  end
end

--- An entry's event, and its context if it is a hook. A subscription's bucket is its event's ring, and a hook's is in
--- that.
---@param entry Entry
---@return any, any
function registry.event_of(entry)
  local bucket = entry.bucket
  if bucket.next ~= bucket then return bucket.key, true end
  return (bucket.parent --[[@as Bucket]]).key, entry.key
end

--- Removes an entry at a script's request.
---@param entry Entry?
function registry.remove(entry)
  if not entry then return end
  if entry.author ~= nil then
    if entry.handler then registry.note_removal(entry) end
    if registry.watcher and registry.watcher.on_remove(entry) then return end
  end
  if not (registry.recorder and registry.recorder.on_change(entry)) then discard(entry) end
end

--- Removes every entry under a root bucket, and closes the bucket so that none can be added.
---@param root Bucket
function registry.close(root)
  root.peak = false
  for _, ring in next, root.items do
    while ring.next ~= ring do discard(ring.next) end
  end
end

--- Removes every entry under a root bucket, which stays open.
---@param root Bucket
function registry.clear(root)
  registry.close(root)
  root.peak = 0
end

--- Returns the class name and the serial number of a script object, for an error report.
---@param record Record?
---@return string?, integer?
function registry.describe(record)
  if record and record.class then return record.name, record.serial end
end

return registry
