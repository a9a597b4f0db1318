-- The steps of a restore, and of reading an update, that work on the records of script objects. `restore.rs` runs
-- them in order, and all are undone if one fails.

---@type Host, Modules
local _, modules = ...
local calls, registry, phases = modules.calls, modules.registry, modules.phases
local objects, creators, saves, matching = modules.objects, modules.creators, modules.saves, modules.matching
local stale_tables = modules.stale_tables

local next, setmetatable, sort = next, setmetatable, table.sort
local records, all, live_record = registry.records, phases.all, saves.live_record
local UNSTARTED, LIVE, GONE = registry.UNSTARTED, registry.LIVE, registry.GONE

--- One restore, or the reading of one update.
---@class Restore
---@field matcher Matcher
---@field last_old integer the serial of the last object from before it
---@field newest integer the serial of the last object that is to stay although the data does not have it
---@field added Record[]
---@field unlinked table<table, table<any, { first: integer, [integer]: Record }>>? by class and then by node
---@field links table<integer, table> those of this update
---@field gone Record[]? in an update, the objects that the sender no longer has
---@field owner integer? if only this mod's objects are replaced
---@field leftovers Leftovers? unless it is an update, as are the next two
---@field in_storage table? for `stale_tables.watch`
---@field tell_recorder function?

local restoring = {
  --- The local copy of each replicated object, by the sender's id for it.
  ---@type table<integer, table>
  links = {},
  ---@type table<table, true>
  is_linked = setmetatable({}, { __mode = "k" }),
}

--- The one that is going on.
---@type Restore|false
local current = false

---@return Restore
local function this() return current --[[@as Restore]] end

---@param record Record
---@return any
local function node_of(record) return record.node and record.node.value end

---@return boolean
function restoring.is_going_on() return current ~= false end

---@return integer
function restoring.switch_offs() return calls.switch_offs end

---@param lacks_creators boolean
function restoring.begin(lacks_creators)
  local last_old = phases.serial
  current = { matcher = matching.new(lacks_creators), last_old = last_old, newest = last_old, added = {}, links = {} }
end

function restoring.finish()
  local restore = this()
  if restore.leftovers then modules.leftovers.finish(restore.leftovers, not restore.owner) end
  if restore.tell_recorder then restore.tell_recorder() end
  if restore.in_storage then stale_tables.watch(restore.in_storage) end
  if not (restore.gone or restore.owner) then restoring.links = {} end
  for id, object in next, restore.links do restoring.links[id], restoring.is_linked[object] = object, true end
  current, objects.matcher = false, false
end

