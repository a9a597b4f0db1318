-- Reads in the instructions of a task that waits for a signal, without running them, where a signal can take it.

---@type Host, Modules
local host, modules = ...
local environments = modules.environments

local getmetatable, next, rawget, select, type = getmetatable, next, rawget, select, type
local PCALL, XPCALL = pcall, xpcall

--- Calls are followed to this depth, and this many instructions are read. Beyond that a call may do anything.
local DEEPEST, MOST_STEPS = 8, 20000
--- The same for all the tasks of one restore.
local MOST_STEPS_IN_ALL = 4000000
--- An operand from this on is a constant.
local FIRST_CONSTANT = 256

---@param ... string
---@return table<string, true>
local function set_of(...)
  local set = {}
  for _, name in next, { ... } do set[name] = true end
  return set
end

local ACTS = set_of("SETTABLE", "SETGLOBAL", "SETUPVAL", "ADD", "SUB", "MUL", "DIV", "MOD", "POW", "CONCAT", "NOT")
local KEEPS_A = set_of("SETTABLE", "SETGLOBAL", "SETUPVAL", "EQ", "LT", "LE", "TEST", "JMP", "RETURN", "CLOSE")
local MAY_SKIP = set_of("EQ", "LT", "LE", "TEST", "TESTSET", "TFORLOOP")
--- The engine's functions that run handlers, which can wait.
local DISPATCHES = set_of("Call", "Ask", "SendEvent")

--- One call of a waiting task: its function, the position of its instruction, and its locals.
---@alias WaitingCall [function, integer, any[]]

---@class WaitSearch
---@field waits table<any, string> the names of the functions that wait or create, by their addresses
---@field outermost WaitingCall
---@field is_open table<any, true> the addresses of the functions that are being followed
---@field steps integer
---@field later string[] the signals that it may wait for next, as far as those are known
---@field counters (fun(): any)[] read the variables with numbers that it may assign to before that
---@field can_leave boolean? whether a way leads to another wait, a new object, the next round of a `for`, or the end
---@field can_work boolean? whether one does something and then comes back to this wait

local after_wait = {
  --- The task only does something, and waits again in the same place.
  LISTENS = 1,
  --- It may do that, and may go on.
  DEPENDS = 2,
  --- It either ignores the signal or goes on.
  GOES_ON = 3,
}

--- As `holder[key]`, but runs no script.
---@param holder any
---@param key any
---@return any
local function look_up(holder, key)
  for _ = 1, DEEPEST do
    if type(holder) ~= "table" or key == nil then return nil end
    local value, metatable = rawget(holder, key), getmetatable(holder)
    if value ~= nil or type(metatable) ~= "table" then return value end
    -- A script object shows its class in the place of its metatable.
    holder = rawget(metatable, "__index") or metatable
  end
end

--- For each position of a call: what it calls, its first argument and its second, as far as those are known.
---@param body function
---@param code any[]
---@param constants any[]
---@param known any[] the values of the first registers, from 1
---@return table<integer, any[]>
local function list_callees(body, code, constants, known)
  local globals, upvalues = host.variables_of(body)
  local values, callees = {}, {}
  local function value_of(register) return values[register] or known[register + 1] end
  for at = 1, #code / 4 do
    local name, a, b, c = code[4 * at - 3], code[4 * at - 2], code[4 * at - 1], code[4 * at]
    local value
    if name == "GETGLOBAL" then
      value = not DISPATCHES[constants[b + 1]] and look_up(globals, constants[b + 1])
    elseif name == "LOADK" then
      value = constants[b + 1]
    elseif name == "GETUPVAL" then
      value = upvalues[b]
    elseif name == "MOVE" then
      value = value_of(b)
    elseif name == "GETTABLE" or name == "SELF" then
      local key, holder = constants[c - FIRST_CONSTANT + 1], value_of(b)
      value = not DISPATCHES[key] and look_up(holder, key)
      if name == "SELF" then values[a + 1] = holder end
    elseif name == "CALL" or name == "TAILCALL" then
      callees[at] = { values[a], b ~= 1 and values[a + 1] or nil, b > 2 and values[a + 2] or nil }
    end
    if name and not KEEPS_A[name] then values[a] = value end
  end
  return callees
end

local follow

