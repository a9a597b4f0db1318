-- What saving and restoring need to know of the records of script objects.

---@type Host, Modules
local host, modules = ...
local owners, registry = modules.owners, modules.registry
local phases, objects, class_files = modules.phases, modules.objects, modules.class_files

local error, pcall, rawequal, type = error, pcall, rawequal, type
local records, LIVE = registry.records, registry.LIVE

local saves = {}

---@param object any
---@return Record?
local function live_record(object)
  local record = records.items[object]
  return record and record.class and record.state <= LIVE and record or nil
end
saves.live_record = live_record

--- The script objects that are alive, oldest first, but for those whose node is being destroyed.
---@return table[]
function saves.alive()
  local all, found, is_ending = objects.list(nil), {}, {}
  for at = 1, #all do
    local record = all[at]
    local node = record.node
    if node and (node.state > LIVE or (node.class and is_ending[node.serial])) then
      is_ending[record.serial] = true
    else
      found[#found + 1] = record.value
    end
  end
  return found
end

--- The serial of a script object that is alive, 0 for one that has ended, and nothing for another table.
---@param value table
---@return integer?
function saves.serial(value)
  local record = records.items[value]
  if record and record.class then return record.state <= LIVE and record.serial or 0 end
  return registry.has_ended(value) and 0 or nil
end

--- The key that marks the metatables of script objects, and the host's objects that it has said are destroyed.
---@return table, table
function saves.marks() return registry.INSTANCE, objects.destroyed_hosts end

--- Whether a script object or a host object has been destroyed.
---@param value any
---@return boolean
function saves.is_gone(value)
  if type(value) == "table" then return not live_record(value) end
  return registry.has_ended(value)
end

--- The class that a look-up gives. A strict environment raises for a name that it lacks.
---@param look_up function
---@return table?
local function class_from(look_up, ...)
  local ok, class = pcall(look_up, ...)
  if not ok and class == "not enough memory" then error(class, 0) end
  return ok and class_files.is_class(class) and class or nil
end

---@param environment table
---@param file string?
---@param name string
---@return table?
local function class_named(environment, file, name)
  return class_from(class_files.look_up, owners.of_environment(environment), file, name)
end
saves.class_named = class_named

---@param object table
---@return integer, string
function saves.describe(object)
  local record = records.items[object]
  return record.serial, record.name
end

--- An object's file, environment, owner and node, whether it has had its `DelayedStart`, and whether its class's
--- name still leads to its class. Then its creator's serial, method and numbers.
---@param object table
---@return string?, table, integer, any, boolean, boolean, integer?, string?, integer?, integer?
function saves.details(object)
  local record = records.items[object]
  local file, plain = record.file or nil, record.plain
  local class
  if plain then
    class = class_from(modules.waitable.look_up, plain, record.name)
  else
    class = class_from(class_files.look_up, record.mod, file, record.name)
  end
  return file, plain or record.mod.environment, record.id, record.node and record.node.value or nil,
    phases.had_delayed_start(record), rawequal(class, record.class.value),
    record.creator, record.method, record.number, record.number_on_node
end

--- The name, the file and the environment by which the class of a destroyed object is still found.
---@param object table
---@return string?, string?, table?
function saves.destroyed_class(object)
  local class = host.hidden(object, registry.INSTANCE)
  local mod = class.name and owners.by_id[class.id]
  if mod and rawequal(class_from(class_files.look_up, mod, class.file, class.name), class.value) then
    return class.name, class.file, mod.environment
  end
end

--- Makes a destroyed object, of that class if it is there.
---@param environment table?
---@param file string?
---@param name string?
---@return table
function saves.destroyed(environment, file, name)
  local class = environment and name and class_named(environment, file, name)
  if not (class and environment) then return objects.ended_without_class() end
  return objects.ended(class, owners.of_environment(environment), file, name)
end

--- Calls a method unless the object has ended. The host gets its error.
---@param object table
---@param name string
function saves.call(object, name, ...)
  if live_record(object) then objects.call(object, name, ...) end
  if objects.matcher then objects.matcher:put_back_attributes() end
end

--- Runs a class's file if it is there.
---@param environment table
---@param file string
---@param name string
function saves.declare(environment, file, name)
  if host.has_file(environment, file) then class_files.run(owners.of_environment(environment), file, name) end
end

return saves
