-- Declares classes of script objects, creates and destroys objects, and calls the methods that run once.

---@type Host, Modules
local host, modules = ...
local lists, calls, owners, registry = modules.lists, modules.calls, modules.owners, modules.registry
local hooks, events, phases, pool = modules.hooks, modules.events, modules.phases, modules.pool
local class_files, creators, jobs = modules.class_files, modules.creators, modules.jobs

local next, rawequal, rawget = next, rawequal, rawget
local pcall, rawset, running, setmetatable, type = pcall, rawset, host.running, setmetatable, type
local records, all, classes = registry.records, phases.all, phases.classes
local UNSTARTED, LIVE, ENDING = registry.UNSTARTED, registry.LIVE, registry.ENDING
local STOPPED, GONE, INSTANCE, has_any = registry.STOPPED, registry.GONE, registry.INSTANCE, modules.accelerated.has_any
local budgets_used, protected, switched_off, peek = host.budgets_used, calls.protected, calls.switched_off, phases.peek
local acting, cancel_tasks, by_id, put, take = host.acting, host.cancel_tasks, owners.by_id, lists.put, lists.take

local find_creator, take_table, hidden = creators.find, pool.take, host.hidden
local HOOKS, UNUSED_HOOKS = hooks.internals.CONTENTS, hooks.internals.UNUSED

local METAMETHODS = {
  "__add", "__call", "__concat", "__div", "__eq", "__le", "__lt", "__mod", "__mul", "__pow", "__sub", "__tostring",
  "__unm",
}

---@class Objects
local objects = {
  --- During a restore, stands between the scripts and the saved objects: see `saves/matching.lua`.
  ---@type Matcher|false
  matcher = false,
  --- The host's objects that it has said are destroyed.
  ---@type table<userdata, true>
  destroyed_hosts = setmetatable({}, { __mode = "k" }),
}

--- The id of the mod that declared each class, unless the game did.
---@type table<table, integer>
local class_owners = setmetatable({}, { __mode = "k" })

--- The metatables of objects, for a snapshot to describe.
local metatables = lists.weak_list()

--- Holds the record of the class whose last object has ended most recently, for the next object of that class. Once
--- no ended object has its metatable either, nothing can tell whether it was kept.
---@type (ClassRecord|false)[]
local idle = setmetatable({ false }, { __mode = "v" })

--- The queue of the records that are partly destroyed. A time limit, or a `Stop` that waits, can leave some.
---@type Record|false, Record|false
local first_ending, last_ending = false, false

--- The methods that are switched off if they run away. Nobody waits for their outcome, and the engine may call
--- them for any number of objects in a row.
local CAN_BE_SWITCHED_OFF = { DelayedStart = true, Stop = true, TransformChanged = true }

--- The `Start` and `Stop` of a class that defines none.
local function nothing() end

--- `Stop` can create objects, whose `Stop` can create more. A shutdown or a restore goes through this many
--- generations, and after that new objects are never started.
local GENERATIONS = 3
local is_last_generation = false

local invoke, main = modules.waitable.invoke(nothing), calls.main

--- A `Kind` for each method that is called outside the phases, such as `Start`. Each is made on first use.
---@type table<string, Kind>
local kinds = setmetatable({}, {
  __index = function(known, name)
    known[name] = {
      method = name,
      owner = function(record) return record end,
      describe = function(record) return name, nil, registry.describe(record) end,
      id = function(record) return record.id end,
      switch_off = function(record)
        local method = CAN_BE_SWITCHED_OFF[name] and phases.method_of(record, name)
        if type(method) == "function" then calls.switch_off(record.id, method) end
        return true
      end,
      is_once = not CAN_BE_SWITCHED_OFF[name],
    }
    return known[name]
  end,
})

