-- Goes through all recorded runs in their order. A run whose file has been edited, or which would now read something
-- else, is run again, on the state of its own time. Every other is passed as it is.

---@type Core, Modules
local core, modules = ...
local records, timeline, history = modules.records, modules.timeline, modules.history
local view, pairing, calls = modules.view, modules.pairing, modules.calls

local error, next, pcall, rawequal = core.error, core.next, core.pcall, core.rawequal
local NIL, append, open = records.NIL, records.append, records.open

local EMPTY = {}

--- What is known of the former run while its replacement is recorded.
---@class Former
---@field run Run a copy
---@field stretches Stretch[] its own
---@field positions table<Run, integer> of its calls and files among its parts
---@field cursor integer the first of its parts that nothing has been compared with
---@field rough Summary? of the stretches from there on to the next call or file
---@field all Stretch[] those of the new run so far
---@field recent Stretch[] those since the last call or file that both runs have
---@field calls FormerCalls?

--- A run that a reload has run again.
---@class Rerun
---@field run Run
---@field former Run a copy from before the reload
---@field chunks function[] all that the file has had in this reload
---@field is_edited boolean

---@class Outcome
---@field reruns Rerun[]
---@field formers Run[] all runs of the old order
---@field file_of table<Run, File> the file that each of those is part of
---@field visited table<Run, true> those that have a place in the new order
---@field is_root table<Run, boolean> whether each that no other run had caused is still so
---@field notes { file: string?, line: integer?, path: string?, message: string }[]

local replay = {
  --- Runs an object's `Start` again. Set by `creations.lua`, as is the next.
  ---@type fun(object: table)|false
  restart = false,
  ---@type fun(object: table): boolean
  is_live = function() return false end,
}

--- The state of the reload.
---@type table<table, table<string, File>>, table<table, true>, Outcome, Run[], table<Run, Rerun>, thread?, any
local edits, is_present, outcome, trail, reruns, driver, failure
--- The runs of modules by `package.loaded` and stem, those of other files by environment and name, and the file that
--- each run is part of.
---@type Places, Places, table<Run, File>
local by_stem, by_name, file_of

--- How many pages of the host's journal the new order has.
local page_count

local visit

---@param page userdata
local function append_page(page)
  page_count = page_count + 1
  core.journal.append(page)
end

