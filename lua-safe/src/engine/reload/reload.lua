-- One reload, from the changed texts to the report. `program.rs` calls this.

---@type Core, Modules
local core, modules = ...
local records, timeline, inputs, history = modules.records, modules.timeline, modules.inputs, modules.history
--- These are there only during a reload.
local view, pairing, replay, homes, members, counts, merge, code

local next, sort = core.next, core.sort
local births, append = records.births, records.append

local EMPTY = {}

--- What the engine does in a reload: see `creations.lua`.
---@class EnginePart
---@field begin fun()
---@field drop fun(runs: Run[]) ends what these calls have made; it runs scripts
---@field finish fun(outcome: Outcome, involved: Stretch[]): fun() gives the function that calls `OnReload`

local reload = {
  ---@type EnginePart|false
  engine = false,
}

---@param a Run
---@param b Run
---@return boolean
local function is_older(a, b) return a.serial < b.serial end

--- The runs that a change of their file concerns, one for each text that a file has in each environment.
---@param all Files[]
---@return Run[]
function reload.list(all)
  local found = {}
  for at = 1, #all do
    for _, runs in next, all[at].latest do
      for index = 1, #runs do
        local run = runs[index]
        if index == 1 or run.file.text ~= runs[1].file.text or run.has_failed then found[#found + 1] = run end
      end
    end
  end
  sort(found, is_older)
  return found
end

---@return boolean
function reload.is_recording() return core.current() ~= nil or timeline.replay ~= false end

--- The kept version of a value, during a reload.
---@param value any
---@return any
function reload.kept(value) return timeline.replay and history.kept[value] or value end

-- After the merge ---------------------------------------------------------------------------------------------------

--- Moves what a run has made, and the new text has not, into its ghost.
---@param former Run
---@param dropped Places
---@return Stretch?
local function make_ghost(former, dropped)
  local ghost, open = { after = next(dropped) and dropped or nil }, records.open
  for at = 1, #former.parts do
    local stretch = not former.parts[at].kind and former.parts[at] or EMPTY
    for object, serial in next, stretch.born or EMPTY do
      if births[object] == stretch and not members.shared[object] then
        local image = (stretch.images or EMPTY)[object]
        births[object], open(ghost, "born")[object] = ghost, serial
        if image then open(ghost, "images")[object] = records.add_all(image, history.old_writes(object)) end
        if stretch.functions then open(ghost, "functions")[object] = stretch.functions[object] end
      end
    end
    for _, field in next, { "locals", "cells" } do
      for name, value in next, stretch[field] or EMPTY do
        if births[value] == ghost then open(ghost, field)[name] = value end
      end
    end
  end
  return next(ghost) and ghost or nil
end

---@param stretch Stretch?
local function forget_births(stretch)
  for object in next, stretch and stretch.born or EMPTY do
    if births[object] == stretch then births[object] = nil end
  end
end

--- Makes the new order the recorded one.
---@param all Files[]
---@param outcome Outcome
---@param gone Stretch[]
---@param dropped Places
local function commit(all, outcome, gone, dropped)
  for at = 1, #outcome.reruns do
    local rerun = outcome.reruns[at]
    forget_births(rerun.former.ghost)
    rerun.run.ghost = rerun.run.file and make_ghost(rerun.former, dropped) or nil
  end
  for at = 1, #gone do forget_births(gone[at]) end
  for fresh in next, history.kept do births[fresh] = nil end

  local function translate(part)
    if not part.kind then return end
    core.translate(part.values, history.kept)
    core.translate(part.rounds, history.kept)
    part.made = history.kept[part.made] or part.made
  end
  for at = 1, #all do
    local runs = {}
    for _, run in next, all[at].runs do
      if outcome.is_root[run] ~= false then runs[#runs + 1] = run end
    end
    all[at].runs = runs
    for index = 1, #runs do records.each_part(runs[index], translate) end
  end
  records.list_files(all)
end

--- The former calls and files that have no place in the new order, in the old one.
---@param outcome Outcome
---@return Run[]
local function dropped_runs(outcome)
  local found = {}
  for at = 1, #outcome.formers do
    local run = outcome.formers[at]
    if not outcome.visited[run] then found[#found + 1] = run end
  end
  return found
end

--- What is said of a call that the text no longer makes, and that cannot be undone.
local NOT_UNDONE = {
  once = "what this call made stays", destroy = "the object that this call destroyed does not come back",
  restored = "a restore has replaced its object, and the restored one stays",
}

---@param all Files[]
---@param changed table<table, table<string, File>>
---@return table, function?
local function carry_out(all, changed)
  local roots, environments, engine = {}, {}, reload.engine
  for at = 1, #all do
    environments[all[at].environment] = true
    for index = 1, #all[at].runs do roots[#roots + 1] = all[at].runs[index] end
  end
  sort(roots, is_older)
  local were_held = core.hold_finalizers(true)
  history.begin(roots)
  if engine then engine.begin() end
  local outcome = replay.run(roots, environments, changed)
  view.restore()

  local gone, made, involved, notes, runs = {}, {}, {}, outcome.notes, dropped_runs(outcome)
  for _, stretch in next, history.old do
    if not history.passed[stretch] then gone[#gone + 1], involved[#involved + 1] = stretch, stretch end
  end
  for _, stretch in next, history.line do
    if not history.number[stretch] then made[#made + 1], involved[#involved + 1] = stretch, stretch end
  end
  for _, call in next, runs do
    local kind = call.kind == "object" and records.restored[call.made] and "restored" or call.kind
    local message = NOT_UNDONE[kind] and "the text no longer has this line, but " .. NOT_UNDONE[kind]
    if message then notes[#notes + 1] = { file = outcome.file_of[call].label, line = call.line, message = message } end
  end
  code.redirect()
  if engine and runs[1] then core.yield(function() engine.drop(runs) end) end
  homes.begin(involved, environments, outcome)
  code.note_displaced()
  local dropped = merge.run(gone, made)
  homes.write_notes(notes)
  code.replace(outcome.reruns, notes)
  local announce = engine and engine.finish(outcome, involved) or nil
  commit(all, outcome, gone, dropped)

  local report = { notes = notes, ran_again = {} }
  for _, rerun in next, outcome.reruns do
    if rerun.run.file and not rerun.is_edited then append(report, "ran_again", rerun.run.file.label) end
  end
  inputs.finish(history.old)
  history.finish()
  homes.begin(EMPTY, EMPTY)
  for _, part in next, { view, pairing, members, counts } do part.reset() end
  view, pairing, replay, homes, members, counts, merge, code = nil, nil, nil, nil, nil, nil, nil, nil
  core.hold_finalizers(were_held)
  return report, announce
end

--- Gives a function that does the reload in steps. Each gives either a function of the scripts', which the host has to
--- call, or at the end the report and the function that calls `OnReload`.
---@param all Files[]
---@param edits File[]
---@param data Input[] the data files that have changed
---@return fun(): function|table, function?
function reload.begin(all, edits, data)
  inputs.begin(data)
  view, pairing, replay, homes = modules.view, modules.pairing, modules.replay, modules.homes
  members, counts, merge, code = modules.members, modules.counts, modules.merge, modules.code
  local changed = {}
  for at = 1, #edits do records.open(changed, edits[at].environment)[edits[at].name] = edits[at] end
  return core.wrap(function() return carry_out(all, changed) end)
end

-- For the host's functions ------------------------------------------------------------------------------------------

--- For a call that a top level makes only once. Gives `true` and what the call made before, or else `false` and
--- what `end_call` takes, if a top level is running.
---@param kind string
---@param name string
---@param ... any the arguments
---@return boolean, any
function reload.begin_call(kind, name, ...)
  local former = timeline.recall(kind, name, ...)
  if not former then return false, timeline.begin_call(kind, name, ...) end
  if former.made == records.NIL then return true, nil end
  return true, view.in_use(former.made)
end

---@param activity Activity
---@param has_made boolean? whether the call has come to its end
---@param made any
function reload.end_call(activity, has_made, made)
  if has_made and made == nil then made = records.NIL end
  timeline.end_call(activity, made)
end

reload.track = timeline.track

return reload
