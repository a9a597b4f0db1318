-- Records the runs of files as they happen. The core notes what each stretch reads and writes. This module ends one
-- stretch and starts the next wherever a top level hands over: to another file, or to a call that it makes only once.

---@type Core, Modules
local core, modules = ...
local records, loops = modules.records, modules.loops

local gmatch, gsub, concat, next, rawget = core.gmatch, core.gsub, core.concat, core.next, core.rawget
local select, type = core.select, core.type
local NIL, open, add_all = records.NIL, records.open, records.add_all

--- A run that is going on.
---@class Activity
---@field run Run
---@field outer Activity? the one that goes on after it
---@field depth integer of the frame of the file's chunk
---@field notes table<string, Places>? what is known here, and not to the core, of the stretch that is being recorded
---@field entries any[]?
---@field page userdata?
---@field lines string[]? of the file's text
---@field times integer? how often it has read a clock
---@field has_ended boolean?
---@field is_harmless boolean? whether the native function that it is in is `SubscribeToEvent` or `GetFile`
---@field recalled Run? the call that a reload has looked for last
---@field former any what a reload knows of the run that this one replaces

--- In a reload, the former run of what comes after a stretch. A function finds that out once the stretch is sealed, and
--- also gives the locals that belong to one round of a loop.
---@alias Upcoming Run|"end"|(fun(): Run?, table<string, true>?)|nil

--- What a reload does at each step of a run: see `replay.lua`.
---@class Replay
---@field sealed fun(activity: Activity, stretch: Stretch, upcoming: Upcoming, values: any[]?)
---@field recall fun(activity: Activity, call: Run, around: Loops?): Run?
---@field require fun(activity: Activity, loaded: table, name: string)
---@field include fun(activity: Activity, environment: table, name: string): Run?
---@field touch fun(holder: any, key: any, is_written: boolean, is_first: boolean, written: table?)
---@field append_page fun(page: userdata)
---@field in_use fun(value: any): any
---@field store fun(object: userdata, key: any, value: any): boolean

local timeline = {
  ---@type Replay|false
  replay = false,
}

--- This many readings of a clock are remembered of a run, so that `math.randomseed(os.time())` is no edit.
local MOST_TIMES = 32
local EMPTY = {}

---@type table<Activity, thread>
local threads = core.weak("kv")
--- What each chunk that is about to run is: the file, or the activity that a reload has prepared.
---@type table<function, File|Activity>
local expected = core.weak("k")

---@return table
local function list_of(...)
  local list = { ... }
  for at = 1, select("#", ...) do
    if list[at] == nil then list[at] = NIL end
  end
  return list
end

-- Stretches ---------------------------------------------------------------------------------------------------------

---@param activity Activity
local function start(activity)
  threads[activity] = threads[activity] or core.thread()
  local watches_host = activity.run.kind == "object" and not activity.run.calls_host
  core.start(threads[activity], activity, activity.depth, timeline.replay ~= false, watches_host)
end
timeline.start = start

--- Adds to the records of the present stretch, unless they have this place.
---@param activity Activity
---@param field "reads"|"before"|"after"|"inputs"
---@param holder any
---@param key any
---@param value any
local function note(activity, field, holder, key, value)
  local notes = open(open(open(activity, "notes"), field), holder)
  if value == nil then value = NIL end
  if field == "after" or notes[key] == nil then notes[key] = value end
end
timeline.note = note

--- Records a write that the core does not see.
---@param activity Activity
---@param holder any
---@param key any
---@param before any `nil` if it is not known
---@param after any
function timeline.note_write(activity, holder, key, before, after)
  core.keep(holder)
  core.keep(key)
  core.keep(after)
  if before ~= nil then note(activity, "before", holder, key, before) end
  note(activity, "after", holder, key, after)
end

---@param activity Activity
---@param stretch Stretch
local function add_notes(activity, stretch)
  local notes = activity.notes or EMPTY
  for holder in next, notes.before or EMPTY do
    if records.virtual[holder] == "generator" then note(activity, "after", holder, 1, records.get(holder, 1)) end
  end
  for field, places in next, notes do
    for holder, values in next, places do add_all(open(open(stretch, field), holder), values) end
  end
  stretch.entries, activity.notes, activity.entries = activity.entries, nil, nil
  stretch.page, activity.page = activity.page, nil
end

