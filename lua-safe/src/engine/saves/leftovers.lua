-- Sees to it that the methods which a restore runs leave nothing behind that the game which saved did not have.
--
-- An *extra* is an object that such a method creates and the save lacks. It gets `Start`, since its creator counts
-- on that, and then `Stop`. What those two have done to the saved data is taken back. The tasks that the `Stop` of
-- the old objects starts are ended, but for those of a module that it loads. `parting.lua` sees to the hooks of both,
-- and `signals.lua` to their signals. Other hooks, subscriptions and tasks that belong to no object replace those of
-- the same code.

---@type Host, Modules
local host, modules = ...
local lists, registry, objects, creators = modules.lists, modules.registry, modules.objects, modules.creators
local stores, free_hooks, parting, signals = modules.stores, modules.free_hooks, modules.parting, modules.signals

local next, running, type = next, coroutine.running, type
local LIVE, event_of = registry.LIVE, registry.event_of

local NONE = {}

--- What the `Start` of an extra has done, with that of the objects which it has created.
---@class Effects
---@field record Record
---@field tasks [integer, integer] the last task before it, and the last of its own
---@field hooks Entry[] the new ones whose context is a table or a function, and that no save lists
---@field places Entry[] those that saves list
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
---@field is_set table<Entry, true> those that the restore has set
---@field is_parting boolean whether the old objects are ending
---@field is_ending_extras boolean?
---@field parting Parting
---@field signals Signals
---@field is_staging boolean? whether objects that the save lacks are ending
---@field owned Entry[] those that have been added meanwhile, and are not free
---@field listed table<table, string[]>? from `free_hooks.lua`; a save of version 1 does not say
---@field spared integer[] the tasks that top levels have started meanwhile, in order
---@field is_sparing boolean? whether the last task was one of those
---@field top_levels integer how many were running when it began
---@field extras Effects[]
---@field effects_of table<integer, Effects> by the serial of each object that they cover
---@field starting Effects?

local leftovers = {}

---@param state Leftovers
---@param is_on boolean
local function watch_saved(state, is_on)
  if (state.is_watching or false) == is_on then return end
  for _, saved in next, state.tables or {} do stores.watch(saved, is_on) end
  for at = 1, #state.added do stores.watch(state.added[at].value, is_on) end
  state.is_watching = is_on
end

---@param state Leftovers
---@return true
local function begin_logging(state)
  watch_saved(state, true)
  stores.begin()
  return true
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
  local effects = { record = record, tasks = { host.last_task(), 0 }, hooks = {}, places = {}, changes = {} }
  if state.tables then begin_logging(state) end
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

--- Whether a file that the restore has led to is being loaded.
---@param state Leftovers
---@return boolean
local function is_loading(state) return host.top_levels() > (running() == state.thread and state.top_levels or 0) end

