-- Follows settings through the instructions of the game's functions, without running them, and finds the stores that
-- go by one. There are two kinds:
--
-- - A number scales a value, which then becomes a key: `cells[floor(x / size)] = item`. One that only moves the value
--   does not count, as `speed` in `floor((x + speed * dt) / size)`.
-- - A filter's answer about an object is tested, and that object is then stored beside the filter, as in
--   `if system.filter(entity) then system.members[entity] = true end`.
--
-- Each function is read once from top to bottom. Where two ways meet, a register has the value that tells more.

---@type Core, Modules
local core, modules = ...
local records, methods = modules.records, modules.methods

local next, type = core.next, core.type

local EMPTY = {}
--- Calls are followed to this depth, and from one outermost call so many times into one function.
local DEEPEST, MOST_VISITS = 8, 4
--- One search reads or joins at most this many instructions and registers, which the reloader's own budget covers.
local MOST_STEPS = 150000
--- An operand from this on is a constant.
local FIRST_CONSTANT = 256
--- How far a number has come: it is the setting, it has multiplied or divided a value, or that is now whole.
local PLAIN, SCALED, DIVIDED, ROUNDED = 1, 2, 3, 4
--- The native functions whose second argument divides the first.
local DIVIDES = { rshift = true, arshift = true, fmod = true, mod = true }

--- One reading of a setting. If it is a field of an object that is not known, it is any of those with that name.
---@class Reading
---@field settings Setting[]
---@field base Value? that object
---@field body function? the function that reads it
---@field is_own_question boolean? whether the object calls it itself, and so is no member of a library

--- What is known of a register. Two that have the same table have the same value.
---@class Value
---@field object any the table or function, if it is known
---@field constant any
---@field is_constant boolean?
---@field is_new boolean? whether it is a table that has just been made
---@field name string? under which it was fetched
---@field owner Value? what has that field
---@field field Value? the value that was fetched by name, and that this one is or is within
---@field number Reading? with `stage`, the number that it comes from
---@field stage integer?
---@field chosen Reading? the number by which it was looked up
---@field filter Reading? the filter that it is, or is an item of
---@field verdict Reading? with `subjects`, the filter whose answer it is
---@field subjects Value[]?
---@field parts table<string, Value>? its fields that have been given a scaled number
---@field is_receiver boolean? whether it is the first parameter of the outermost call
---@field judged Reading? the filter that has been asked about it
---@field stored Value[]? the fields that it has been stored in

--- A store that goes by a setting.
---@class Store
---@field reading Reading
---@field field Value
---@field subject Value? what a filter was asked about
---@field bodies table<function, true> the calls that lead to it

---@class StoreSearch
---@field settings Settings
---@field named fun(name: string): function[] the functions that a method of this name may be
---@field telling table<function, true> those that give something that comes from a setting, or ask a filter
---@field stores Store[]
---@field running table<function, true>
---@field renewed table<string, true> the fields that have got a new table since the outermost call began
---@field visits table<function, { count: integer, results: Value[] }> since then too
---@field steps integer

local flow = {}

---@param value Value
---@return integer
local function rank(value)
  if value.number then return 3 + value.stage end
  if value.chosen or value.parts or value.filter or value.verdict or value.judged then return 3 end
  return value.field and 2 or value.object and 1 or 0
end

---@param a Value?
---@param b Value?
---@return Value?
local function better(a, b) return (not a or (b and rank(b) > rank(a))) and b or a end

-- Reading -----------------------------------------------------------------------------------------------------------

---@param value Value
---@param list Setting[]
---@param base Value?
---@param body function?
local function mark(value, list, base, body)
  for at = 1, #list do
    local kind = list[at].is_filter and "filter" or "number"
    value[kind] = value[kind] or { settings = {}, base = base, body = body }
    records.append(value[kind], "settings", list[at])
  end
  value.stage = value.number and PLAIN
end

--- The value of a variable, or of a field of a table that is known.
---@param search StoreSearch
---@param holder any
---@param key any
---@param name any
---@return Value
local function read_place(search, holder, key, name)
  local content = core.get(holder, key)
  local value = { name = name, object = (type(content) == "table" or type(content) == "function") and content or nil }
  value.field = type(content) == "table" and value or nil
  local setting = (search.settings.by_place[holder] or EMPTY)[key]
  if setting and not setting.is_filter then mark(value, { setting }) end
  return value