---@param run Run
---@param message string
local function note(run, message)
  local notes = outcome.notes
  notes[#notes + 1] = { file = (file_of[run] or EMPTY).label, line = run.line, message = message }
end

---@param run Run
---@return File?
local function edit_of(run)
  local file = not run.is_forgotten and run.file
  local edit = file and (edits[file.environment] or EMPTY)[file.name]
  return file and edit and (run.has_failed or edit.text ~= file.text) and edit or nil
end

--- Runs scripts' code. Under no other, the host does that, in a call with a budget of its own.
---@param work function
local function call(work)
  if core.thread() == driver then
    core.yield(work)
  else
    local ok, problem = pcall(work)
    -- A `pcall` of the file's must not hide it.
    if not ok then failure = failure or problem end
  end
  if failure ~= nil then error(failure, 0) end
end

-- Running again -----------------------------------------------------------------------------------------------------

---@param run Run
---@return Former
local function former_of(run)
  local former = {
    run = records.add_all({}, run), stretches = {}, positions = {}, cursor = 1, all = {}, recent = {},
  }
  for at = 1, #run.parts do
    local part = run.parts[at]
    if part.kind then former.positions[part] = at else former.stretches[#former.stretches + 1] = part end
  end
  return former
end

---@param run Run
local function mark_replaced(run)
  if run.ghost then history.replaced[run.ghost] = true end
  for at = 1, #run.parts do
    if not run.parts[at].kind then history.replaced[run.parts[at]] = true end
  end
end

---@param activity Activity
---@param edit File?
---@return fun()
local function prepare_file(activity, edit)
  local run = activity.run
  local file = records.add_all(records.add_all({}, run.file), edit)
  local chunk = core.compile(file.text, file.label, file.environment)
  run.file, run.has_failed, run.values = file, true, EMPTY
  append(reruns[run], "chunks", chunk)
  return function() timeline.run_again(activity, chunk) end
end

---@param run Run
local function rerun(run)
  local former, edit = former_of(run), edit_of(run)
  local activity = { run = run, depth = 0, former = former }
  if not reruns[run] then
    reruns[run] = { run = run, former = former.run, chunks = { run.chunk }, is_edited = edit ~= nil }
    outcome.reruns[#outcome.reruns + 1] = reruns[run]
  end
  mark_replaced(run)
  records.each_part(run, history.mark_affected)
  local outer = view.follow(run.has_failed and EMPTY or former.stretches)
  records.each_part(run, view.rewind_entries)
  run.parts = {}
  if run.file then
    call(prepare_file(activity, edit))
  else
    call(function()
      timeline.start(activity)
      replay.restart(run.made)
      timeline.end_call(activity)
    end)
  end
  view.go_back(outer)
  if run.has_failed or not activity.has_ended then error("the reload was cut short, for lack of memory", 0) end
  if run.module and records.is_object(former.run.values[1]) and history.or_nil(run.values[1]) == NIL then
    failure = run.file.label .. ": it no longer returns its module, as if it were only half written"
    error(failure, 0)
  end
end

---@param run Run
---@return boolean
local function can_rerun(run)
  if run.file then return is_present[run.file.environment] and not run.is_forgotten or false end
  return run.kind == "object" and not run.calls_host and replay.is_live(run.made)
end

--- What is said of a call that would now do something else, and cannot be made again.
local NOT_REPEATED = {
  object = "this object's Start would now do something else, but it calls the host, and so does not run again",
  task = "this task would now have begun differently, and is not started again",
}

---@param stretch Stretch
---@return boolean
local function would_differ(stretch)
  return history.is_stale(stretch) or (stretch.page ~= nil and core.journal.is_stale(stretch.page))
end

--- Passes the parts of a run for as long as they hold. Gives whether all do.
---@param run Run
---@return boolean
local function pass_parts(run)
  local parts, can, is_noted = {}, can_rerun(run), false
  for at = 1, #run.parts do
    local part = run.parts[at]
    if part.kind then
      if can and part.has_failed and edit_of(part --[[@as Run]]) then return false end
      parts[#parts + 1] = visit(part)
    else
      local is_stale = false
      if not is_noted then core.aside(function() is_stale = would_differ(part --[[@as Stretch]]) end) end
      if is_stale and can then return false end
      if is_stale and records.restored[run.made] then
        note(run, "an edit concerns this object's Start, which does not run again since a restore has replaced it")
      elseif is_stale and not run.file and (run.kind ~= "object" or replay.is_live(run.made)) then
        note(run, NOT_REPEATED[run.kind] or "this call would now do something else, and is not made again")
      end
      history.pass(part)
      view.catch_up(part)
      if part.page then append_page(part.page) end
      parts[#parts + 1], is_noted = part, is_noted or is_stale
    end
  end
  run.parts = parts
  return true
end

--- Gives a run its place in the new order, unless it has one or has none any more.
---@param run Run
---@return Run?
function visit(run)
  if outcome.visited[run] then return nil end
  if run.module and run.has_failed and edit_of(run) then
    -- `require` runs it anew, once its mark of a failed module has gone.
    if run.loaded then core.set(run.loaded, run.module, nil) end
    return nil
  end
  trail[#trail + 1], outcome.visited[run] = run, true
  local passed, visits, notes, pages = #history.line, #trail, #outcome.notes, page_count
  if not (edit_of(run) and can_rerun(run)) and pass_parts(run) then return run end
  for at = #trail, visits + 1, -1 do outcome.visited[trail[at]], trail[at] = nil, nil end
  for at = #outcome.notes, notes + 1, -1 do outcome.notes[at] = nil end
  for _, stretch in next, history.take_back(passed) do view.catch_up(stretch) end
  if page_count > pages then core.journal.truncate(pages) end
  page_count = pages
  rerun(run)
  return run
end

-- While a run is recorded anew --------------------------------------------------------------------------------------

local session = { store = view.leaves_out, in_use = view.in_use, append_page = append_page }

--- For one of the host's objects this can run a setter, which the script pays for.
function session.touch(holder, ...)
  if core.type(holder) == "userdata" then view.touch(holder, ...) else core.aside(view.touch, holder, ...) end
end

---@param former Former
---@param last integer
---@return Summary
local function old_stretches_up_to(former, last)
  local parts, stretches = former.run.parts, {}
  for at = former.cursor, last do
    if not parts[at].kind then stretches[#stretches + 1] = parts[at] end
  end
  return pairing.summary(stretches)
end

---@param former Former
---@return Summary
local function next_old_stretches(former)
  local parts, last = former.run.parts, former.cursor - 1
  while parts[last + 1] and not parts[last + 1].kind do last = last + 1 end
  former.rough = former.rough or old_stretches_up_to(former, last)
  return former.rough
end

---@param activity Activity
---@param stretch Stretch
---@param upcoming Upcoming
---@param values any[]?
local function settle(activity, stretch, upcoming, values)
  for object in next, stretch.born or EMPTY do history.fresh[object] = true end
  history.translate(stretch)
  activity.former = activity.former or former_of({ kind = "file", parts = EMPTY, values = EMPTY })
  local former, summary = activity.former --[[@as Former]], pairing.summary
  local earliest, rounds_own
  append(former, "all", stretch)
  append(former, "recent", stretch)
  if core.type(upcoming) == "function" then
    upcoming, rounds_own = (upcoming --[[@as function]])()
  end
  local position = former.positions[upcoming]
  if values then core.translate(values, history.kept) end
  if upcoming == "end" then
    local stretches = { former.run.ghost }
    for at = 1, #former.stretches do stretches[#stretches + 1] = former.stretches[at] end
    earliest = pairing.settle(summary(stretches), summary(former.all), former.run.file and former.run.values, values)
  elseif upcoming and position and position >= former.cursor then
    earliest = pairing.settle(old_stretches_up_to(former, position), summary(former.recent), upcoming.values, values)
    former.cursor, former.recent, former.rough = position + 1, {}, nil
  else
    local arguments = position and (upcoming --[[@as Run]]).values
    earliest = pairing.settle(next_old_stretches(former), summary({ stretch }, rounds_own), arguments, values, true)
  end
  history.translate_passed(earliest)
  history.translate(stretch)
  history.mark_affected(stretch)
  history.pass(stretch)
  if values then core.translate(values, history.kept) end
end

function session.sealed(...) core.aside(settle, ...) end

--- Makes a former run the next part of the run that is being recorded.
---@param activity Activity
---@param run Run
local function pull(activity, run)
  local parts = activity.run.parts
  parts[#parts + 1] = visit(run)
  timeline.start(activity)
end

function session.require(activity, loaded, name)
  local run = (by_stem[loaded] or EMPTY)[timeline.stem_of(name)]
  if not run or outcome.visited[run] then return end
  if run.has_failed then return core.set(loaded, run.module, nil) end
  timeline.hand_over(activity, run)
  pull(activity, run)
end

function session.include(activity, environment, name)
  local runs = (by_name[environment] or EMPTY)[name] or EMPTY
  for at = 1, #runs do
    if not outcome.visited[runs[at]] and not runs[at].has_failed then
      timeline.hand_over(activity, runs[at])
      pull(activity, runs[at])
      return runs[at]
    end
  end
end

--- Pairs what has been made before a loop, since its rounds are known by their items.
---@param former Former
---@param call_made Run
---@param around Loops
local function pair_before_loop(former, call_made, around)
  local first = calls.first_of_line(former.calls, call_made)
  local position = first and former.positions[first]
  if not (first and position >= former.cursor) then return end
  local old, new = old_stretches_up_to(former, position), pairing.summary(former.recent, around.locals)
  history.translate_passed(pairing.settle(old, new, { first.values.source }, { call_made.values.source }))
  history.translate(former.recent[#former.recent])
end

--- The kinds of call that are the same call only if they are about the same objects.
local GOES_BY_ARGUMENTS = { object = true, destroy = true }

function session.recall(activity, call_made, around)
  local former, run = activity.former --[[@as Former?]], nil
  timeline.hand_over(activity, former and function()
    former.calls = former.calls or calls.list(former.run, activity.run.file)
    if around then pair_before_loop(former, call_made, around) end
    run = calls.take(former.calls, call_made, around)
    return run, around and around.locals
  end, call_made.values)
  for at = 1, run and GOES_BY_ARGUMENTS[run.kind] and #call_made.values or 0 do
    if run and not rawequal(run.values[at], call_made.values[at]) then run = nil end
  end
  if not run or run.made == nil then return timeline.start(activity) end
  run.label, run.line, run.rounds, run.values = call_made.label, call_made.line, call_made.rounds, call_made.values
  file_of[run] = activity.run.file or file_of[run]
  local has_effect = GOES_BY_ARGUMENTS[run.kind] or run.kind == "journal"
  if run.digest ~= call_made.digest and not has_effect and call_made.digest then
    note(run, "this call gives back what it made before, so its new arguments have no effect")
    run.digest = call_made.digest
  end
  pull(activity, run)
  return run
end

-- The whole of it ---------------------------------------------------------------------------------------------------

---@param part Stretch|Run
---@param parent Run?
local function index(part, parent)
  local file = part.file
  if part.kind then
    file_of[part], outcome.formers[#outcome.formers + 1] = file or file_of[parent], part --[[@as Run]]
  end
  if not file or part.is_forgotten then return end
  if part.loaded then
    open(by_stem, part.loaded)[timeline.stem_of(part.module)] = part
  elseif not part.module then
    append(open(by_name, file.environment), file.name, part)
  end
  local run = part --[[@as Run]]
  if not edit_of(run) then return end
  local line = run.has_failed and timeline.waiting_line(run)
  if not line then return mark_replaced(run) end
  local message = "a task or a coroutine is waiting in this file's top level, and goes on in its old text"
  outcome.notes[#outcome.notes + 1] = { file = file.label, line = line, message = message }
  edits[file.environment][file.name] = nil
end

--- Call it in a coroutine, which yields each function that the host is to call.
---@param roots Run[] in order
---@param environments table<table, true> those whose files can run
---@param changed table<table, table<string, File>> by environment and name
---@return Outcome
function replay.run(roots, environments, changed)
  edits, is_present, trail, reruns, driver, failure = changed, environments, {}, {}, core.thread(), nil
  by_stem, by_name, file_of = {}, {}, {}
  outcome = { reruns = {}, formers = {}, file_of = file_of, visited = {}, is_root = {}, notes = {} }
  for at = 1, #roots do records.each_part(roots[at], index) end
  local pages = {}
  for at = 1, #history.old do pages[#pages + 1] = history.old[at].page end
  core.journal.begin(pages)
  timeline.replay, page_count = session, 0
  for at = 1, #roots do outcome.is_root[roots[at]] = visit(roots[at]) ~= nil end
  timeline.replay = false
  local result = outcome
  edits, is_present, outcome, trail, reruns, driver = EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, nil
  by_stem, by_name, file_of = EMPTY, EMPTY, EMPTY
  return result
end

return replay
