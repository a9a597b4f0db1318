-- Records which object creates another, and in which method. A restore runs some methods again, and uses this to
-- give each of their calls of `CreateScriptObject` the saved object that the same call made in play.
--
-- `Start` makes the same calls each time, so they are numbered, and one whose object has been destroyed since
-- leaves a gap. What the other methods create follows the attributes, so there only the order counts.

---@type Host, Modules
local host, modules = ...
local calls, registry, phases = modules.calls, modules.registry, modules.phases
local records = registry.records

local getmetatable, next, rawequal, rawget, setmetatable = getmetatable, next, rawequal, rawget, setmetatable
local running, running_methods, type = host.running, host.running_methods, type

--- The methods that a restore or an update runs. What is created anywhere under one of them counts as its doing.
local REPEATED = { Start = true, Load = true, ReadNetworkUpdate = true, ApplyAttributes = true }
--- Stands for the method when an object's task creates something outside all methods.
local TASK = "runProcess"
local WEAK_KEYS = { __mode = "k" }

--- A hook, subscription or task is *loose* if a repeated method has led to it, but it does not end with the object.
local creators = {
  --- The owner of loose tasks. It is a table that never ends, and that a snapshot holds.
  LOOSE = _G,
}

--- Chooses between two names of one function, whatever order they are met in.
---@param name string
---@param other string|false
---@return boolean
local function is_preferred(name, other)
  if not other then return true end
  if REPEATED[name] ~= REPEATED[other] then return REPEATED[name] == true end
  return name < other
end

--- The name under which a class or one of its bases has a function.
---@param class any
---@param body function
---@return string|false
local function look_for_name(class, body)
  local name = false ---@type string|false
  for _ = 1, 100 do
    for key, value in next, class do
      if rawequal(value, body) and type(key) == "string" and is_preferred(key, name) then name = key end
    end
    local metatable = getmetatable(class)
    class = type(metatable) == "table" and rawget(metatable, "__index")
    if name or type(class) ~= "table" then break end
  end
  return name
end

---@param class ClassRecord
---@param body function
---@return string|false
local function name_of(class, body)
  local names = class.method_names or setmetatable({}, WEAK_KEYS)
  local name = names[body]
  if name == nil then
    name = look_for_name(class.value, body)
    class.method_names, names[body] = names, name
  end
  return name
end

--- Goes through the running calls, innermost first. Gives the first repeated method with its object, and then the
--- first other method before it.
---@param inner Record?
---@param inner_name string?
---@param body function?
---@param object table?
---@return Record?, string?, Record?, string?
local function look_through(inner, inner_name, body, object, ...)
  if not body then return nil, nil, inner, inner_name end
  local record = records.items[object]
  local name = record and name_of(record.class, body) or nil
  if REPEATED[name] then return record, name, inner, inner_name end
  if name and not inner then return look_through(record, name, ...) end
  return look_through(inner, inner_name, ...)
end

--- The innermost repeated method that the engine has called on a thread.
---@param stack Stack
---@return Record?, string?
local function called_by_engine(stack)
  for at = stack.top - 2, 1, -3 do
    local method = stack[at].method
    if REPEATED[method] then return stack[at + 1], method end
  end
end

--- Counts a call in a `Start`: among those for the class, and among those for the class and the node.
---@param creator Record
---@param class table
---@param node any
---@return integer, integer
local function count(creator, class, node)
  local by_class = creator.counts or {}
  local counts, key = by_class[class] or setmetatable({}, WEAK_KEYS), node or false
  creator.counts, by_class[class] = by_class, counts
  counts[true], counts[key] = (counts[true] or 0) + 1, (counts[key] or 0) + 1
  return counts[true], counts[key]
end

--- Who is creating an object now. Gives the creator, its method, the call's two numbers if it has any, and the
--- name of another method of the creator that the first has called for this.
---@param class table
---@param node any
---@return Record?, string?, integer?, integer?, string?
function creators.find(class, node)
  local creator, method, inner, inner_name, called, called_method
  if phases.count > 0 then creator, method, inner, inner_name = look_through(nil, nil, running_methods()) end
  if running() then
    called, called_method = called_by_engine(calls.stack())
    if not called then
      local is_in_task, object = host.running_task()
      local owner = records.items[object]
      if not is_in_task then
        called, called_method = called_by_engine(calls.main)
      elseif not inner and owner and owner.class then
        inner, inner_name = owner, TASK
      end
    end
  elseif calls.main.top > 0 then
    called, called_method = called_by_engine(calls.main)
  end
  if not creator then creator, method = called, called_method end
  if not creator then return inner, inner_name end
  if method == "Start" and called == creator then return creator, method, count(creator, class, node) end
  return creator, method, nil, nil, inner == creator and inner_name or nil
end

--- The object under whose repeated method the running code is.
---@return Record?
local function repeating()
  if phases.count == 0 then return nil end
  local stack = calls.stacks[running()]
  return called_by_engine(calls.main) or (stack and called_by_engine(stack))
    or (look_through(nil, nil, running_methods()))
end

function registry.note_loose(entry) registry.set_loose(entry, registry.watcher ~= false or repeating() ~= nil) end

--- The owner of a new task that belongs to no object. One that a task starts has the owner of that.
---@return table?
function creators.owner_of_loose_task()
  return (registry.watcher or called_by_engine(calls.main)) and not host.running_task() and creators.LOOSE or nil
end

--- Only the creator's serial is kept, so that a destroyed one can be collected.
---@param record Record
---@param creator Record
---@param method string?
---@param number integer?
---@param number_on_node integer?
function creators.set(record, creator, method, number, number_on_node)
  record.creator, record.method = creator.serial, method
  if number then record.number, record.number_on_node = number, number_on_node end
end

return creators