end

---@param search StoreSearch
---@param body function
---@param base Value
---@param name string
---@return Value
local function read_field(search, body, base, name)
  if base.parts and base.parts[name] then return base.parts[name] end
  local holder = base.object and (methods.provider(base.object, name) or base.object)
  if type(holder) == "table" then return read_place(search, holder, name, name) end
  local value = { name = name, owner = base, chosen = base.chosen, filter = base.filter }
  value.field = base.chosen and base.field or value
  if not base.filter then mark(value, search.settings.by_name[name] or EMPTY, base, body) end
  return value
end

--- What a table has under a key that is worked out.
---@param base Value
---@param key Value
---@return Value
local function read_item(base, key)
  local chosen = base.chosen or (key.number and key.stage > PLAIN and key.number or nil)
  local item = { field = base.field, chosen = chosen, filter = base.filter }
  if key.filter then item.verdict, item.subjects = key.filter, { base, base.owner } end
  return item
end

---@param operation string
---@param left Value
---@param right Value
---@return Value
local function compute(operation, left, right)
  local is_division = operation == "DIV" or operation == "MOD"
  local own, other = left, right
  if right.number and (is_division or not left.number or right.stage > left.stage) then own, other = right, left end
  local stage, is_divisor = own.stage, is_division and own == right
  if stage == PLAIN and not other.is_constant then
    stage = operation == "MOD" and is_divisor and ROUNDED or is_divisor and DIVIDED or operation == "MUL" and SCALED
      or nil
  elseif stage and stage > PLAIN and operation == "DIV" and not right.number then
    stage = nil
  elseif stage == SCALED and not (other.is_constant or other.number) then
    stage = nil
  end
  return { number = stage and own.number, stage = stage }
end

---@param value Value
local function test(value)
  for _, subject in next, value.subjects or EMPTY do
    if subject ~= value.verdict.base then subject.judged = value.verdict end
  end
end

-- Storing -----------------------------------------------------------------------------------------------------------

---@param search StoreSearch
---@param reading Reading
---@param field Value
---@param subject Value?
local function add_store(search, reading, field, subject)
  local bodies = records.add_all({}, search.running)
  records.append(search, "stores", { reading = reading, field = field, subject = subject, bodies = bodies })
end

---@param a Value?
---@param b Value
---@return boolean
local function is_same_field(a, b) return a ~= nil and a.name == b.name and a.owner == b.owner end

---@param search StoreSearch
---@param target Value
---@param key Value
---@param item Value
local function store(search, target, key, item)
  local field = target.field
  if not field or search.renewed[field.name] or (item.is_constant and not item.constant) then return end
  local number = read_item(target, key).chosen
  if number and not (item.is_constant and key.number) then add_store(search, number, field) end
  for _, subject in next, { key, item } do
    local filter = subject.judged
    if filter and filter.base == field.owner and not filter.is_own_question
      and not is_same_field(subject.field, field) then
      add_store(search, filter, field, subject)
    else
      records.append(subject, "stored", field)
    end
  end
end

-- Calling -----------------------------------------------------------------------------------------------------------

local follow

--- What a function gives of which nothing is known but its arguments.
---@param callee Value
---@param arguments Value[]
---@return Value
local function call_native(callee, arguments)
  if DIVIDES[callee.name] and arguments[2] then return compute("MOD", arguments[1], arguments[2]) end
  local first, best = arguments[1] or EMPTY, nil
  local result = callee.name == "rawget" and arguments[2] and read_item(first, arguments[2])
    or { field = first.field, chosen = first.chosen }
  for at = 1, #arguments do
    result.filter, best = result.filter or arguments[at].filter, better(best, arguments[at])
  end
  if result.filter then result.verdict, result.subjects = result.filter, arguments end
  if best and best.number and callee.name ~= "rawget" then
    result.number, result.stage = best.number, best.stage > PLAIN and ROUNDED or PLAIN
  end
  return result
end

