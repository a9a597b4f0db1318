-- The engine's only functions that can be on the stack of a coroutine that waits.
--
-- Unlike the other modules, this one is not private: a snapshot holds these functions as it holds a script's,
-- with their text, and a later release runs that text. So they may refer only to what scripts can reach, and to
-- functions that `docs/snapshot-format.md` names and that keep their meaning.

local pcall, rawequal, rawget, type = pcall, rawequal, rawget, type
local gmatch, match, search = string.gmatch, string.match, string.find

local waitable = {}

--- The value of `Name`, `a.b` or `Class:Fn` in an environment. An `__index` function on the way can wait.
---@param environment table
---@param name string
---@return any
local function look_up(environment, name)
  local value = rawget(environment, name)
  if value ~= nil or name == "" then return value end
  value = environment
  for part in gmatch(name .. ".", "([^.:]*)[.:]") do
    if type(value) ~= "table" and type(value) ~= "userdata" then return nil end
    value = value[part]
  end
  return value
end
waitable.look_up = look_up

--- Whether `look_up` finds something. A strict environment raises for a name that it lacks.
---@param environment table
---@param name string
---@return boolean
local function is_defined(environment, name)
  local ok, value = pcall(look_up, environment, name)
  return ok and value ~= nil
end
waitable.is_defined = is_defined

--- Makes the loop that runs a job: see `jobs.lua`.
---@param advance fun(level: integer, ok: boolean, ...: any): integer|false, ...
---@param protected fun(id: integer, handler: function, ...: any): boolean, ...
---@return fun(level: integer, id: integer|false, ...: any): ...
function waitable.loop(advance, protected)
  local function loop(level, id, ...)
    if not id then return ... end
    return loop(level, advance(level, protected(id, ...)))
  end
  return loop
end

--- Makes the function that calls an object's method, and gives whether it has one other than `nothing`.
---@param nothing function
---@return fun(object: table, name: string, ...: any): boolean
function waitable.invoke(nothing)
  return function(object, name, ...)
    local method = object[name]
    if not method or method == nothing then return false end
    method(object, ...)
    return true
  end
end

--- Makes the function that finds a class and creates an object of it: see `objects/class_files.lua`.
---@param find_class fun(environment: table, file: string?, name: string, ...: any): integer|false, table, table?
---@param create fun(environment: table, node: any, file: string?, name: string, place: table, class: any): table
---@return fun(environment: table, node: any, file: string?, name: string): table
function waitable.creator(find_class, create)
  return function(environment, node, file, name)
    local step, place, class = find_class(environment, file, name)
    while step do step, place, class = find_class(environment, file, name, step, is_defined(place, name)) end
    return create(environment, node, file, name, place, class or look_up(place, name))
  end
end

--- Makes the function that gives the handler of a name, and its arguments. For `"Table:Method"`, `self` is the
--- receiving script object, or else the table.
---@param class_name fun(object: any): string?
---@param takes_self fun(handler: function): boolean
---@param raise fun(message: string): any
---@return fun(environment: table, own: table, name: string, is_for_object: boolean, ...: any): function, ...
function waitable.resolver(class_name, takes_self, raise)
  ---@param environment table
  ---@param name string
  ---@param object table? the receiving script object
  ---@return function
  local function find(environment, name, object)
    local found = look_up(environment, name)
    if type(found) == "function" then return found end
    local hint, own_class = found == nil and "; only what is global has a name" or "", class_name(object)
    if object and own_class then
      -- A class that its file returns is no global, and goes by the name that the object was created with.
      local class, method = match(name, "^(.*)[.:]([^.:]*)$")
      if found == nil and class == own_class and type(object[method]) == "function" then return object[method] end
      if type(object[name]) == "function" then hint = "; did you mean '" .. own_class .. ":" .. name .. "'?" end
    end
    return raise("no function named '" .. name .. "' to handle the event (it is " .. type(found) .. ")" .. hint)
  end

  return function(environment, own, name, is_for_object, ...)
    if not rawequal(own, environment) and is_defined(own, name) then environment = own end
    if is_for_object then return find(environment, name, (...)), ... end
    local found = find(environment, name)
    local holder = search(name, ":", 1, true) and match(name, "^([^:]*):[^:.]*$")
    if holder and takes_self(found) then return found, look_up(environment, holder), ... end
    return found, ...
  end
end

---@param handler function
local function call(handler, ...) handler(...) end

--- Makes a handler that is looked up by its name each time.
---@param resolve fun(environment: table, own: table, name: string, is_for_object: boolean, ...: any): function, ...
---@param environment table
---@param own table
---@param name string
---@param is_for_object boolean
---@return function
function waitable.named(resolve, environment, own, name, is_for_object)
  return function(...) call(resolve(environment, own, name, is_for_object, ...)) end
end

return waitable
