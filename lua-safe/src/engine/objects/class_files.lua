-- Finds a class of script objects by its name, and runs its file if that is needed.

---@type Host, Modules
local host, modules = ...
local calls, owners, phases = modules.calls, modules.owners, modules.phases

local error, pcall, rawget, select, type = error, pcall, rawget, select, type

local class_files = {}

---@param value any
---@return boolean
local function is_class(value) return type(value) == "table" and not not phases.peek(value, "Destroy") end
class_files.is_class = is_class

--- Runs a file, unless it has run or the class is there.
---@param mod Mod
---@param file string
---@param name string
function class_files.run(mod, file, name)
  if mod.files[file] then return end
  -- The host or `require` may have run it already. A class that a failed run left does not count.
  if mod.files[file] == nil and calls.is_defined(mod.environment, name) then
    host.check_file(mod.environment, file)
  else
    local ok, result = pcall(host.run_file, mod.environment, file)
    if ok then mod.results[file] = result end
    mod.files[file] = ok
    if not ok then error(result, 0) end
  end
end

--- What a class's name stands for: a global, or else the class that its file has returned, alone or in a table.
---@param mod Mod
---@param file string?
---@param name string
---@return any
function class_files.look_up(mod, file, name)
  local environment, result = mod.environment --[[@as table]], mod.results[file]
  if type(result) == "table" and not calls.is_defined(environment, name) then
    if is_class(rawget(result, name)) then return rawget(result, name) end
    if is_class(result) then return result end
  end
  return calls.look_up(environment, name)
end

--- Raises an error if there is no such class. Also gives the table of `setfenv` in which it was found, if any.
---@param mod Mod
---@param file string?
---@param name string
---@param skips_file boolean? whether the file must not be run
---@return table, table?
function class_files.find(mod, file, name, skips_file)
  if file and not skips_file then class_files.run(mod, file, name) end
  local plain
  if mod == owners.game and mod.results[file] == nil and not calls.is_defined(mod.environment, name) then
    plain = select(2, host.acting())
  end
  local class
  if plain then class = calls.look_up(plain, name) else class = class_files.look_up(mod, file, name) end
  if not is_class(class) then
    local found = type(class) == "table" and "a table that ScriptObject() did not make" or type(class)
    calls.raise("no script object class '" .. name .. "'" .. (file and " in '" .. file .. "'" or "") .. " (it is "
      .. found .. ")" .. (class == nil and "; a class has to be global, or be returned by its file" or ""))
  end
  return class, plain
end

return class_files