--- The method, or `true` if it is inherited, or `false` if there is nothing to call.
---@param record Record
---@param name string
---@return any
local function find_method(record, name)
  local method = rawget(record.value, name)
  if method == nil then method = rawget(record.class.value, name) end
  local result = method
  if method == nil then method, result = peek(record.class.value, name), true end
  if not method or method == nothing then return false end
  local off = switched_off[record.id]
  return not (off and off[method] and CAN_BE_SWITCHED_OFF[name]) and result
end

--- Calls a method that the object has, as `calls.run` would. An error goes to the sink.
---@param record Record
---@param name string
---@param method any from `find_method`
local function run_method(record, name, method)
  local stack, kind, id = running() and calls.stack() or main, kinds[name], record.id
  local top, used, own_used = stack.top, budgets_used(id)
  local subject, last = top + 2, top + 3
  stack[top + 1] = kind
  stack[subject] = record
  stack[last] = used
  stack.top = last
  local ok, value
  if type(method) == "function" then
    ok, value = protected(id, method, record.value)
  else
    ok, value = protected(id, invoke, record.value, name)
  end
  stack.top = top
  stack[subject] = false
  if not ok then calls.report(value, kind, record, own_used) end
end

--- Calls a method if the object has it.
---@param record Record
---@param name string
local function notify(record, name)
  local method = find_method(record, name)
  if method then run_method(record, name, method) end
end
objects.notify = notify

---@param object any
---@param method string
---@return Record? nothing if it has ended
local function record_of(object, method)
  local record = records.items[object]
  if record and record.class then return record end
  if type(object) == "table" and registry.has_ended(object) then return nil end
  calls.raise("calling '" .. method .. "' on bad self (expected a script object, got " .. type(object) .. ")")
end

--- Calls a method for the host, and returns whether the object has it. An error is raised to the host.
---@param object table
---@param name string
---@return boolean
function objects.call(object, name, ...)
  local record = record_of(object, name)
  if not record then calls.raise("calling '" .. name .. "' on a script object that has been destroyed") end
  local ok, value = calls.run(kinds[name], record, invoke, object, name, ...)
  if not ok then host.rethrow(value) end
  return value
end

--- Points the objects of a class record at a class, and gives them its metamethods.
---@param class ClassRecord
---@param value table
function objects.bind_class(class, value)
  local metatable = class.metatable
  class.has_metamethods = true
  class.value, metatable.__index, metatable.__metatable = value, value, value
  for _, name in next, METAMETHODS do
    local method = rawget(value, name)
    if method ~= metatable[name] then metatable[name] = method end
  end
  class.has_metamethods = has_any(metatable, METAMETHODS)
end

---@param value table
---@param mod Mod?
---@param file string?
---@param name string?
---@return ClassRecord
local function new_class_record(value, mod, file, name)
  local metatable = { __index = value, __metatable = value, __newindex = phases.on_new_field, [INSTANCE] = nil }
  local class = {
    key = value, value = value, metatable = metatable, count = 0, newest = false,
    id = mod and mod.id, file = file, name = name, method_names = nil, page = nil, has_metamethods = false,
    -- Reserves the fields that `phases.lua` sets, so that a frame does not have to allocate them.
    Update = nil, PostUpdate = nil, FixedUpdate = nil, FixedPostUpdate = nil,
  }
  metatable[INSTANCE], class.page = class, lists.add_weakly(metatables, metatable)
  if has_any(value, METAMETHODS) then objects.bind_class(class, value) end
  return class
end

--- The record for a class that has no object. The idle one will do if a new one would be the same.
---@param value table
---@param mod Mod
---@param file string?
---@param name string
---@return ClassRecord
local function open_class(value, mod, file, name)
  local class = idle[1]
  if not (class and rawequal(class.value, value) and class.id == mod.id and class.file == file and class.name == name)
    or class.count > 0 or class.has_metamethods or has_any(value, METAMETHODS) then
    return new_class_record(value, mod, file, name)
  end
  idle[1] = false
  class.key = value
  return class
end

--- Takes a class that has no object any more out of the list.
---@param class ClassRecord
local function close_class(class)
  class.Update = nil
  class.PostUpdate = nil
  class.FixedUpdate = nil
  class.FixedPostUpdate = nil
  class.method_names = nil
  take(classes, class.key)
  idle[1] = class
