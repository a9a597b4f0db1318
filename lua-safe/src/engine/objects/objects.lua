-- Declares classes of script objects, creates and destroys objects, and calls the methods that run once.

---@type Host, Modules
local host, modules = ...
local lists, calls, registry = modules.lists, modules.calls, modules.registry
local hooks, events, phases, pool = modules.hooks, modules.events, modules.phases, modules.pool

local error, next, pcall, rawget, select = error, next, pcall, rawget, select
local setmetatable, type = setmetatable, type
local records, all, classes = registry.records, phases.all, phases.classes
local UNSTARTED, LIVE, ENDING = registry.UNSTARTED, registry.LIVE, registry.ENDING
local STOPPED, GONE = registry.STOPPED, registry.GONE

local METAMETHODS = {
  "__add", "__call", "__concat", "__div", "__eq", "__le", "__lt", "__mod", "__mul", "__pow", "__sub", "__tostring",
  "__unm",
}

---@class Objects
local objects = {
  --- For each class, the file whose top level declared it.
  ---@type table<table, Origin>
  class_origins = setmetatable({}, { __mode = "k" }),
  --- During a reload, gives the object that the top level made at this point of its last run.
  ---@type (fun(origin: Origin, name: string, class: table): table?)|false
  reuse = false,
  --- During a restore, gives the saved object to use when a `Start` asks to create one.
  ---@type (fun(class: table, node: any): table?)|false
  reuse_saved = false,
}

--- How many records are partly destroyed. A time limit, or a `Stop` that waits, can leave some.
local unfinished = 0

--- `Stop` can create objects, whose `Stop` can create more. A shutdown goes through this many generations,
--- and after that new objects are never started.
local GENERATIONS = 3
local is_last_generation = false

---@param object table
---@param name string
---@return boolean whether it has the method
local function invoke(object, name, ...)
  local method = object[name]
  if not method then return false end
  method(object, ...)
  return true
end

--- A `Kind` for each method that is called outside the phases, such as `Start`. Each is made on first use.
---@type table<string, Kind>
local kinds = setmetatable({}, {
  __index = function(known, name)
    known[name] = {
      owner = function(record) return record end,
      describe = function(record) return name, nil, registry.describe(record) end,
      switch_off = function() return true end,
      is_once = true,
    }
    return known[name]
  end,
})

--- Calls a method if the object has it. An error goes to the sink.
---@param record Record
---@param name string
local function notify(record, name)
  if not (rawget(record.value, name) or phases.may_have(record.class.value, name)) then return end
  local kind = kinds[name]
  local ok, value = calls.run(kind, record, invoke, record.value, name)
  if not ok then calls.report(value, kind, record) end
end
objects.notify = notify

---@param object any
---@param method string
---@return Record? nothing if it has ended
local function record_of(object, method)
  local record = records.items[object]
  if record and record.class then return record end
  if type(object) ~= "table" or not registry.has_ended(object) then
    calls.raise("calling '" .. method .. "' on bad self (expected a script object, got " .. type(object) .. ")")
  end
  return nil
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
  class.value, metatable.__index, metatable.__metatable = value, value, value
  for at = 1, #METAMETHODS do
    local name = METAMETHODS[at]
    local method = rawget(value, name)
    if method ~= metatable[name] then metatable[name] = method end
  end
end

---@param value table
---@return ClassRecord
local function new_class_record(value)
  local metatable = { __newindex = phases.on_new_field, [registry.INSTANCE] = true }
  local class = {
    key = value, value = value, metatable = metatable, count = 0, newest = false,
    -- Reserves the fields that `phases.lua` sets, so that a frame does not have to allocate them.
    Update = nil, PostUpdate = nil, FixedUpdate = nil, FixedPostUpdate = nil,
  }
  objects.bind_class(class, value)
  return class
end

--- Makes an object of `class` that is already destroyed.
---@param class table
---@return table
function objects.ended(class)
  return setmetatable({ hooks = hooks.new() }, new_class_record(class).metatable)
end

---@param record Record
local function mark_ending(record)
  if record.state > LIVE then return end
  record.state, unfinished = record.state == LIVE and record.class and ENDING or STOPPED, unfinished + 1
end
objects.mark_ending = mark_ending

