-- Names the tables, functions and userdata that a game's code shares, by which another run of the game finds its own.

---@type Host, Modules
local host, modules = ...
local left, GLOBALS = modules.registry.left, _G

local find, next, rawget, type = string.find, next, rawget, type
local IS_OBJECT = { table = true, ["function"] = true, userdata = true, thread = true }

local shared_names = {}

--- Of several names, the first in the order of their bytes counts.
---@param names table<any, string>
---@param kind string
---@param holder any
local function add(names, kind, holder)
  if type(holder) ~= "table" then return end
  for key, value in next, holder do
    if IS_OBJECT[type(value)] and type(key) == "string" and not find(key, "%z") then
      local name = kind .. key
      if not names[value] or name < names[value] then names[value] = name end
    end
  end
end

---@param names table<any, string>
---@param environment table
local function add_environment(names, environment)
  local package = rawget(environment, "package")
  add(names, "2:", environment)
  add(names, "1:", type(package) == "table" and rawget(package, "loaded"))
end

--- The names of the modules and the globals, and of the upvalues of the classes whose `Stop` has left these entries.
---@param environment table
---@param entries Entry[]
---@return table<any, string>
function shared_names.find(environment, entries)
  local names, is_seen = {}, {}
  if not entries[1] then return names end
  add_environment(names, environment)
  if environment ~= GLOBALS then add_environment(names, GLOBALS) end
  for at = 1, #entries do
    local class = left.items[entries[at]]
    if type(class) == "table" and not is_seen[class] then
      is_seen[class] = true
      for _, method in next, class do
        if type(method) == "function" then add(names, "3:", host.upvalues_of(method)) end
      end
    end
  end
  return names
end

---@param name string?
---@return boolean
function shared_names.is_module(name) return name ~= nil and find(name, "^1:") ~= nil end

return shared_names