--- Gives the results, and a value that stands for any further ones.
---@param search StoreSearch
---@param callee Value
---@param arguments Value[]
---@param depth integer
---@return Value[], Value?
local function call(search, callee, arguments, depth)
  if core.is_store(callee.object) and arguments[2] then
    store(search, arguments[1], arguments[3] and arguments[2] or {}, arguments[3] or arguments[2])
    return EMPTY
  end
  local bodies = core.code_of(callee.object) and { callee.object }
    or not callee.object and callee.name and search.named(callee.name) or EMPTY
  if not bodies[1] then return EMPTY, call_native(callee, arguments) end
  local results, has_news = {}, false
  for at = 1, #arguments do has_news = has_news or rank(arguments[at]) >= 3 end
  for at = 1, depth < DEEPEST and #bodies or 0 do
    local body = bodies[at]
    if (has_news or search.telling[body]) and not search.running[body] then
      local visits = search.visits[body] or { count = 0, results = EMPTY }
      search.visits[body], visits.count, search.steps = visits, visits.count + 1, search.steps + 1
      if visits.count <= MOST_VISITS then visits.results = follow(search, body, arguments, depth + 1) end
      for index, result in next, visits.results do results[index] = better(results[index], result) end
    end
  end
  return results
end

-- The instructions --------------------------------------------------------------------------------------------------

--- One call that is being followed.
---@class Frame
---@field search StoreSearch
---@field body function
---@field depth integer
---@field code any[]
---@field constants any[]
---@field registers table<integer, Value>
---@field extra Value[] the arguments beyond its parameters
---@field top integer the last register of a list whose length is open
---@field joins table<integer, table<integer, Value>> the registers that jumps bring to a later instruction
---@field results table<integer, Value>

--- A register, or a constant.
---@param frame Frame
---@param index integer
---@return Value
local function operand(frame, index)
  if index < FIRST_CONSTANT then return records.open(frame.registers, index) end
  local constant = frame.constants[index - FIRST_CONSTANT + 1]
  local setting = (frame.search.settings.by_code[frame.body] or EMPTY)[constant]
  local value = { constant = constant, is_constant = true }
  mark(value, { setting })
  return value
end

