-- The part of saving, restoring and replicating that works on the records of script objects.

---@type Host, Modules
local host, modules = ...
local registry, phases, objects = modules.registry, modules.phases, modules.objects
local owners, class_files = modules.owners, modules.class_files

local next, setmetatable, sort, type = next, setmetatable, table.sort, type
local records, UNSTARTED, LIVE = registry.records, registry.UNSTARTED, registry.LIVE

--- Records by class and then by node, each list oldest first.
---@alias Queues table<table, table<any, { first: integer, [integer]: Record }>>

--- One restore, or the reading of one update.
---@class Restore
---@field newest integer the serial of the last object from before it
---@field added table<Record, true>
---@field unstarted Queues
---@field unlinked Queues?
---@field links table<integer, table>

local saves = {}

--- The local copy of each replicated object, by the sender's id for it.
---@type table<integer, table>
local links = {}
---@type table<table, true>
local is_linked = setmetatable({}, { __mode = "k" })

---@param object any
---@return Record?
local function live_record(object)
  local record = records.items[object]
  return record and record.class and record.state <= LIVE and record or nil
end

---@param record Record
---@return any
local function node_of(record) return record.node and record.node.value end

---@param queues Queues
---@param record Record
local function enqueue(queues, record)
  local class, node = record.class.value, node_of(record)
  queues[class] = queues[class] or {}
  local queue = queues[class][node] or { first = 1 }
  queues[class][node], queue[#queue + 1] = queue, record
end

---@param queues Queues
---@param class any
---@param node any
---@return Record?
local function dequeue(queues, class, node)
  local queue = queues[class] and queues[class][node or false]
  local record = queue and queue[queue.first]
  if record then queue.first = queue.first + 1 end
  return record
end

--- The script objects that are alive, oldest first.
---@return table[]
function saves.alive()
  local found = objects.list(nil)
  for at = 1, #found do found[at] = found[at].value end
  return found
end

--- The serial of a script object that is alive, 0 for one that has ended, and nothing for another table.
---@param value table
---@return integer?
function saves.serial(value)
  local record = records.items[value]
  if record and record.class then return record.state <= LIVE and record.serial or 0 end
  return registry.has_ended(value) and 0 or nil
end

---@param object table one that is alive
---@return integer, string, string?, table, any, boolean
function saves.describe(object)
  local record = records.items[object]
  return record.serial, record.name, record.file or nil, record.mod.environment, node_of(record) or nil,
    phases.had_delayed_start(record)
end

--- Calls a method unless the object has ended. The host gets its error.
---@param object table
---@param name string
function saves.call(object, name, ...)
  if live_record(object) then objects.call(object, name, ...) end
end

---@return Restore
function saves.begin() return { newest = phases.serial, added = {}, unstarted = {}, links = {} } end

---@param environment table
---@param file string?
---@param name string
---@return boolean
function saves.has_class(environment, file, name)
  return type(class_files.look_up(owners.of_environment(environment), file, name)) == "table"
end

--- Runs a file if it is there, and says whether that has declared the class.
---@param environment table
---@param file string
---@param name string
---@return boolean
function saves.declare(environment, file, name)
  if not host.has_file(environment, file) then return false end
  class_files.run(owners.of_environment(environment), file, name)
  return saves.has_class(environment, file, name)
end

--- Makes an object, and runs none of its methods.
---@param restore Restore
---@param environment table
---@param node any
---@param file string?
---@param name string
---@param runs_file boolean
---@param had_delayed_start boolean
---@return table
function saves.add(restore, environment, node, file, name, runs_file, had_delayed_start)
  local record = objects.create_unstarted(environment, node, file, name, runs_file)
  local object = record.value
  phases.started_earlier[object], restore.added[record] = had_delayed_start or nil, true
  enqueue(restore.unstarted, record)
  return object
end

--- The local copy of the sender's object `id`.
---@param id integer
---@param name string
---@return table?
function saves.linked(id, name)
  local record = links[id] and live_record(links[id])
  return record and record.name == name and record.value or nil
end

--- The local copy of the sender's object `id`, or else the oldest object of that class on that node which is
--- not yet the copy of any.
---@param restore Restore
---@param id integer
---@param environment table
---@param node any
---@param file string?
---@param name string
---@return table?
function saves.counterpart(restore, id, environment, node, file, name)
  local class = class_files.look_up(owners.of_environment(environment), file, name)
  local record = links[id] and live_record(links[id])
  if record and record.class.value == class and node_of(record) == (node or false) then return record.value end
  if not restore.unlinked then
    local alive, unlinked = objects.list(nil), {}
    for at = 1, #alive do
      if alive[at].serial <= restore.newest and not is_linked[alive[at].value] then enqueue(unlinked, alive[at]) end
    end
    restore.unlinked = unlinked
  end
  record = dequeue(restore.unlinked, class, node)
  return record and record.value
end

--- From now on, a `Start` that creates an object gets the saved one. If the restore is cut short, none
--- is left unstarted, so this does no harm.
---@param restore Restore
function saves.begin_starting(restore)
  function objects.reuse_saved(class, node)
    local record
    repeat record = dequeue(restore.unstarted, class, node) until not record or record.state == UNSTARTED
    if record then objects.start(record.value) end
    return record and record.value
  end
end

--- Ends the objects that were created on the way, and that the data does not have.
---@param restore Restore
function saves.end_starting(restore)
  objects.reuse_saved = false
  local surplus, record = {}, phases.all.previous
  while record ~= phases.all and record.serial > restore.newest do
    if not restore.added[record] then surplus[#surplus + 1] = record end
    record = record.previous
  end
  for at = #surplus, 1, -1 do objects.destroy(surplus[at].value) end
end

--- Destroys objects. All are marked first, so that if a time limit aborts this, the next frame finishes it.
---@param old Record[]
local function end_all(old)
  for at = 1, #old do objects.mark_ending(old[at]) end
  for at = 1, #old do objects.finish(old[at]) end
end

--- Ends the objects that a restore has replaced.
---@param restore Restore
function saves.finish_restore(restore)
  local old, record = {}, phases.all.next
  while record.serial <= restore.newest do old[#old + 1], record = record, record.next end
  links = {}
  end_all(old)
end

---@param a Record
---@param b Record
---@return boolean
local function is_older(a, b) return a.serial < b.serial end

--- Keeps an update's links, and ends the objects that the sender no longer has.
---@param restore Restore
---@param is_partial boolean
function saves.finish_update(restore, is_partial)
  local fresh, old = restore.links, {}
  for id in next, is_partial and fresh or links do
    if links[id] and links[id] ~= fresh[id] then old[#old + 1], links[id] = live_record(links[id]), nil end
  end
  for id, object in next, fresh do links[id], is_linked[object] = object, true end
  sort(old, is_older)
  end_all(old)
end

return saves