end

--- Makes an object of `class` that is already destroyed.
---@param class table
---@param mod Mod? with the next two, where the class was found
---@param file string?
---@param name string?
---@return table
function objects.ended(class, mod, file, name)
  return setmetatable({ hooks = hooks.new() }, new_class_record(class, mod, file, name).metatable)
end

---@param record Record
local function mark_ending(record)
  if record.state > LIVE then return end
  record.state = record.state == LIVE and record.class and ENDING or STOPPED
  if last_ending then last_ending.next_ending = record else first_ending = record end
  last_ending = record
end
objects.mark_ending = mark_ending

--- Removes everything that a record owns, and then the record. If it is aborted, it can be called again.
---@param record Record
local function release(record)
  local object, class, owned = record.value, record.class, record.owned
  if owned or not class then cancel_tasks(object) end
  if owned then
    owned.is_closed = true
    while owned.later ~= owned do registry.discard(owned.later) end
  end
  if record.sent then registry.close(record.sent) end
  local root = record.hooks and hidden(record.hooks, HOOKS).root
  if root then registry.close(root) end

  if record.state ~= GONE then
    record.state = GONE
    if class then
      local previous, following = record.previous, record.next
      previous.next = following
      following.previous = previous
      phases.count = phases.count - 1
      class.count = class.count - 1
      if record.node then record.earlier.later, record.later.earlier = record.later, record.earlier end
    end
  end
  local mod = class and record.id ~= 0 and by_id[record.id]
  local listed = mod and mod.objects and mod.objects.items[record]
  take(records, object)
  if listed then lists.remove(listed) end
  if first_ending == record and last_ending == record then first_ending, last_ending = false, false end
  while first_ending and records.items[first_ending.value] ~= first_ending do
    local ended = first_ending
    first_ending = ended.next_ending
    if first_ending then ended.next_ending = false else last_ending = false end
  end
  if class then
    if class.newest == object then class.newest = false end
    if class.count == 0 and classes.items[class.key] == class then close_class(class) end
    if record.serial <= phases.listed then phases.forget(record) end
    if record.node then registry.forget_if_idle(record.node) end
    if phases.count * 4 < pool.peak then pool.trim() end
  end
end

--- Takes a record out of the game, and gives what `find_method` does for its `Stop`, if that is due.
---@param record Record
---@return any
local function stop(record)
  if record.state <= LIVE then mark_ending(record) end
  if record.class and record.serial <= phases.listed then phases.remove(record.value) end
  if record.state ~= ENDING then return false end
  record.state = STOPPED
  return find_method(record, "Stop")
end

--- Ends `root` and, without recursion, the script objects under it, going on from `record`, which has stopped. It
--- stops at each one whose `Stop` is due, and gives that with the method.
---@param root Record
---@param record Record
---@return Record?, any
local function end_up_to_stop(root, record)
  while true do
    local children = record.children
    if children and children.later ~= children then
      record = children.later
      local method = stop(record)
      if method then return record, method end
    else
      release(record)
      if record == root then return nil end
      record = record.node --[[@as Record]]
    end
  end
end

---@param root Record
local function finish(root)
  local record, method = root --[[@as Record?]], stop(root)
  while record do
    if method then run_method(record, "Stop", method) end
    if record == root and not root.children then return release(root) end
    record, method = end_up_to_stop(root, record)
  end
end
objects.finish = finish

--- Does the work of `finish` for a job.
---@param job Job
---@return Record|false, ...
local function next_stop(job)
  job.place = job.root and (stop(job.place) and job.place or end_up_to_stop(job.root, job.place))
  if not job.place then return false end
  jobs.has_time(job, job.place.id)
  return job.place, invoke, job.place.value, "Stop"
end

--- Finishes destroying the objects whose destruction was aborted.
function objects.sweep()
  is_last_generation = false
  while first_ending do finish(first_ending) end