--- Ends the present stretch.
---@param activity Activity
---@param upcoming Upcoming
---@param values any[]? what that is given, or what the run returns
local function hand_over(activity, upcoming, values)
  local thread, parts = threads[activity], activity.run.parts
  if not thread or core.current(thread) ~= activity then return end
  for _, value in next, values or EMPTY do core.keep(value) end
  local stretch = core.seal(thread) --[[@as Stretch]]
  add_notes(activity, stretch)
  if timeline.replay then timeline.replay.sealed(activity, stretch, upcoming, values) end
  -- The rest is garbage, or the host's alone, as is a class that it has set up on first use.
  local born = stretch.born
  stretch.born = nil
  for object, serial in next, born or EMPTY do
    if records.births[object] == stretch then open(stretch, "born")[object] = serial end
  end
  core.set(stretch.born, records.METATABLE, core.get(born, records.METATABLE))
  if next(stretch) then parts[#parts + 1] = stretch end
end
timeline.hand_over = hand_over

--- Goes on with the activity that another has interrupted.
---@param activity Activity?
local function go_on(activity)
  if not activity or activity.has_ended or not threads[activity] then return end
  -- One on another thread has had a recorder all along, in case this thread would wait.
  hand_over(activity)
  if not core.current(threads[activity]) then start(activity) end
end

---@param activity Activity
---@param values any[]?
local function finish(activity, values)
  hand_over(activity, "end", values)
  activity.has_ended = true
end

--- Ends the calls that are still open within an activity: those that wait, and those that an error has ended.
---@param activity Activity
local function finish_inner(activity)
  local inner = threads[activity] and core.current(threads[activity])
  while inner and inner ~= activity and inner.run.kind ~= "file" do
    finish(inner)
    inner = inner.outer
    if inner == activity then start(activity) end
  end
end

-- Files -------------------------------------------------------------------------------------------------------------

--- A file that runs anew takes the place of its earlier runs, unless one top level runs it several times.
---@param files Files
---@param run Run
---@param outer Activity?
local function take_place_of_earlier(files, run, outer)
  local name, kept = run.file.name, {}
  local earlier, first = files.latest[name] or EMPTY, run.serial
  while outer do first, outer = outer.run.serial or first, outer.outer end
  for at = 1, #earlier do
    if earlier[at].serial > first and not run.module then
      kept[#kept + 1] = earlier[at]
    elseif not earlier[at].module == not run.module or earlier[at].has_failed then
      earlier[at].is_forgotten = true
    else
      kept[#kept + 1] = earlier[at]
    end
  end
  kept[#kept + 1] = run
  files.latest[name] = kept
  if #kept > #earlier or timeline.replay then return end

  local runs = {}
  ---@param part Stretch|Run
  local function keep_files(part)
    if part.file and not part.is_forgotten then runs[#runs + 1] = part return end
    for at = 1, part.kind and #part.parts or 0 do keep_files(part.parts[at]) end
  end
  for at = 1, #files.runs do keep_files(files.runs[at]) end
  files.runs = runs
end

--- Adds the run of a file that has not run here before.
---@param file File
---@param loaded table?
---@param module string?
---@return Run?, Activity?
local function add_run(file, loaded, module)
  local files, outer = core.files_in(file.environment), core.current()
  if not files then return nil end
  records.serial = records.serial + 1
  local run = {
    kind = "file", parts = {}, values = {}, file = file, serial = records.serial, loaded = loaded, module = module,
    has_failed = true, group = outer and outer.run.group or records.serial,
  }
  if outer then hand_over(outer) end
  take_place_of_earlier(files, run, outer)
  local list = outer and outer.run.parts or files.runs
  list[#list + 1] = run
  return run, outer
end

--- Has the run of a chunk recorded. Gives the function to call in its place.
---@param chunk function? nothing if the text does not compile
---@param file File
---@param module string?
---@return function?
function timeline.track(chunk, file, module)
  local activity = core.current()
  local former = chunk and activity and timeline.replay and not module
    and timeline.replay.include(activity, file.environment, file.name)
  if former then
    local values = {}
    for at = 1, #former.values do
      if former.values[at] ~= NIL then values[at] = timeline.replay.in_use(former.values[at]) end
    end
    return function() return core.unpack(values, 1, #former.values) end
  elseif chunk then
    expected[chunk] = file
    core.expect(chunk)
    return chunk
  end
  -- It is remembered, so that a fix is picked up.
  local files = core.files_in(file.environment)
  local known = files and files.latest[file.name]
  if known and not known[#known].has_failed then return nil end
  local _, outer = add_run(file, nil, module)
  if outer then start(outer) end
end

--- The line at which a task or a coroutine is waiting in a file's top level, if one is.
---@param run Run
---@return integer?
function timeline.waiting_line(run)
  for activity, thread in next, threads do
    if activity.run == run and not activity.has_ended and core.is_waiting(thread) then
      return core.line(thread, activity.depth)
    end
  end
end

--- Runs a file's chunk in a reload.
---@param activity Activity
---@param chunk function
function timeline.run_again(activity, chunk)
  expected[chunk] = activity
  core.expect(chunk)
  if activity.run.module then chunk(activity.run.module) else chunk() end
end

---@param chunk function
---@param environment table
---@param depth integer
---@param loaded table?
---@param module string?
local function on_begin(chunk, environment, depth, loaded, module)
  local activity = expected[chunk] --[[@as Activity]]
  expected[chunk] = nil
  if not activity.run then
    local file = activity --[[@as File]]
    file.environment = environment
    local run, outer = add_run(file, loaded, module)
    if not run then return end
    if outer and threads[outer] ~= core.thread() then start(outer) end
    activity = { run = run, outer = outer, depth = depth }
  end
  activity.run.chunk, activity.depth = chunk, depth
  start(activity)
end

--- What `require` gives for a module that has returned `result`.
---@param run Run
---@param result any
---@return any
local function module_value(run, result)
  if result ~= nil then return result end
  local stored = rawget(run.loaded, run.module)
  return (type(stored) == "table" or type(stored) == "function") and stored or true
end

---@param results any[]
---@param count integer
local function on_return(results, count)
  local activity = core.current(core.thread()) --[[@as Activity]]
  while activity.run.kind ~= "file" and activity.outer do activity = activity.outer --[[@as Activity]] end
  finish_inner(activity)
  local run, outer = activity.run, activity.outer
  local value = run.loaded and module_value(run, results[1])
  if run.loaded then timeline.note_write(activity, run.loaded, run.module, NIL, value) end
  local values = list_of(core.unpack(results, 1, count))
  finish(activity, values)
  run.values, run.has_failed = values, nil
  go_on(outer)
  if outer and run.loaded then note(outer, "reads", run.loaded, run.module, value) end
end

---@param depth integer how many frames are left
local function on_unwound(depth)
  local thread = core.thread()
  local activity = core.current(thread)
  while activity and threads[activity] == thread and activity.depth > depth do
    finish(activity)
    activity = activity.outer
  end
  go_on(activity)
end

---@param loaded table
---@param name string
local function on_require(loaded, name)
  if timeline.replay then timeline.replay.require(core.current() --[[@as Activity]], loaded, name) end
  core.note_index(loaded, name)
end

-- Calls that are made once ------------------------------------------------------------------------------------------

--- The lines of a text, without the space around them.
---@param text string
---@return string[]
function timeline.lines_of(text)
  local lines = {}
  for line in gmatch(text .. "\n", "([^\n]*)\n") do
    local first = core.find(line, "%S")
    lines[#lines + 1] = first and (select(3, core.find(line, "^(.*%S)", first))) or ""
  end
  return lines
end

--- Describes a call by the line that makes it, together with those of a function that is written in it.
---@param activity Activity
---@param kind string
---@param name string
---@return Run, Loops?
local function new_call(activity, kind, name, ...)
  local call = { kind = kind, name = name, parts = {}, values = list_of(...), digest = core.running_call(), label = "" }
  local file = activity.run.file
  local line = file and core.line(threads[activity], activity.depth)
  if not (file and line) then return call end
  activity.lines = activity.lines or timeline.lines_of(file.text)
  local _, first, last = core.source((...))
  if first ~= line then last = line end
  if last <= #activity.lines then call.label = concat(activity.lines, "\n", line, last) end
  local around = loops.around(threads[activity], activity.depth)
  call.line = line
  if around then call.rounds, call.values.source = around.rounds, around.tables[1] end
  return call, around
end

--- In a reload, gives the run that the same call had before. Then the call is not to be made.
---@param kind string
---@param name string
---@param ... any its arguments
---@return Run?
function timeline.recall(kind, name, ...)
  local activity = timeline.replay and core.current()
  if not activity then return nil end
  local call, around = new_call(activity, kind, name, ...)
  activity.recalled = call
  return timeline.replay.recall(activity, call, around)
end

--- Begins the run of a call, if a top level is making it.
---@param kind string
---@param name string
---@param ... any its arguments
---@return Activity?
function timeline.begin_call(kind, name, ...)
  local outer = core.current()
  if not outer then return nil end
  local activity = { run = new_call(outer, kind, name, ...), outer = outer, depth = outer.depth }
  activity.run.group = outer.run.group
  if outer.recalled then activity.run.digest, outer.recalled = outer.recalled.digest, nil end
  hand_over(outer, nil, activity.run.values)
  outer.run.parts[#outer.run.parts + 1], threads[activity] = activity.run, threads[outer]
  start(activity)
  return activity
end

---@param activity Activity
---@param made any what the call gives
function timeline.end_call(activity, made)
  if made ~= nil then activity.run.made = made end
  if activity.run.kind == "journal" and type(made) == "userdata" then
    -- With a digest of its own, it is paired with nothing that another call has made of the same arguments.
    records.serial = records.serial + 1
    records.made_by[made], records.contents[made] = records.serial, records.serial
  end
  if activity.has_ended then return end
  finish_inner(activity)
  finish(activity, list_of(made))
  go_on(activity.outer)
end

-- The host's objects, random numbers and clocks ---------------------------------------------------------------------

--- If a top level is running, gives its group, whether that is in a reload, and the present stretch's page.
---@return integer?, boolean, userdata?
function timeline.page()
  local activity = core.current()
  return activity and (activity.run.group or 0), timeline.replay ~= false, activity and activity.page
end

---@param page userdata
function timeline.open_page(page)
  core.current().page = page
  if timeline.replay then timeline.replay.append_page(page) end
end

---@param object userdata
---@param key any
---@return any
local function index(object, key) return object[key] end

---@param object userdata
---@param key any
---@param value any
---@param is_born boolean
---@return boolean whether the store is to be left out
local function on_store(object, key, value, is_born)
  if core.journal.covers(object) then return false end
  local activity, before = core.current() --[[@as Activity]], nil
  local is_left_out = not is_born and timeline.replay and timeline.replay.store(object, key, value)
  if not is_born and not is_left_out then
    local ok, former = core.pcall(index, object, key)
    if ok and former == nil then before = NIL elseif ok and not records.is_object(former) then before = former end
  end
  timeline.note_write(activity, object, key, before, value)
  return is_left_out
end

--- A map that is made from a table counts as an empty one whose fields are then set. A value that is read from a
--- buffer is known by its own bytes, whatever else the buffer has.
---@param object userdata
---@param fields table|userdata what it is made from
local function on_built(object, fields)
  if core.type(fields) ~= "table" then
    local checksum = core.checksum_if_read(object, fields)
    if checksum then records.made_by[object], records.contents[object] = checksum, checksum end
    return
  end
  if not core.is_map(object) then return end
  records.made_by[object] = 0
  for key, value in next, fields do timeline.note_write(core.current() --[[@as Activity]], object, key, NIL, value) end
end

---@param first any the call's first argument
---@param result any
local function on_host_call(first, result)
  local activity = core.current() --[[@as Activity]]
  local is_harmless = activity.is_harmless or core.is_value(first)
    or (core.is_value(result) and type(first) ~= "userdata")
  activity.run.calls_host, activity.is_harmless = activity.run.calls_host or not is_harmless or nil, nil
end

---@param random function
local function on_random(random)
  local _, owner = core.random_state(random)
  local holder, activity = records.generators[owner] or { random }, core.current() --[[@as Activity]]
  records.generators[owner], records.virtual[holder] = holder, "generator"
  if timeline.replay then timeline.replay.touch(holder, 1, true, true) end
  note(activity, "reads", holder, 1, records.get(holder, 1))
  note(activity, "before", holder, 1, records.get(holder, 1))
end

---@param time number
---@return number
local function on_clock(time)
  local activity = core.current() --[[@as Activity]]
  activity.times = (activity.times or 0) + 1
  if activity.times > MOST_TIMES then return time end
  local times = open(activity.run, "times")
  times[activity.times] = times[activity.times] or time
  return times[activity.times]
end

core.open(
  NIL, records.METATABLE, records.LENGTH, records.ITEMS, records.WHOLE,
  records.births, records.names, records.sparse, records.lazy, records.made_by, records.contents, core.model_cell,
  on_begin, on_return, on_unwound, function(...) return timeline.replay and timeline.replay.touch(...) end,
  on_require, on_store, on_built, on_host_call, on_random, on_clock
)

--- What all spellings of a module's name have in common.
---@param name string
---@return string
function timeline.stem_of(name) return (gsub(gsub(name, "[./\\]+", "/"), "^/", "")) end

return timeline
