-- Names the tables, functions and userdata that a game's code shares, by which another run of the game finds its own.
-- They are looked up by address, since making one a key would change the order of `pairs` in scripts.

---@type Host, Modules
local host, modules = ...
local INSTANCE, GLOBALS = modules.registry.INSTANCE, _G

local find, next, rawequal, rawget, sort, type = string.find, next, rawequal, rawget, table.sort, type
local address = host.address
local IS_OBJECT = { table = true, ["function"] = true, userdata = true, thread = true }

--- A table with more entries than this lends its name to none of them.
local MOST_FIELDS = 256
local MOST_NAMES = 4

local shared_names = {}

--- Whether a value is a table whose entries are few enough to be looked through.
---@param value any
---@return boolean
local function is_small_table(value)
  if type(value) ~= "table" then return false end
  local count = 0
  for _ in next, value do
    count = count + 1
    if count > MOST_FIELDS then return false end
  end
  return true
end

--- Whether one of the values is the object, or within `depth` steps through small tables leads to it.
---@param values table
---@param object any
---@param depth integer
---@return boolean
function shared_names.leads_to(values, object, depth)
  for _, value in next, values do
    if rawequal(value, object) then return true end
    if depth > 0 and is_small_table(value) and shared_names.leads_to(value, object, depth - 1) then return true end
  end
  return false
end

---@param key any
---@return boolean
local function is_name(key) return type(key) == "string" and find(key, "^[%w_./-]+$") ~= nil end

---@param names table<any, string[]>
---@param prefix string
---@param holder table
---@param goes_deeper boolean
local function add(names, prefix, holder, goes_deeper)
  for key, value in next, holder do
    local found = IS_OBJECT[type(value)] and names[address(value)]
    if found and is_name(key) then found[#found + 1] = prefix .. key end
    -- A restore replaces what script objects and `storage` hold.
    local lends = goes_deeper and key ~= "_G" and key ~= "storage" and is_small_table(value) and is_name(key)
    if lends and not host.hidden(value, INSTANCE) then
      add(names, prefix .. key .. ":", value, false)
    end
  end
end

---@param names table<any, string[]>
---@param environment table
local function add_environment(names, environment)
  local package = rawget(environment, "package")
  local loaded = type(package) == "table" and rawget(package, "loaded")
  add(names, "", environment, true)
  if type(loaded) == "table" then add(names, "@", loaded, true) end
end

---@param a string
---@param b string
---@return boolean
local function is_better(a, b) return #a < #b or (#a == #b and a < b) end

--- The names of these objects among the globals, the modules and their fields, by address. The shortest come first.
---@param environment table
---@param objects any[]
---@return table<any, string[]>
function shared_names.find(environment, objects)
  local names = {}
  if not objects[1] then return names end
  for at = 1, #objects do names[address(objects[at])] = {} end
  add_environment(names, environment)
  if environment ~= GLOBALS then add_environment(names, GLOBALS) end
  for _, found in next, names do
    sort(found, is_better)
    for at = #found, MOST_NAMES + 1, -1 do found[at] = nil end
  end
  return names
end

--- The objects that the methods of a class have as upvalues, by address.
---@param class table
---@return table<any, true>
function shared_names.upvalues_of(class)
  local found = {}
  for _, method in next, class do
    if type(method) == "function" then
      for _, value in next, host.upvalues_of(method) do
        if IS_OBJECT[type(value)] then found[address(value)] = true end
      end
    end
  end
  return found
end

return shared_names