end

--- Ends the records that `list` gives, and asks it again for those that their `Stop` methods have created.
---@param list fun(): Record[]
function objects.end_all(list)
  for generation = 0, GENERATIONS do
    local doomed = list()
    if not doomed[1] then break end
    is_last_generation = generation == GENERATIONS
    for at = 1, #doomed do
      if doomed[at].state ~= GONE then finish(doomed[at]) end
    end
  end
  is_last_generation = false
end

--- Who owns a new object: the mod in which its class was found, or else the one that is acting, or else the one
--- that declared the class.
---@param mod Mod
---@param class table
---@return Mod
local function owner_of_new(mod, class)
  if mod.id ~= 0 then return mod end
  local id = acting()
  if id == 0 then id = class_owners[class] or 0 end
  return by_id[id] or owners.find(id)
end

--- Gives an object its record.
---@param object table
---@param class ClassRecord
---@param mod Mod
---@param owner Mod
---@param parent Record|false
---@param set table its hooks
---@param file string?
---@param name string
---@param has_creator boolean? whether the record needs room for one
---@return Record
local function enter(object, class, mod, owner, parent, set, file, name, has_creator)
  local chain = parent and (parent.children or lists.chain())
  -- With up to 16 fields, a table takes half the memory and far less time.
  local record = (parent or has_creator) and {
    next = all, previous = false, serial = 0, value = object, state = GONE, owned = false, children = false,
    sent = false, hooks = set, next_ending = false, class = class, name = name, file = file or false, mod = mod,
    id = owner.id, node = parent, later = false, earlier = false,
  } or {
    next = all, previous = false, serial = 0, value = object, state = GONE, owned = false, children = false,
    sent = false, hooks = set, next_ending = false, class = class, name = name, file = file or false, mod = mod,
    id = owner.id, node = false,
  }
  if owner.objects then lists.entry(owner.objects, owner.objects, record, false) end
  put(classes, class.key, class)
  put(records, object, record)

  -- Nothing can interrupt the rest, as long as this function is short: see `lists.lua`.
  local last, serial = all.previous, phases.serial + 1
  record.state = UNSTARTED
  record.serial = serial
  record.previous = last
  last.next = record
  all.previous = record
  phases.serial = serial
  phases.count = phases.count + 1
  class.count = class.count + 1
  class.newest = object
  if parent then
    chain = parent.children or chain --[[@as table]]
    last = chain.earlier
    parent.children, record.later, record.earlier, last.later, chain.earlier = chain, chain, last, record, record
  end
  return record
end

--- Makes an object, and runs none of its methods.
---@param mod Mod
---@param owner Mod
---@param node any
---@param file string?
---@param name string
---@param value table its class
---@param has_creator boolean?
---@return Record
local function add(mod, owner, node, file, name, value, has_creator)
  if is_last_generation then calls.raise("cannot create a '" .. name .. "' while the engine shuts down") end
  local parent = false ---@type Record|false
  if node ~= nil then
    parent = registry.record(node) or false
    if not (parent and parent.state <= LIVE) then
      calls.raise("cannot create a '" .. name .. "' on a node that has been destroyed")
    end
  end
  local class = classes.items[value] or open_class(value, mod, file, name)
  local object, set = take_table(class.newest, phases.count), setmetatable({}, UNUSED_HOOKS)
  object.hooks = set
  if node ~= nil then object.node = node end
  setmetatable(object, class.metatable)
  return enter(object, class, mod, owner, parent, set, file, name, has_creator)
end

--- Calls the `Start` of `job.record`, and gives the object.
---@param job Job
---@return Record|false, ...
local function next_start(job)
  local record = job.record
  if job.subject then
    if job.recording then registry.recorder.end_call(job.recording) end
    if record.counts then record.counts = nil end
    return false, record.value
  end
  jobs.has_time(job, record.id)
  return record, invoke, record.value, "Start"
end