---@param frame Frame
---@param first integer
---@param last integer
---@return Value[]
local function operands(frame, first, last)
  local list = {}
  for index = first, last do list[#list + 1] = operand(frame, index) end
  return list
end

---@param into table<integer, Value>
---@param from table<integer, Value>
local function join(into, from)
  for index, value in next, from do into[index] = better(into[index], value) end
end

--- What each instruction does. One that is not listed changes nothing that matters.
---@type table<string, fun(frame: Frame, a: integer, b: integer, c: integer, pc: integer, name: string): Value?>
local effects = {}

function effects.MOVE(frame, _, b) return operand(frame, b) end
function effects.LOADK(frame, _, b) return operand(frame, b + FIRST_CONSTANT) end
function effects.LOADBOOL(_, _, b) return { constant = b ~= 0, is_constant = true } end
function effects.NEWTABLE() return { is_new = true } end
function effects.LEN() return {} end
effects.NOT, effects.UNM, effects.CLOSURE = effects.MOVE, effects.MOVE, effects.LEN

function effects.LOADNIL(frame, a, b)
  for index = a, b do frame.registers[index] = { is_constant = true } end
end

function effects.VARARG(frame, a, b)
  frame.top = b == 0 and a + #frame.extra - 1 or a + b - 2
  if frame.top >= FIRST_CONSTANT then frame.top = FIRST_CONSTANT - 1 end
  for index = a, frame.top do frame.registers[index] = frame.extra[index - a + 1] end
end

function effects.GETUPVAL(frame, _, b)
  return read_place(frame.search, core.cell(frame.body, b + 1), 1, core.upvalue_names(frame.body)[b + 1])
end

function effects.GETGLOBAL(frame, _, b)
  return read_field(frame.search, frame.body, { object = core.environment(frame.body) }, frame.constants[b + 1])
end

function effects.GETTABLE(frame, _, b, c)
  local base, key = operand(frame, b), operand(frame, c)
  if type(key.constant) == "string" then return read_field(frame.search, frame.body, base, key.constant) end
  return read_item(base, key)
end

function effects.SELF(frame, a, b, c, pc, name)
  local method = effects.GETTABLE(frame, a, b, c, pc, name)
  frame.registers[a + 1] = operand(frame, b)
  return method
end

function effects.SETTABLE(frame, a, b, c)
  local key, item = operand(frame, b), operand(frame, c)
  if type(key.constant) ~= "string" then
    store(frame.search, operand(frame, a), key, item)
  elseif item.is_new then
    frame.search.renewed[key.constant] = true
  elseif (item.stage or PLAIN) > PLAIN then
    records.open(operand(frame, a), "parts")[key.constant] = item
  end
end

function effects.ADD(frame, _, b, c, _, name) return compute(name, operand(frame, b), operand(frame, c)) end
for _, name in next, { "SUB", "MUL", "DIV", "MOD", "POW" } do effects[name] = effects.ADD end

function effects.CONCAT(frame, _, b, c) return call_native(EMPTY, operands(frame, b, c)) end
function effects.TEST(frame, a) test(operand(frame, a)) end

function effects.TESTSET(frame, _, b)
  test(operand(frame, b))
  return operand(frame, b)
end

function effects.EQ(frame, _, b, c)
  test(operand(frame, b))
  test(operand(frame, c))
end

function effects.JMP(frame, _, b, _, pc)
  local code, target = frame.code, pc + 1 + b
  if b <= 0 then return end
  join(records.open(frame.joins, target), frame.registers)
  frame.search.steps = frame.search.steps + #frame.registers / 2
  if code[4 * target + 1] ~= "TFORLOOP" or code[4 * target + 7] ~= -b - 2 then return end
  local state = code[4 * target + 2] + 1
  for index = 1, code[4 * target + 4] do frame.registers[state + 1 + index] = read_item(operand(frame, state), {}) end
end

function effects.FORPREP(frame, a)
  local start = operand(frame, a)
  frame.registers[a + 3] = { number = start.number, stage = start.stage }
end

function effects.RETURN(frame, a, b)
  join(frame.results, operands(frame, a, b == 0 and frame.top or a + b - 2))
end

function effects.CALL(frame, a, b, c)
  local arguments = operands(frame, a + 1, b == 0 and frame.top or a + b - 1)
  local callee = operand(frame, a)
  local results, further = call(frame.search, callee, arguments, frame.depth)
  if callee.filter then
    callee.filter.is_own_question = callee.filter.base.is_receiver
    results = records.add_all({}, results)
    results[1] = records.add_all({ verdict = callee.filter, subjects = arguments }, results[1] or further)
  end
  local count = c > 0 and c - 1 or results[1] and #results or 1
  if a + count > FIRST_CONSTANT then count = FIRST_CONSTANT - a end
  frame.top = a + count - 1
  for index = 1, count do frame.registers[a + index - 1] = results[index] or records.add_all({}, further) end
end
effects.TAILCALL = effects.CALL

--- Gives a function's results, and its parameters.
---@param search StoreSearch
---@param body function
---@param arguments Value[]
---@param depth integer
---@return Value[], Value[]
function follow(search, body, arguments, depth)
  if search.steps > MOST_STEPS then return EMPTY, EMPTY end
  local code, constants, count = core.instructions(body)
  ---@type Frame
  local frame = {
    search = search, body = body, depth = depth, code = code, constants = constants, registers = {}, top = 0,
    joins = {}, results = {}, extra = { core.unpack(arguments, count + 1) },
  }
  for index = 1, count do frame.registers[index - 1] = arguments[index] end
  local parameters, pc = operands(frame, 0, count - 1), 0
  search.running[body] = true
  while code[4 * pc + 1] ~= nil and search.steps + pc <= MOST_STEPS do
    local name, a = code[4 * pc + 1], code[4 * pc + 2]
    join(frame.registers, frame.joins[pc] or EMPTY)
    local value = effects[name] and effects[name](frame, a, code[4 * pc + 3], code[4 * pc + 4], pc, name)
    if value then frame.registers[a] = value end
    pc = pc + 1
  end
  search.running[body], search.steps = nil, search.steps + pc
  return frame.results, parameters
end

--- Adds the stores that a call of this function leads to. Gives whether its callers have to be followed too.
---@param search StoreSearch
---@param body function
---@return boolean
function flow.follow(search, body)
  search.renewed, search.visits = {}, {}
  for _, values in next, { follow(search, body, { { is_receiver = true } }, 0) } do
    for _, value in next, values do
      if rank(value) >= 3 then return true end
    end
  end
  return false
end

return flow