--- Removes everything that a record owns, and then the record. If it is aborted, it can be called again.
---@param record Record
local function release(record)
  local object, class, owned = record.value, record.class, record.owned
  host.cancel_tasks(object)
  if owned then
    owned.is_closed = true
    while owned.later ~= owned do registry.discard(owned.later) end
  end
  if record.sent then registry.close(record.sent) end
  if record.hooks then hooks.close(record.hooks) end

  if record.state ~= GONE then
    record.state, unfinished = GONE, unfinished - 1
    if class then
      record.previous.next, record.next.previous = record.next, record.previous
      phases.count, class.count = phases.count - 1, class.count - 1
      local earlier, later = record.earlier, record.later
      if earlier then earlier.later, later.earlier = later, earlier end
    end
  end
  lists.take(records, object)
  if class then
    if class.newest == object then class.newest = false end
    if class.count == 0 and classes.items[class.key] == class then lists.take(classes, class.key) end
    phases.forget(record)
    registry.forget_if_idle(record.node or nil)
    pool.trim(phases.count)
  end
end

--- Ends a record and, without recursion, the script objects under it.
---@param root Record
local function finish(root)
  local record = root
  while true do
    mark_ending(record)
    if record.class then phases.remove(record.value) end
    if record.state == ENDING then
      record.state = STOPPED
      notify(record, "Stop")
    end
    local children = record.children
    if children and children.later ~= children then
      record = children.later
    else
      release(record)
      if record == root then return end
      record = record.node --[[@as Record]]
    end
  end
end
objects.finish = finish