--- Whether the save's list is to decide about a free entry that the running code changes.
---@param state Leftovers
---@param entry Entry
---@return boolean
local function is_judged(state, entry)
  if not (state.listed and (state.is_parting or state.starting or state.is_ending_extras)) or is_loading(state) then
    return false
  end
  local root = free_hooks.root_of(entry)
  if state.is_parting then return true elseif root.key and root.key.class then return false end
  if state.is_ending_extras then return true end
  -- What `Load` and `ApplyAttributes` create may never have been in the game, and may set something up for good.
  if state.tables or (root.set and not root.is_listed) then return false end
  state.starting.places[#state.starting.places + 1] = entry
  return true
end

---@param state Leftovers
---@param entry Entry
---@param is_new_hook boolean
---@param is_free boolean
local function on_add(state, entry, is_new_hook, is_free)
  if is_free and is_judged(state, entry) then return parting.touch(state.parting, entry, false) end
  parting.release(state.parting, entry)
  if state.is_parting then
    local is_owned = not (is_free or is_loading(state)) and entry.serial > state.last_entry
    state.owned[#state.owned + 1] = is_owned and entry or nil
    return
  end
  host.make_private(entry)
  state.is_set[entry] = true
  local hooks, kind = is_new_hook and state.starting and state.starting.hooks, type(entry.key)
  -- A module that is loaded on the way stays loaded, and so has to keep its hooks.
  if hooks and (kind == "table" or kind == "function") and not is_loading(state) then hooks[#hooks + 1] = entry end
end

---@param state Leftovers
---@param entry Entry
local function on_set(state, entry)
  if state.is_parting and is_loading(state) then entry.author, entry.is_left = free_hooks.OPENING, nil end
  if state.is_parting then registry.set_loose(entry, false) end
  parting.note_handler(state.parting, entry)
end

---@param state Leftovers
---@param entry Entry
---@return boolean
local function on_remove(state, entry)
  if not is_judged(state, entry) then return false end
  parting.touch(state.parting, entry, true)
  entry.handler = false
  return true
end

--- A module that a `Stop` loads stays loaded, and so has to keep its tasks. Gives whether the next task is one.
---@param state Leftovers
---@param is_in_task boolean
---@return boolean
local function on_task(state, is_in_task)
  if not state.is_parting then return false end
  state.is_sparing = is_loading(state) or (is_in_task and state.is_sparing)
  if state.is_sparing then state.spared[#state.spared + 1] = host.last_task() + 1 end
  return state.is_sparing or false
end

--- Takes back what has been done to the saved data since `begin_logging`.
local function revert_logged()
  local changes = stores.changes()
  stores.pause()
  for at = 1, #changes do stores.revert(changes[at]) end
end

--- Runs scripts in the middle of a new object's method, and keeps no task, object or saved data of theirs.
---@param state Leftovers
---@param work function
local function run_staged(state, work)
  local last_task, was_paused = host.last_task(), state.matcher.is_paused
  local is_logged = state.tables and begin_logging(state)
  state.is_staging, state.matcher.is_paused = true, true
  work()
  state.is_staging, state.matcher.is_paused = false, was_paused
  host.cancel_tasks_between(last_task, host.last_task())
  if is_logged then revert_logged() end
end

---@param matcher Matcher
---@param added Record[]
---@param owner integer? if only this mod's objects are replaced
---@param listed table<table, string[]>?
---@param waits string[]
---@return Leftovers
function leftovers.begin(matcher, added, owner, listed, waits)
  local state = {
    matcher = matcher, added = added, thread = running(), last_entry = lists.serial, last_task = host.last_task(),
    is_set = {}, is_parting = true, parting = parting.new(listed or NONE), owned = {}, extras = {}, effects_of = {},
    listed = listed, spared = {}, top_levels = host.top_levels(),
  }
  state.signals = signals.begin(matcher, added, owner, listed and not owner and waits or nil, {
    is_on = function() return (state.is_parting or state.starting or state.is_staging) and not is_loading(state) end,
    run = function(work) run_staged(state, work) end,
  })
  registry.watcher = {
    start = function(record, recording) return start(state, record, recording) end,
    on_add = function(...) on_add(state, ...) end,
    on_set = function(entry) on_set(state, entry) end,
    on_remove = function(entry) return on_remove(state, entry) end,
    on_task = function(is_in_task) return on_task(state, is_in_task) end,
  }
  return state
end

--- What this adds itself is not watched.
---@param state Leftovers
local function settle(state)
  local watcher = registry.watcher
  registry.watcher = false
  parting.settle(state.parting, state.listed or NONE)
  registry.watcher = watcher
end

--- Ends the hooks, subscriptions and tasks that have been added while the old objects ended.
---@param state Leftovers
---@param list fun(): Record[] gives the objects that are still to end
function leftovers.end_parting(state, list)
  local after, catch_up = state.last_task, signals.due(state.signals)
  if catch_up then
    catch_up()
    objects.end_all(list)
  end
  for at = 1, #state.owned do registry.discard(state.owned[at]) end
  settle(state)
  for at = 1, #state.spared do
    host.cancel_tasks_between(after, state.spared[at] - 1)
    after = state.spared[at]
  end
  host.cancel_tasks_between(after, host.last_task())
  state.is_parting, state.signals.is_parting = false, false
end

--- Ends the extras that `list` gives, and takes back what they have done. Gives whether tasks have been run too.
---@param state Leftovers
---@param list fun(): Record[]
---@return boolean
function leftovers.end_extras(state, list)
  local doomed, is_doomed, found = {}, {}, list()
  for at = 1, #state.extras do
    local effects = state.extras[at]
    if effects.record.state <= LIVE and not state.matcher.is_saved[effects.record.serial] then
      doomed[#doomed + 1], is_doomed[effects] = effects, true
    else
      for _, entry in next, effects.places do
        if parting.release(state.parting, entry) then state.is_set[entry] = true end
        if not entry.handler then registry.discard(entry) end
      end
    end
  end
  state.extras, state.is_staging = {}, true
  -- Where what `Start` did stays, what `Stop` does has to stay too.
  for at = 1, #found do
    local record = found[at]
    if not is_doomed[state.effects_of[record.serial]] and record.state <= LIVE then objects.finish(record) end
  end

  local last_task, is_logged = host.last_task(), state.tables and doomed[1] and begin_logging(state)
  state.is_ending_extras = true
  objects.end_all(list)
  local catch_up = signals.due(state.signals)
  if catch_up then
    if state.tables and not is_logged then is_logged = begin_logging(state) end
    catch_up()
    objects.end_all(list)
  end
  state.is_ending_extras, state.is_staging = false, false
  settle(state)
  host.cancel_tasks_between(last_task, host.last_task())
  if is_logged then revert_logged() end
  for at = #doomed, 1, -1 do
    local effects = doomed[at]
    for index = 1, #effects.changes do stores.revert(effects.changes[index]) end
    for index = 1, #effects.hooks do registry.discard(effects.hooks[index]) end
    host.cancel_tasks_between(effects.tasks[1], effects.tasks[2])
  end
  return catch_up ~= nil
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
    local is_old = entry.handler and entry.serial <= state.last_entry and not state.is_set[entry]
    local places = is_old and added[event_of(entry)]
    if places and places[host.place_of(entry.handler) or entry.handler] then replaced[#replaced + 1] = entry end
  end
  for at = 1, #replaced do registry.discard(replaced[at]) end
end

---@param state Leftovers
---@param has_replaced_all boolean whether all objects were replaced, and not only one mod's
function leftovers.finish(state, has_replaced_all)
  registry.watcher = false
  signals.finish(state.signals)
  stores.clear()
  watch_saved(state, false)
  parting.finish(state.parting, state.is_set)
  if has_replaced_all then
    drop_replaced_entries(state)
    host.cancel_replaced_tasks(creators.LOOSE, state.last_task)
  end
  free_hooks.remember(state.listed or NONE)
end

return leftovers
