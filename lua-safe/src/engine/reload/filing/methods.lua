-- What the code of an object's methods tells of it, without running.

---@type Core, Modules
local core, modules = ...
local records = modules.records

local next, rawget, type = core.next, core.rawget, core.type

--- So many bases of a class are looked at.
local DEEPEST = 16

local methods = {}

--- The table that an object inherits from, if any.
---@param object table
---@return table?
function methods.class_of(object)
  local metatable = core.get(object, records.METATABLE)
  local class = metatable and rawget(metatable, "__index")
  return type(class) == "table" and class or nil
end

--- The functions of an object and of its classes.
---@param object table
---@return function[]
function methods.list(object)
  local bodies = {}
  local holder = object ---@type table?
  for _ = 1, DEEPEST do
    if not holder then break end
    for _, value in next, holder do bodies[#bodies + 1] = core.code_of(value) and value or nil end
    holder = methods.class_of(holder)
  end
  return bodies
end

--- Whether one of these functions, or of the local functions behind them, passes a test.
---@param roots function[]
---@param test fun(body: function, argument: any): boolean
---@param argument any
---@return boolean
function methods.reach(roots, test, argument)
  local bodies, is_listed = {}, {}
  local function add(value)
    if core.code_of(value) and not is_listed[value] then bodies[#bodies + 1], is_listed[value] = value, true end
  end
  for at = 1, #roots do add(roots[at]) end
  local at = 1
  while bodies[at] do
    if test(bodies[at], argument) then return true end
    for index = 1, #core.upvalue_names(bodies[at]) do add(core.get(core.cell(bodies[at], index), 1)) end
    at = at + 1
  end
  return false
end

--- Whether an object's methods use a field of this name. Gives nothing if it has no methods.
---@param object table
---@param name string
---@return boolean?
function methods.use(object, name)
  local bodies = methods.list(object)
  if bodies[1] then return methods.reach(bodies, core.uses_name, name) end
end

return methods