--- Finishes destroying the objects whose destruction was aborted.
function objects.sweep()
  is_last_generation = false
  if unfinished == 0 then return end
  local found = {}
  for _, record in next, records.items do
    if record.state > LIVE then found[#found + 1] = record end
  end
  for at = 1, #found do finish(found[at]) end
end

---@param mod Mod
---@param file string?
---@param name string
local function run_class_file(mod, file, name)
  if file and not mod.files[file] then
    -- The host or `require` may have run it already. A class that a failed run left does not count.
    if mod.files[file] == nil and calls.is_defined(mod.environment, name) then
      host.check_file(mod.environment, file)
    else
      local ok, message = pcall(host.run_file, mod.environment, file)
      mod.files[file] = ok
      if not ok then error(message, 0) end
    end
  end
end
objects.run_class_file = run_class_file

---@param mod Mod
---@param file string?
---@param name string
---@return table
local function find_class(mod, file, name)
  run_class_file(mod, file, name)
  local borrower = not calls.is_defined(mod.environment, name) and registry.borrowing_environment(mod)
  local class = calls.look_up(borrower or mod.environment, name)
  if type(class) ~= "table" or not phases.may_have(class, "Destroy") then
    local found = type(class) == "table" and "a table that ScriptObject() did not make" or type(class)
    calls.raise("no script object class '" .. name .. "'" .. (file and " in '" .. file .. "'" or "")
      .. " (it is " .. found .. ")" .. (class == nil and "; a class has to be global" or ""))
  end
  return class
end

--- Links a new record into its lists, with no step in between that can be interrupted.
---@param record Record
---@param chain table|false for its node's objects, if the node has none yet
local function link_record(record, chain)
  local class, parent = record.class --[[@as ClassRecord]], record.node
  local last, serial = all.previous, phases.serial + 1
  record.state, record.serial, record.previous, last.next, all.previous = UNSTARTED, serial, last, record, record
  phases.serial, phases.count, class.count = serial, phases.count + 1, class.count + 1
  chain = parent and parent.children or chain
  if parent and chain then
    last = chain.earlier
    parent.children, record.later, record.earlier, last.later, chain.earlier = chain, chain, last, record, record
  end
end

--- Makes an object, and runs none of its methods.
---@param mod Mod
---@param node any
---@param file string?
---@param name string
---@param value table its class
---@return Record
local function add(mod, node, file, name, value)
  if is_last_generation then calls.raise("cannot create a '" .. name .. "' while the engine shuts down") end
  local parent = node ~= nil and registry.record(node) or false
  if node ~= nil and not (parent and parent.state <= LIVE) then
    calls.raise("cannot create a '" .. name .. "' on a node that has been destroyed")
  end
  local chain = parent and (parent.children or lists.chain())
  local class = classes.items[value] or new_class_record(value)
  local object, set = pool.take(class.newest, phases.count), hooks.new()
  object.hooks = set
  if node ~= nil then object.node = node end
  setmetatable(object, class.metatable)
  local record = {
    next = all, previous = false, serial = 0, later = false, earlier = false, value = object, state = GONE,
    owned = false, children = false, sent = false, hooks = set,
    class = class, name = name, file = file or false, mod = mod, node = parent,
  }
  local journal = registry.journal
  local change = journal and { record = record }
  if journal then journal[#journal + 1] = change --[[@as table]] end
  lists.put(classes, value, class)
  lists.put(records, object, record)
  link_record(record, chain)
  class.newest = object
  return record
end

---@param mod Mod
---@param node any
---@param file string?
---@param name string
---@return table
local function create(mod, node, file, name)
  local class = find_class(mod, file, name)
  if is_last_generation or mod.is_closed then return objects.ended(class) end
  local saved = objects.reuse_saved and objects.reuse_saved(class, node)
  if saved then return saved end
  local origin = registry.origin and registry.origin(mod)
  local former = origin and objects.reuse and objects.reuse(origin, name, class)
  if former then return former end
  local record = add(mod, node, file, name, class)
  if origin then
    origin.made[name] = (origin.made[name] or 0) + 1
    record.origin, record.ordinal = origin, origin.made[name]
  end
  record.state = LIVE
  local end_recording = origin and registry.record_side_effects()
  notify(record, "Start")
  if end_recording then end_recording() end
  return record.value
end

---@param environment table
---@param is_started boolean
---@return table
function objects.create(environment, node, file, name, is_started)
  if registry.closed[environment] then calls.raise("cannot create a '" .. name .. "' in a mod that has ended") end
  local mod = registry.mod(environment)
  if is_started then return create(mod, node, file, name) end
  return add(mod, node, file, name, find_class(mod, file, name)).value
end

--- Runs the `Start` of an object that was created unstarted. An error is raised to the host.
---@param object table
function objects.start(object)
  local record = record_of(object, "Start")
  if not record or record.state ~= UNSTARTED then return end
  record.state = LIVE
  objects.call(object, "Start")
end

local methods = {}
events.add_methods(methods, record_of)

function methods:Destroy()
  local record = record_of(self, "Destroy")
  if record and record.state <= LIVE then finish(record) end
end
objects.destroy = methods.Destroy

function methods:GetNode()
  local record = record_of(self, "GetNode")
  return record and record.node and record.node.value or nil
end

function methods:runProcess(body, ...)
  if type(body) ~= "function" then calls.bad_argument(1, "runProcess", "a function", body) end
  if not record_of(self, "runProcess") then calls.raise("cannot start a task of an object that has been destroyed") end
  return host.start_task(self, body, ...)
end

---@param environment table
function objects.install(environment)
  local mod, own_methods = registry.mod(environment), {}
  for name, method in next, methods do own_methods[name] = method end

  function environment.ScriptObject()
    local class = setmetatable({}, { __index = own_methods })
    objects.class_origins[class] = registry.origin and registry.origin(mod) or nil
    return class
  end

  function environment.CreateScriptObject(...)
    local node, file, name = ...
    local position = 3
    if type(node) == "string" then
      node, file, name, position = nil, node, file, 2
    elseif select("#", ...) < 2 or (node ~= nil and type(node) ~= "table" and type(node) ~= "userdata") then
      calls.bad_argument(1, "CreateScriptObject", "a class's name, or a node and then one", node)
    end
    if name == nil then file, name, position = nil, file, position - 1 end
    if file ~= nil and type(file) ~= "string" then
      calls.bad_argument(position - 1, "CreateScriptObject", "a file's name", file)
    elseif type(name) ~= "string" then
      calls.bad_argument(position, "CreateScriptObject", "a class's name", name)
    end
    return create(mod, node, file, name --[[@as string]])
  end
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
    hooks.call("ObjectDestroyed", values[at])
    local record = records.items[values[at]]
    if record then finish(record) else host.cancel_tasks(values[at]) end
  end
end

--- The script object that a new task belongs to, and its name.
---@param is_in_task boolean
---@return table?, string?
function objects.task_owner(is_in_task)
  local record = phases.count > 0 and host.calling_object(registry.records.items) or calls.owner(is_in_task)
  if not record or record.state == registry.GONE then return nil end
  return record.value, record.class and record.name .. " #" .. record.serial or nil
end

function objects.shut_down()
  for generation = 0, GENERATIONS do
    local newest = phases.serial
    is_last_generation = generation == GENERATIONS
    while all.next ~= all and all.next.serial <= newest do finish(all.next) end
  end
  is_last_generation = false
end

return objects
