-- Finds a class of script objects by its name, and runs its file if that is needed.

---@type Host, Modules
local host, modules = ...
local calls, owners, phases, registry = modules.calls, modules.owners, modules.phases, modules.registry

local error, pcall, rawequal, rawget, select, type = error, pcall, rawequal, rawget, select, type
local running, look_up, is_defined = host.running, modules.waitable.look_up, modules.waitable.is_defined
local peek = phases.peek

--- Where a search has asked whether the name is defined. A snapshot can hold these numbers.
local BEFORE_FILE, AFTER_FILE = 1, 2

local NO_CLASS = "a table that ScriptObject() did not make, or one whose base class it did not make"

local class_files = {}

---@param value any
---@return boolean
local function is_class(value) return type(value) == "table" and not not peek(value, "Destroy") end
class_files.is_class = is_class

---@param mod Mod
---@param file string
---@param has_class boolean? whether the class is there, though the engine has not run the file
local function run(mod, file, has_class)
  if mod.files[file] then return end
  -- The host or `require` may have run it already. A class that a failed run left does not count.
  if mod.files[file] == nil and has_class then
    host.check_file(mod.environment, file)
  else
    local ok, result = pcall(host.run_file, mod.environment, file)
    if ok then mod.results[file] = result end
    mod.files[file] = ok
    if not ok then error(result, 0) end
  end
end

--- Runs a file, unless it has run or the class is there.
---@param mod Mod
---@param file string
---@param name string
function class_files.run(mod, file, name)
  run(mod, file, mod.files[file] == nil and is_defined(mod.environment, name))
end

--- The class that a file has returned, alone or in a table.
---@param result table
---@param name string
---@return table?
local function class_in(result, name)
  return is_class(rawget(result, name)) and rawget(result, name) or is_class(result) and result or nil
end

--- What a class's name stands for: a global, or else the class that its file has returned.
---@param mod Mod
---@param file string?
---@param name string
---@return any
function class_files.look_up(mod, file, name)
  local environment, result = mod.environment --[[@as table]], mod.results[file]
  return type(result) == "table" and not is_defined(environment, name) and class_in(result, name)
    or look_up(environment, name)
end

--- One step of the search for a class. It looks nothing up itself, since an `__index` function can wait. It gives
--- the next step, which needs to know whether a table has the name. Or it gives `false`, the table in which to look
--- the class up, and the class if there is no need to.
---@param mod Mod
---@param file string?
---@param name string
---@param step integer?
---@param has_name boolean?
---@return integer|false, table, table?
local function advance(mod, file, name, step, has_name)
  local environment = mod.environment --[[@as table]]
  if file and step ~= AFTER_FILE then
    if not step and mod.files[file] == nil then return BEFORE_FILE, environment end
    run(mod, file, has_name)
  end
  local result = mod.results[file]
  local may_be_elsewhere = type(result) == "table" or (result == nil and mod == owners.game)
  if not may_be_elsewhere or rawget(environment, name) ~= nil then return false, environment end
  if step ~= AFTER_FILE then return AFTER_FILE, environment end
  if has_name then return false, environment end
  if result then return false, environment, class_in(result, name) end
  return false, select(2, host.acting()) or environment
end

--- Raises an error if what a search has found is no class. Also gives its table of `setfenv`, if it has one.
---@param mod Mod
---@param file string?
---@param name string
---@param place table
---@param class any
---@return table, table?
local function check(mod, file, name, place, class)
  if not is_class(class) then
    local found = type(class) == "table" and NO_CLASS or type(class)
    calls.raise("no script object class '" .. name .. "'" .. (file and " in '" .. file .. "'" or "") .. " (it is "
      .. found .. ")" .. (class == nil and "; a class has to be global, or be returned by its file" or ""))
  end
  return class, not rawequal(place, mod.environment) and place or nil
end

--- Gives what `check` does.
---@param mod Mod
---@param file string?
---@param name string
---@param skips_file boolean? whether the file must not be run
---@return table, table?
function class_files.find(mod, file, name, skips_file)
  local step, place, class = AFTER_FILE --[[@as integer|false]], mod.environment --[[@as table]], nil
  if not skips_file then step, place, class = advance(mod, file, name) end
  while step do step, place, class = advance(mod, file, name, step, is_defined(place, name)) end
  return check(mod, file, name, place, class or look_up(place, name))
end

--- Makes the function that finds a class, and goes on to `create` by a tail call.
---@param create fun(mod: Mod, node: any, file: string?, name: string, class: table, plain: table?): table
---@return fun(mod: Mod, node: any, file: string?, name: string): table
function class_files.creator(create)
  local function find_class(environment, ...) return advance(owners.of_environment(environment), ...) end
  local function create_found(environment, node, file, name, place, class)
    local mod = owners.of_environment(environment)
    -- An edited snapshot can call this with anything.
    if type(name) ~= "string" or type(file or "") ~= "string" or type(place) ~= "table" then
      calls.raise("a script object needs the name of a class")
    end
    return create(mod, node, file, name, check(mod, file, name, place, class))
  end
  host.name(_G, "find_class", find_class)
  host.name(_G, "create", create_found)
  local create_in_task = modules.waitable.creator(find_class, create_found)

  return function(mod, node, file, name)
    local environment = mod.environment --[[@as table]]
    if registry.recorder then registry.recorder.look_for_class(environment, file, name) end
    local class = not file and rawget(environment, name)
    if type(class) == "table" and peek(class, "Destroy") then return create(mod, node, nil, name, class) end
    if (file or class == nil) and running() and not mod.is_closed then
      return create_in_task(environment, node, file, name)
    end
    return create(mod, node, file, name, class_files.find(mod, file, name))
  end
end

return class_files
