-- Sees to it that the methods which a restore runs leave nothing behind that the game which saved did not have.
--
-- An *extra* is an object that such a method creates and the save lacks. It gets `Start`, since its creator counts
-- on that, and then `Stop`. What those two have done to the saved data is taken back, and so is what the `Stop` of
-- the old objects does. Hooks, subscriptions and tasks that belong to no object replace those of the same code.

---@type Host, Modules
local host, modules = ...
local lists, registry, objects, creators = modules.lists, modules.registry, modules.objects, modules.creators
local environments, stores = modules.environments, modules.stores

local next, rawequal, running, type = next, rawequal, coroutine.running, type
local records, LIVE = registry.records, registry.LIVE

--- What the `Start` of an extra has done, with that of the objects which it has created.
---@class Effects
---@field record Record
---@field tasks [integer, integer] the last task before it, and the last of its own
---@field hooks Entry[] the new ones whose context is a table or a function
---@field changes Change[]

--- What is known of one restore.
---@class Leftovers
---@field matcher Matcher
---@field added Record[] the saved objects
---@field tables table<any, table>? the other saved tables, once they are filled
---@field is_watching boolean?
---@field thread thread?
---@field last_entry integer with the next, the last from before the restore
---@field last_task integer
---@field globals table<table, table> a copy of each environment from before the restore
---@field handlers table<Entry, function|false> those that the restore has set
---@field late Entry[] those that the old objects' `Stop` has added
---@field extras Effects[]
---@field effects_of table<integer, Effects> by the serial of each object that they cover
---@field starting Effects?
---@field stays (fun(record: Record): boolean)? set while the old objects end
---@field last_new_task integer? with the next, the last from before that
---@field last_new_entry integer?
---@field holders any[]? where the saved objects and tables were held then

local leftovers = {}

---@param state Leftovers
---@param is_on boolean
local function watch_saved(state, is_on)
  if (state.is_watching or false) == is_on then return end
  for _, saved in next, state.tables or {} do stores.watch(saved, is_on) end
  for at = 1, #state.added do stores.watch(state.added[at].value, is_on) end
  state.is_watching = is_on
end

