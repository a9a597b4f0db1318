-- The script objects, sets of hooks and tasks that a top level makes, and what a reload does with them.

---@type Core, Modules, Modules
local core, modules, engine = ...
local records, timeline, history = modules.records, modules.timeline, modules.history
local reload, channels = modules.reload, modules.channels
local owners, registry, objects, phases = engine.owners, engine.registry, engine.objects, engine.phases

local next, type = core.next, core.type

local EMPTY = {}

--- What the engine's other modules call, once reloading is on.
---@class Recorder
local recorder = {
  on_change = channels.on_change, on_remove = channels.on_remove,
  recall = timeline.recall, begin = timeline.begin_call, begin_call = reload.begin_call,
}

---@param activity Activity
---@param has_made boolean? whether the call has come to its end, and gives `made`
---@param made any
function recorder.end_call(activity, has_made, made)
  local thread = timeline.replay and activity.run.kind == "task" and made and core.thread_of_task(made)
  if thread then history.fresh[thread] = true end
  reload.end_call(activity, has_made, made)
end

--- A class counts as made by the script that has asked for it.
---@param class table
function recorder.declare(class)
  core.claim(class)
  core.claim(core.get(class, records.METATABLE))
end

--- Comes before the class of a new object is looked up.
---@param environment table
---@param file string?
---@param name string
function recorder.look_for_class(environment, file, name)
  local activity = core.current()
  if not activity then return end
  -- The file has run already, so the engine will not ask for it again.
  if file and timeline.replay then
    local plain = core.gsub(core.gsub(file, "\\", "/"), "^%./", "")
    timeline.replay.include(activity, environment, plain)
  end
  core.note_index(environment, name)
end

--- Gives the object that this call made before, or else nothing and the node to make it on.
---@param name string
---@param class table
---@param node any
---@return table?, any
function recorder.recall_object(name, class, node)
  local former = timeline.recall("object", name, class, node)
  return former and former.made, reload.kept(node)
end

--- Comes before the `Start` of a new object. Gives what `end_call` takes, if a top level is running.
---@param name string
---@param class table
---@param node any
---@param object table
---@return Activity?
function recorder.begin_object(name, class, node, object)
  local activity = timeline.begin_call("object", name, class, node)
  if activity then
    activity.run.made, records.restored[object] = object, false
    core.note_index(object, "Start")
  end
  return activity
end

---@param object any
---@return Record?
local function live_record(object)
  local record = registry.records.items[object]
  return record and record.class and record.state == registry.LIVE and record or nil
end

---@param object any
local function is_live(object) return live_record(object) ~= nil end

--- Comes before a restore ends the old objects. Gives what is to be called after it.
---@param owner integer? if only this mod's are replaced
---@return function
function recorder.before_restore(owner)
  for object in next, records.restored do
    local record = live_record(object)
    if record and (owner or record.id) == record.id then records.restored[object] = true end
  end
  local tables
  core.aside(function() tables = modules.copies.list() end)
  return function() core.aside(modules.copies.note, tables) end
end

---@param object table
local function restart(object)
  core.note_index(object, "Start")
  objects.notify(live_record(object) --[[@as Record]], "Start")
end

---@param value any
local function has_ended(value)
  return type(value) == "table" and registry.has_ended(value) and not live_record(value)
end

local part, newest = {}, 0

function part.begin()
  newest = phases.serial
  modules.replay.is_live, modules.replay.restart, modules.sequences.has_ended = is_live, restart, has_ended
  channels.begin()
end

--- The merge takes back what the object's `Start` has counted, so what its `Stop` counts is left out.
---@param run Run
local function destroy(run)
  local counted, record = {}, live_record(run.made)
  for _, stretch in next, run.parts do
    if not record then modules.counts.note_taken_back(stretch) end
    for holder, steps in next, record and stretch.steps or EMPTY do
      for key in next, steps do counted[#counted + 1] = { holder, key, records.get(holder, key) } end
    end
  end
  if record then objects.finish(record) end
  for _, place in next, counted do records.set(place[1], place[2], place[3]) end
end

function part.drop(runs)
  for at = 1, #runs do
    local run = runs[at]
    if run.kind == "object" then
      destroy(run)
    elseif run.kind == "task" then
      core.cancel_task(run.made)
    elseif run.file and not run.module then
      owners.of_environment(run.file.environment).files[run.file.name] = nil
    end
  end
end

function part.finish(outcome, involved)
  channels.finish(involved)
  local is_edited, is_reloaded, due = {}, {}, {}
  for _, rerun in next, outcome.reruns do
    local file = rerun.run.file
    local results = file and owners.of_environment(file.environment).results
    local files = file and not rerun.run.module and owners.of_environment(file.environment).files
    -- A file that had failed has now come to its end, so the next object does not run it anew.
    local is_mended = files and files[file.name] == false
    if files and is_mended then files[file.name] = true end
    if results and (is_mended or results[file.name] ~= nil) and rerun.run.values[1] ~= records.NIL then
      results[file.name] = history.kept[rerun.run.values[1]] or rerun.run.values[1]
    end
    for _, stretch in next, rerun.is_edited and rerun.run.parts or EMPTY do is_edited[stretch] = true end
  end
  for _, class in next, phases.classes.items do
    objects.bind_class(class, history.kept[class.value] or class.value)
    is_reloaded[class] = is_edited[records.births[class.value]]
  end
  phases.refresh()
  engine.variables.note_reload()
  for _, environment in next, engine.environments.by_table do
    core.translate(environment.named, history.kept)
    core.translate(environment.is_named, history.kept)
  end
  for _, record in next, next(is_reloaded) and objects.list(nil) or EMPTY do
    if record.serial <= newest and is_reloaded[record.class] then due[#due + 1] = record end
  end
  return function()
    for at = 1, #due do
      if due[at].state == registry.LIVE then objects.notify(due[at], "OnReload") end
    end
  end
end

registry.recorder, reload.engine = recorder, part

return recorder