--- Gives what `follow` does.
---@param search WaitSearch
---@param has_acted boolean
---@param depth integer
---@param callee any
---@return boolean?
local function call(search, has_acted, depth, callee, ...)
  if callee == PCALL or callee == XPCALL then return call(search, has_acted, depth, ...) end
  local address = callee and host.address(callee)
  if search.waits[address] == "waitSignal" and type((...)) == "string" then search.later[#search.later + 1] = ... end
  if not callee or search.waits[address] or depth > DEEPEST or search.steps > MOST_STEPS then
    search.can_leave = true
    return (search.waits[address] or "CreateScriptObject") == "CreateScriptObject" or nil
  end
  if search.is_open[address] then return true end
  search.is_open[address] = true
  local own = callee == search.outermost[1] and search.outermost[2] or nil
  local outcome = follow(search, callee, { ... }, has_acted, depth + 1, own)
  search.is_open[address] = nil
  return outcome
end

--- The positions that can come after an instruction.
---@param code any[]
---@param at integer
---@return integer, integer?
local function successors(code, at)
  local name, b, c = code[4 * at - 3], code[4 * at - 1], code[4 * at]
  if name == "JMP" or name == "FORPREP" then return at + 1 + b end
  if name == "FORLOOP" then return at + 1, at + 1 + b end
  if name == "LOADBOOL" and c ~= 0 then return at + 2 end
  return at + 1, MAY_SKIP[name] and at + 2 or nil
end

--- Whether an instruction takes a `for` loop around the position `own` to its next round.
---@param code any[]
---@param at integer
---@param own integer
---@return boolean
local function counts_rounds(code, at, own)
  local name = code[4 * at - 3]
  if name ~= "FORLOOP" and name ~= "TFORLOOP" then return false end
  local jump = name == "FORLOOP" and at or at + 1
  return jump + code[4 * jump - 1] < own and own < at
end

---@param search WaitSearch
---@param body function
---@param scope 1|2 its globals or its upvalues
---@param key any
local function note_counter(search, body, scope, key)
  local function read() return rawget(select(scope, host.variables_of(body)), key) end
  if type(read()) == "number" then search.counters[#search.counters + 1] = read end
end

--- Goes all ways through a function. Gives nothing if none returns, and else whether one has done something.
---@param search WaitSearch
---@param body any
---@param known any[]
---@param has_acted boolean
---@param depth integer
---@param own integer? the position at which the task is in this function. At depth 0 it goes on from there
---@param is_innermost boolean?
---@return boolean?
function follow(search, body, known, has_acted, depth, own, is_innermost)
  local code, constants = host.instructions(body)
  if not code then return true end
  search.steps = search.steps + #code / 4
  local callees, seen, open, outcome = list_callees(body, code, constants, known), {}, {}, nil
  local function go(acted, at, other)
    if at and (seen[at] == nil or (acted and not seen[at])) then seen[at], open[#open + 1] = acted, at end
    if other then go(acted, other) end
  end
  if not own or depth > 0 then
    go(has_acted, 1)
  elseif is_innermost and code[4 * own + 1] == "TEST" and code[4 * own + 2] == code[4 * own - 2] then
    -- After a signal, the wait gives `true`.
    go(has_acted, own + 3 - code[4 * own + 4])
  else
    go(has_acted, successors(code, own))
  end
  while open[1] do
    local at = open[#open]
    local name, acted, callee = code[4 * at - 3], seen[at], callees[at]
    open[#open] = nil
    if at == own then
      search.can_work = search.can_work or acted
    elseif own and counts_rounds(code, at, own) then
      search.can_leave = true
    elseif name == "RETURN" then
      outcome = outcome or acted
    elseif callee then
      local after = call(search, acted, depth, callee[1], callee[2], callee[3])
      if after ~= nil then go(after, at + 1) end
    else
      if name == "SETGLOBAL" then note_counter(search, body, 1, constants[code[4 * at - 1] + 1]) end
      if name == "SETUPVAL" then note_counter(search, body, 2, code[4 * at - 1]) end
      go(acted or ACTS[name] or false, successors(code, at))
    end
  end
  return outcome
end

---@return table<any, string>
local function list_waits()
  local waits = {}
  for environment in next, environments.by_table do
    for name in next, set_of("waitSignal", "waitSeconds", "waitFrames", "yield", "CreateScriptObject") do
      local wait = look_up(name == "yield" and rawget(environment, "coroutine") or environment, name)
      -- A script's own function of that name is followed as any other.
      if type(wait) == "function" and not host.place_of(wait) then waits[host.address(wait)] = name end
    end
  end
  return waits
end

--- Whether one of a task's calls is in a loop.
---@param calls WaitingCall[]
---@return boolean
function after_wait.is_in_loop(calls)
  for _, it in next, calls do
    local code = host.instructions(it[1]) or {}
    for at = it[2], #code / 4 do
      local name = code[4 * at - 3]
      if (name == "JMP" or name == "FORLOOP") and at + code[4 * at - 1] < it[2] then return true end
    end
  end
  return false
end

--- Gives a function that says what a signal does to the task which is in these calls, and what else it has found.
---@return fun(calls: WaitingCall[]): integer, WaitSearch
function after_wait.judge()
  local waits, steps = list_waits(), 0
  return function(calls)
    ---@type WaitSearch
    local search = { waits = waits, outermost = calls[1], is_open = {}, steps = 0, later = {}, counters = {} }
    if steps > MOST_STEPS_IN_ALL then return after_wait.DEPENDS, search end
    local acted = false ---@type boolean?
    for at = #calls, 1, -1 do
      local it = calls[at]
      if acted ~= nil then acted = follow(search, it[1], it[3], acted, 0, it[2], at == #calls) end
    end
    steps = steps + search.steps
    if not (search.can_leave or acted ~= nil) then return after_wait.LISTENS, search end
    return search.can_work and after_wait.DEPENDS or after_wait.GOES_ON, search
  end
end

return after_wait