--- Runs an object's `Start`, and gives the object. Call it by a tail call, since `Start` may wait.
---@param record Record
---@param recording Activity? if a top level has created it
---@return table
local function start(record, recording)
  record.state = LIVE
  local method = find_method(record, "Start")
  if method then
    if running() then
      return jobs.run({ kind = kinds.Start, next = next_start, record = record, recording = recording })
    end
    run_method(record, "Start", method)
  end
  if recording then registry.recorder.end_call(recording) end
  if record.counts then record.counts = nil end
  return record.value
end
objects.start = start

---@param mod Mod
---@param node any
---@param file string?
---@param name string
---@param class table with the table of `setfenv` in which it was found, if any
---@return table
local function create_found(mod, node, file, name, class, plain)
  local recorder, former = registry.recorder, nil
  local owner = owner_of_new(mod, class)
  if is_last_generation or owner.is_closed then return objects.ended(class, mod, file, name) end
  local creator, method, number, number_on_node, helper
  if phases.count > 0 or main.top > 0 or running() then
    creator, method, number, number_on_node, helper = find_creator(class, node)
  end
  local matcher = objects.matcher
  local saved = matcher and matcher:claim(owner.id, class, node, creator, method, number, number_on_node, helper)
  if saved then
    if saved.state == UNSTARTED then return start(saved) end
    return saved.value
  end
  if recorder then former, node = recorder.recall_object(name, class, node) end
  if former then return former end
  local record = add(mod, owner, node, file, name, class, creator ~= nil)
  if plain then record.plain = plain end
  if creator then creators.set(record, creator, method, number, number_on_node) end
  local watcher = registry.watcher
  if not (watcher or recorder) then return start(record) end
  local recording = recorder and recorder.begin_object(name, class, node, record.value) or nil
  return (watcher and watcher.start or start)(record, recording)
end
local create = class_files.creator(create_found)

---@param environment table
---@param name string
---@return Mod
local function open_mod(environment, name)
  local mod = owners.of_environment(environment)
  if mod.is_closed then calls.raise("cannot create a '" .. name .. "' in a mod that has ended") end
  return mod
end

---@param environment table
---@return table
function objects.create(environment, node, file, name) return create(open_mod(environment, name), node, file, name) end

--- Makes an object without its `Start`, and without running its file.
---@param environment table
---@param owner integer? the id of the mod that owns it, if its class does not tell
---@return Record
function objects.create_unstarted(environment, owner, node, file, name)
  local mod = open_mod(environment, name)
  local class = class_files.find(mod, file, name, true)
  return add(mod, owner and mod.id == 0 and owners.find(owner) or owner_of_new(mod, class), node, file, name, class)
end

local methods = { Start = nothing, Stop = nothing }
events.add_methods(methods, record_of)

function methods:Destroy()
  local record, is_in_coroutine = records.items[self], running()
  if not (record and record.class) then record = record_of(self, "Destroy") end
  local recorder = not is_in_coroutine and registry.recorder
  if recorder and recorder.recall("destroy", "", self) then return end
  if not record or record.state > LIVE or (objects.matcher and objects.matcher:spares(record)) then return end
  if is_in_coroutine then return jobs.run({ kind = kinds.Stop, next = next_stop, root = record, place = record }) end
  local recording = recorder and recorder.begin("destroy", "", self)
  finish(record)
  if recording then registry.recorder.end_call(recording, true) end
end
objects.destroy = methods.Destroy

--- Makes a destroyed object whose class is not known.
---@return table
function objects.ended_without_class() return objects.ended(setmetatable({}, { __index = methods })) end

function methods:GetNode()
  local record = record_of(self, "GetNode")
  return record and record.node and record.node.value or nil
end

