-- An object's classes and methods, found without running a script.

---@type Core
local core = ...

local next, rawget, type = core.next, core.rawget, core.type

--- So many bases of a class are looked at.
local DEEPEST = 16

local methods = {}

--- The table from which an object gets a field: the object, or one of its classes.
---@param object any
---@param key any
---@param last table? ends the search also if it lacks the field
---@return table?
function methods.provider(object, key, last)
  for _ = 1, DEEPEST do
    if type(object) ~= "table" then break end
    if rawget(object, key) ~= nil or core.rawequal(object, last) then return object end
    object = core.class_of(object)
  end
end

--- Adds the functions of an object and of its classes to a set, with the local functions behind them.
---@param object table
---@param found table<function, true>
---@return table<function, true>
function methods.add_all(object, found)
  local bodies, holder = {}, object ---@type function[], table?
  local function add(value)
    if core.code_of(value) and not found[value] then bodies[#bodies + 1], found[value] = value, true end
  end
  for _ = 1, DEEPEST do
    if not holder then break end
    for _, value in next, holder do add(value) end
    holder = core.class_of(holder)
  end
  local at = 1
  while bodies[at] do
    for index = 1, #core.upvalue_names(bodies[at]) do add(core.get(core.cell(bodies[at], index), 1)) end
    at = at + 1
  end
  return found
end

return methods
