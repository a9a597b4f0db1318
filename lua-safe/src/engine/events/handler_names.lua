-- Handlers that are given by name, such as `"Fn"` or `"Class:Fn"`. The name is looked up at each dispatch, so it
-- need not be defined before then.

---@type Host, Modules
local host, modules = ...
local calls, records = modules.calls, modules.registry.records

local match, search, rawequal, setmetatable, type = string.match, string.find, rawequal, setmetatable, type
local look_up, next = calls.look_up, next

local handler_names = {}

---@param environment table
---@param name string
---@param object table? the receiving script object
---@return function
local function find(environment, name, object)
  local found = look_up(environment, name)
  if type(found) == "function" then return found end
  local hint, record = found == nil and "; only what is global has a name" or "", records.items[object]
  if object and record then
    -- A class that its file returns is no global, and goes by the name that the object was created with.
    local class, method = match(name, "^(.*)[.:]([^.:]*)$")
    if found == nil and class == record.name and type(object[method]) == "function" then return object[method] end
    if type(object[name]) == "function" then hint = "; did you mean '" .. record.name .. ":" .. name .. "'?" end
  end
  return calls.raise("no function named '" .. name .. "' to handle the event (it is " .. type(found) .. ")" .. hint)
end

--- Gives the function to call, and its arguments. For `"Table:Method"`, `self` is the receiving script object, or
--- else the table.
---@param environment table
---@param own table
---@param name string
---@param is_for_object boolean
---@return function, ...
local function resolve(environment, own, name, is_for_object, ...)
  if not rawequal(own, environment) and calls.is_defined(own, name) then environment = own end
  if is_for_object then return find(environment, name, (...)), ... end
  local found = find(environment, name)
  local holder = search(name, ":", 1, true) and match(name, "^([^:]*):[^:.]*$")
  if holder and host.takes_self(found) then return found, look_up(environment, holder), ... end
  return found, ...
end

host.name(_G, "resolve", resolve)

local WEAK_KEYS, WEAK_VALUES = { __mode = "k" }, { __mode = "v" }

--- The handlers in use, by whether they are for objects, then by both tables of globals, and by name.
---@type table<boolean, table<table, table<table, table<string, function>>>>
local known = { [true] = setmetatable({}, WEAK_KEYS), [false] = setmetatable({}, WEAK_KEYS) }

---@param environment table
---@param own table
---@param is_for_object boolean
---@return table<string, function>
local function known_in(environment, own, is_for_object)
  local by_own = known[is_for_object][environment] or setmetatable({}, WEAK_KEYS)
  local by_name = by_own[own] or setmetatable({}, WEAK_VALUES)
  known[is_for_object][environment], by_own[own] = by_own, by_name
  return by_name
end

--- The function that looks a name up and calls it. Subscriptions with the same name share one, so that they are
--- switched off together if it runs away.
---@param environment table the globals of the game or of a mod
---@param own table those of the function that gives the name, which come first; `module` makes them differ
---@param name string
---@param is_for_object boolean
---@return function
function handler_names.handler(environment, own, name, is_for_object)
  local by_name = known_in(environment, own, is_for_object)
  local handler = by_name[name] or modules.waitable.named(resolve, environment, own, name, is_for_object)
  by_name[name] = handler
  return handler
end

--- Makes `handler` what `handler_names.handler` gives for the other arguments.
---@param handler function
---@param environment table
---@param own table
---@param name string
---@param is_for_object boolean
function handler_names.keep(handler, environment, own, name, is_for_object)
  known_in(environment, own, is_for_object)[name] = handler
end

function handler_names.forget_all()
  known[true], known[false] = setmetatable({}, WEAK_KEYS), setmetatable({}, WEAK_KEYS)
end

---@param visit fun(handler: function, environment: table, own: table, name: string, is_for_object: boolean)
function handler_names.for_each(visit)
  for is_for_object, by_environment in next, known do
    for environment, by_own in next, by_environment do
      for own, by_name in next, by_own do
        for name, handler in next, by_name do visit(handler, environment, own, name, is_for_object) end
      end
    end
  end
end

return handler_names