function methods:runProcess(body, ...)
  if type(body) ~= "function" then calls.bad_argument(1, "runProcess", "a function", body) end
  local record, recorder = record_of(self, "runProcess"), registry.recorder
  local former = recorder and recorder.recall("task", "own", body, ...)
  if former then return former.made end
  -- A restore ends the old objects in their order, and then the tasks that their `Stop` has started.
  if not (record or (registry.watcher and objects.matcher and objects.matcher.is_paused)) then
    calls.raise("cannot start a task of an object that has been destroyed")
  end
  local recording = recorder and recorder.begin("task", "own", body, ...)
  local task = host.start_task(self, body, ...)
  if recording then registry.recorder.end_call(recording, true, task) end
  return task
end

---@param environment table
function objects.install(environment)
  local mod = owners.of_environment(environment)
  -- A mod's `getmetatable` shows only the metatables that its own `setmetatable` has been given.
  local own_setmetatable = mod.id ~= 0 and rawget(environment, "setmetatable") or setmetatable
  mod.methods = {}
  for name, method in next, methods do mod.methods[name] = method end

  owners.give(environment, "ScriptObject", function()
    local class = own_setmetatable({}, { __index = mod.methods })
    if mod.id ~= 0 then
      own_setmetatable({}, class)
      class_owners[class] = mod.id
    end
    if registry.recorder then registry.recorder.declare(class) end
    return class
  end)

  owners.give(environment, "CreateScriptObject", function(node, file, name)
    local position = 3
    if type(node) == "string" then
      if file == nil then return create(mod, nil, nil, node) end
      node, file, name, position = nil, node, file, 2
    elseif (file == nil and name == nil) or (node ~= nil and type(node) ~= "table" and type(node) ~= "userdata") then
      calls.bad_argument(1, "CreateScriptObject", "a class's name, or a node and then one", node)
    end
    if name == nil then file, name, position = nil, file, position - 1 end
    if file ~= nil and type(file) ~= "string" then
      calls.bad_argument(position - 1, "CreateScriptObject", "a file's name", file)
    elseif type(name) ~= "string" then
      calls.bad_argument(position, "CreateScriptObject", "a class's name", name)
    end
    return create(mod, node, file, name --[[@as string]])
  end)
end

--- The script objects that are alive, oldest first: all of them, or those of one node.
---@param node any
---@return Record[]
function objects.list(node)
  local found, head, link = {}, all, "next"
  if node ~= nil then
    local record = records.items[node]
    head, link = record and record.children, "later"
  end
  local record = head and head[link]
  while record ~= head do
    if record.state <= LIVE then found[#found + 1] = record end
    record = record[link]
  end
  return found
end

---@param nodes any[]
---@param count integer
function objects.transform_changed(nodes, count)
  for at = 1, count do
    local children = nodes[at] ~= nil and objects.list(nodes[at]) or {}
    for child = 1, #children do
      if children[child].state == LIVE then notify(children[child], "TransformChanged") end
    end
  end
end

--- Tells scripts that host objects are going, and then ends what belongs to them.
---@param values any[]
---@param count integer
function objects.destroyed(values, count)
  for at = 1, count do
    local record = records.items[values[at]]
    if record then mark_ending(record) end
  end
  for at = 1, count do
    if type(values[at]) == "userdata" then pcall(rawset, objects.destroyed_hosts, values[at], true) end
    hooks.call("ObjectDestroyed", values[at])
    local record = records.items[values[at]]
    if record then finish(record) else host.cancel_tasks(values[at]) end
  end
end

function objects.shut_down()
  for generation = 0, GENERATIONS do
    local newest = phases.serial
    is_last_generation = generation == GENERATIONS
    while all.next ~= all and all.next.serial <= newest do finish(all.next) end
  end
  is_last_generation = false
end

for name, method in next, methods do
  host.name(_G, "ScriptObject." .. (method == nothing and "Start" or name), method)
end

--- For `objects_snapshot.lua`.
objects.internals = {
  METAMETHODS = METAMETHODS, class_owners = class_owners, kinds = kinds, metatables = metatables, idle = idle,
  enter = enter,
  new_class_record = new_class_record, next_start = next_start, next_stop = next_stop,
  first_ending = function() return first_ending end,
}

return objects
