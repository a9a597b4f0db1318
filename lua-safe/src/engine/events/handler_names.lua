-- Handlers that are given by name, such as `"Fn"` or `"Class:Fn"`. The name is looked up at each dispatch, so it
-- need not be defined before then.

---@type Host, Modules
local host, modules = ...
local calls, records = modules.calls, modules.registry.records

local next, setmetatable = next, setmetatable

local handler_names = {}

--- The name with which a script object was created.
---@param object any
---@return string?
local function class_name(object)
  local record = records.items[object]
  return record and record.name
end

local find_handler = modules.waitable.resolver(class_name, host.takes_self, calls.raise)

--- A snapshot has only the name of this, so a saved handler is looked up as the present release does it.
---@return function, ...
local function resolve(...) return find_handler(...) end

host.name(_G, "class_name", class_name)
host.name(_G, "takes_self", host.takes_self)
host.name(_G, "raise", calls.raise)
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
