-- The rounds of the `for` loops that a top level is in. They tell apart the calls that one line makes.

---@type Core, Modules
local core, modules = ...
local records = modules.records

local find, type = core.find, core.type
local NIL = records.NIL

local loops = {}

---@class Loops
---@field rounds any[] for each loop, from the outermost on, its key and its item; `records.NIL` for what is not known
---@field tables table<integer, table> what each loop goes through
---@field steps table<integer, number> of those that count
---@field locals table<string, true> the names that are declared within the loops

--- Other values may differ from run to run, or cannot be written into a snapshot.
local CAN_TELL_APART = { boolean = true, number = true, string = true, table = true }

---@param value any
---@return any
local function usable(value)
  if CAN_TELL_APART[type(value)] and core.rawequal(value, value) then return value end
  return NIL
end

--- The first item of a list among the locals of a loop's body, as in `local unit = units[i]`. An item has no name.
---@param locals any[]
---@param first integer
---@return any
local function item_among(locals, first)
  for at = first, #locals, 2 do
    local value = locals[at + 1]
    if find(locals[at], "^%(") then break end
    if type(value) == "table" and value ~= NIL and not records.names[value] then return value end
  end
  return NIL
end

--- Gives nothing outside of loops.
---@param thread thread
---@param depth integer of the frame of the file's chunk
---@return Loops?
function loops.around(thread, depth)
  local locals = core.loop_locals(thread, depth)
  if not locals then return nil end
  local found = { rounds = {}, tables = {}, steps = {}, locals = {} }
  for at = 1, #locals, 2 do
    local name, level = locals[at], #found.rounds / 2 + 1
    found.locals[name] = true
    -- Three hidden locals come before a loop's own.
    if (name == "(for index)" or name == "(for generator)") and locals[at + 6] then
      local source, key = locals[at + 3], usable(locals[at + 7])
      if name == "(for index)" then
        found.steps[level] = locals[at + 5]
      elseif type(source) == "table" and source ~= NIL then
        found.tables[level] = source
      end
      local item = found.tables[level] == nil and item_among(locals, at + 8) or usable(core.get(source, key))
      found.rounds[2 * level - 1], found.rounds[2 * level] = key, item
    end
  end
  return found
end

return loops