--- Makes an object, and runs none of its methods.
---@param environment table
---@param owner integer?
---@param node any
---@param file string?
---@param name string
---@param had_delayed_start boolean
---@param creator table?
---@param method string?
---@param number integer?
---@param number_on_node integer?
---@return table
function restoring.add(environment, owner, node, file, name, had_delayed_start, creator, method, number, number_on_node)
  local record, added = objects.create_unstarted(environment, owner, node, file, name), this().added
  local creator_record = records.items[creator]
  if creator_record then creators.set(record, creator_record, method, number, number_on_node) end
  phases.started_earlier[record.value], added[#added + 1] = had_delayed_start or nil, record
  this().matcher:add(record)
  return record.value
end

--- The objects that were created on the way and that the data does not have, newest first.
---@return Record[]
local function surplus()
  local is_saved, newest, found, record = this().matcher.is_saved, this().newest, {}, all.previous
  while record ~= all and record.serial > newest do
    if not is_saved[record.serial] then found[#found + 1] = record end
    record = record.previous
  end
  return found
end

---@param list Record[]
---@return Record[]
local function reversed(list)
  for at = 1, #list / 2 do list[at], list[#list + 1 - at] = list[#list + 1 - at], list[at] end
  return list
end

--- Ends those, oldest first. Gives whether that has run tasks.
---@return boolean?
local function end_surplus()
  local state = this().leftovers
  local function list() return reversed(surplus()) end
  this().matcher.is_paused = true
  if state then return modules.leftovers.end_extras(state, list) end
  objects.end_all(list)
end

--- Comes before `end_old` in a restore.
---@param owner integer? if only this mod's objects are replaced
---@param free_hooks table<table, string[]>? by environment
---@param waits string[]
function restoring.replace_all(owner, free_hooks, waits)
  local restore = this()
  restore.owner = owner
  restore.leftovers = modules.leftovers.begin(restore.matcher, restore.added, owner, free_hooks, waits)
  restore.in_storage = stale_tables.list()
  restore.tell_recorder = registry.recorder and registry.recorder.before_restore(owner) or nil
end

--- The objects that the data replaces, and those that have been created since, oldest first.
---@return Record[]
local function list_old()
  local restore, old = this(), {}
  if restore.gone then
    for at = 1, #restore.gone do
      if restore.gone[at].state ~= GONE then old[#old + 1] = restore.gone[at] end
    end
  else
    local record = all.next
    while record ~= all and record.serial <= restore.last_old do
      if not restore.owner or record.id == restore.owner then old[#old + 1] = record end
      record = record.next
    end
  end
  local created = surplus()
  for at = #created, 1, -1 do old[#old + 1] = created[at] end
  return old
end

--- Ends those, before any new one starts. It can be called again.
function restoring.end_old()
  local matcher, state = this().matcher, this().leftovers
  objects.matcher, matcher.is_paused = matcher, true
  objects.end_all(list_old)
  if state then modules.leftovers.end_parting(state, list_old) end
  objects.matcher, matcher.is_paused = false, false
end

--- Gives `Stop` to the objects that a failed update has started, so that the host gets back what they have taken.
function restoring.stop_new()
  if not current then return end
  current.newest, current.matcher.is_saved, objects.matcher = current.last_old, {}, false
  end_surplus()
end

--- Runs `Start` on the new objects, and ends whatever else that creates. Gives whether any script has run.
---@return boolean
function restoring.start()
  local added = this().added
  objects.matcher = this().matcher
  for at = 1, #added do
    if added[at].state == UNSTARTED then objects.start(added[at]) end
  end
  local has_run_tasks = end_surplus()
  objects.matcher = false
  return has_run_tasks or added[1] ~= nil
end

--- From here on, what a method claims has its attributes already. What has been created so far stays.
---@param tables table<any, table> the saved ones
function restoring.begin_loading(tables)
  local matcher, state = this().matcher, this().leftovers
  if state then state.tables = tables end
  this().newest, matcher.is_starting, matcher.is_paused = phases.serial, false, false
  objects.matcher = not matcher.lacks_creators and matcher
end

--- Ends what `Load` and `ApplyAttributes` have created, but for one object in place of each saved one of its class
--- that they have destroyed.
function restoring.end_loading()
  local matcher, added, vacant = this().matcher, this().added, {}
  if matcher.lacks_creators then return end
  for at = 1, #added do
    local class = added[at].class.value
    if added[at].state > LIVE then vacant[class] = (vacant[class] or 0) + 1 end
  end
  local found = surplus()
  for at = 1, #found do
    local class = found[at].class.value
    if (vacant[class] or 0) > 0 then vacant[class], matcher.is_saved[found[at].serial] = vacant[class] - 1, true end
  end
  end_surplus()
end

--- The local copy of the sender's object `id`.
---@param id integer
---@param name string
---@return table?
function restoring.linked(id, name)
  local record = live_record(restoring.links[id])
  return record and record.name == name and record.value or nil
end

---@param id integer
---@param object table
function restoring.link(id, object)
  this().links[id], this().matcher.is_saved[records.items[object].serial] = object, true
end

---@return table
local function list_unlinked()
  local alive, unlinked = objects.list(nil), {}
  for at = 1, #alive do
    local record = alive[at]
    if record.serial <= this().newest and not restoring.is_linked[record.value] then
      local class, node = record.class.value, node_of(record)
      unlinked[class] = unlinked[class] or {}
      local queue = unlinked[class][node] or { first = 1 }
      unlinked[class][node], queue[#queue + 1] = queue, record
    end
  end
  return unlinked
end

--- The local copy of the sender's object `id`, or else the oldest object of that class on that node which is
--- not yet the copy of any.
---@param id integer
---@param class table
---@param node any
---@return table?
function restoring.counterpart(id, class, node)
  local record = live_record(restoring.links[id])
  if record and record.class.value == class and node_of(record) == (node or false) then return record.value end
  local unlinked = this().unlinked or list_unlinked()
  this().unlinked = unlinked
  local queue = unlinked[class] and unlinked[class][node or false]
  record = queue and queue[queue.first]
  if record then queue.first = queue.first + 1 end
  return record and record.value
end

---@param a Record
---@param b Record
---@return boolean
local function is_older(a, b) return a.serial < b.serial end

--- Comes before `end_old` in an update, and finds the objects that the sender no longer has.
---@param is_partial boolean
function restoring.replace_gone(is_partial)
  local links, fresh, gone = restoring.links, this().links, {}
  for id in next, is_partial and fresh or links do
    if links[id] and links[id] ~= fresh[id] then gone[#gone + 1], links[id] = live_record(links[id]), nil end
  end
  sort(gone, is_older)
  this().gone = gone
end

return restoring