--- Starts an object that the save lacks.
---@param state Leftovers
---@param record Record
---@param recording any for `objects.start`
---@return table
local function start(state, record, recording)
  local matcher = state.matcher
  state.effects_of[record.serial] = state.starting
  -- In a task of its own, `Start` might wait.
  if state.starting or matcher.is_paused or matcher.lacks_creators or running() ~= state.thread then
    return objects.start(record, recording)
  end
  local effects = { record = record, tasks = { host.last_task(), 0 }, hooks = {}, changes = {} }
  if state.tables then
    watch_saved(state, true)
    stores.begin()
  end
  state.extras[#state.extras + 1], state.effects_of[record.serial], state.starting = effects, effects, effects
  objects.start(record, recording)
  state.starting = nil
  effects.tasks[2] = host.last_task()
  if state.tables then
    stores.pause()
    effects.changes = stores.changes()
  end
  return record.value
end

---@param state Leftovers
---@param entry Entry
---@param handler function|false
---@param is_new_hook boolean
local function on_add(state, entry, handler, is_new_hook)
  if state.stays then
    if entry.serial > state.last_new_entry and not host.is_in_top_level() then state.late[#state.late + 1] = entry end
    return
  end
  host.make_private(entry)
  state.handlers[entry] = handler
  local hooks, kind = is_new_hook and state.starting and state.starting.hooks, type(entry.key)
  -- A module that is loaded on the way stays loaded, and so has to keep its hooks.
  if hooks and (kind == "table" or kind == "function") and not host.is_in_top_level() then hooks[#hooks + 1] = entry end
end

---@param matcher Matcher
---@param added Record[]
---@return Leftovers
function leftovers.begin(matcher, added)
  local state = {
    matcher = matcher, added = added, thread = running(), last_entry = lists.serial, last_task = host.last_task(),
    globals = {}, handlers = {}, late = {}, extras = {}, effects_of = {},
  }
  for environment in next, environments.by_table do
    state.globals[environment] = modules.descriptions.copy(environment)
  end
  registry.watcher = {
    start = function(record, recording) return start(state, record, recording) end,
    on_add = function(entry, handler, is_new_hook) on_add(state, entry, handler, is_new_hook) end,
    keeps = function(entry) return state.stays ~= nil and state.handlers[entry] ~= nil end,
    spares = function(record) return state.stays ~= nil and state.stays(record) end,
  }
  return state
end

--- Ends the extras that `list` gives, and takes back what they have done.
---@param state Leftovers
---@param list fun(): Record[]
function leftovers.end_extras(state, list)
  local doomed, is_doomed, found = {}, {}, list()
  for at = 1, #state.extras do
    local effects = state.extras[at]
    if effects.record.state <= LIVE and not state.matcher.is_saved[effects.record.serial] then
      doomed[#doomed + 1], is_doomed[effects] = effects, true
    end
  end
  state.extras = {}
  -- Where what `Start` did stays, what `Stop` does has to stay too.
  for at = 1, #found do
    local record = found[at]
    if not is_doomed[state.effects_of[record.serial]] and record.state <= LIVE then objects.finish(record) end
  end

  local last_task, is_logged = host.last_task(), state.tables and doomed[1]
  if is_logged then stores.begin() end
  objects.end_all(list)
  host.cancel_tasks_between(last_task, host.last_task())
  local changes = is_logged and stores.changes() or {}
  if is_logged then stores.pause() end
  for at = 1, #changes do stores.revert(changes[at]) end
  for at = #doomed, 1, -1 do
    local effects = doomed[at]
    for index = 1, #effects.changes do stores.revert(effects.changes[index]) end
    for index = 1, #effects.hooks do registry.discard(effects.hooks[index]) end
    host.cancel_tasks_between(effects.tasks[1], effects.tasks[2])
  end
end

---@param value any
---@return boolean
local function has_gone(value)
  return type(value) == "table" and registry.has_ended(value) and not records.items[value]
end

--- Comes before the old objects get `Stop`.
---@param state Leftovers
---@param stays fun(record: Record): boolean whether an object is one that the restore has brought
function leftovers.protect(state, stays)
  if state.stays then return end
  watch_saved(state, true)
  stores.begin()
  state.holders = stores.find_holders()
  for environment in next, environments.by_table do stores.watch(environment, true) end
  state.stays, state.last_new_task, state.last_new_entry = stays, host.last_task(), lists.serial
  host.spare_tasks_between(state.last_task, state.last_new_task)
end

--- Whether a change by an old object's `Stop` is to something that the restore has set. A global number may count
--- what `Start` and `Stop` do, and a link to an old object has to be cut.
---@param state Leftovers
---@param change Change
---@return boolean
local function spoils(state, change)
  if type(change.key) == "string" and has_gone(change.old) then return false end
  if not environments.by_table[change.table] or change.key == "storage" then return true end
  local before = state.globals[change.table]
  return before ~= nil and type(change.old) ~= "number" and not rawequal(before[change.key], change.old)
end

--- Takes back what the old objects have done to what the restore has brought, and to the variables and fields that
--- held it.
---@param state Leftovers
---@param stays fun(record: Record): boolean
local function mend(state, stays)
  stores.pause()
  local changes = stores.changes()
  for at = 1, #changes do
    if spoils(state, changes[at]) then stores.revert(changes[at]) end
  end
  stores.refill(state.holders or {}, function(held)
    local record = records.items[held]
    if record and record.class then return stays(record) end
    return not has_gone(held)
  end)
  for entry, handler in next, state.handlers do
    if entry.previous and entry.handler then entry.handler = handler end
  end
  for at = 1, #state.late do registry.discard(state.late[at]) end
  host.spare_tasks_between(0, 0)
  host.cancel_tasks_between(state.last_new_task, host.last_task())
end

--- A subscription's bucket is its event's ring, and a hook's is in that.
---@param entry Entry
---@return any
local function event_of(entry)
  local bucket = entry.bucket
  return (bucket.next ~= bucket and bucket or bucket.parent --[[@as Bucket]]).key
end

--- Removes the hooks and subscriptions that the old objects' methods have left, if the restore has added others for
--- the same event with the same code. Their contexts differ, or else they would have been replaced already.
---@param state Leftovers
local function drop_replaced_entries(state)
  local added, replaced = {}, {}
  for entry in next, registry.loose.items do
    if entry.handler and entry.serial > state.last_entry then
      local event = event_of(entry)
      added[event] = added[event] or {}
      added[event][host.place_of(entry.handler) or entry.handler] = true
    end
  end
  for entry in next, registry.loose.items do
    local is_old = entry.handler and entry.serial <= state.last_entry and state.handlers[entry] == nil
    local places = is_old and added[event_of(entry)]
    if places and places[host.place_of(entry.handler) or entry.handler] then replaced[#replaced + 1] = entry end
  end
  for at = 1, #replaced do registry.discard(replaced[at]) end
end

---@param state Leftovers
---@param has_replaced_all boolean whether all objects were replaced, and not only one mod's
function leftovers.finish(state, has_replaced_all)
  registry.watcher = false
  if state.stays then mend(state, state.stays) end
  stores.clear()
  watch_saved(state, false)
  for environment in next, environments.by_table do stores.watch(environment, false) end
  if has_replaced_all then
    drop_replaced_entries(state)
    host.cancel_replaced_tasks(creators.LOOSE, state.last_task)
  end
end

return leftovers
