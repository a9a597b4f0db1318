-- Calls handlers, and tracks which one is running, so that an error or a time limit names the right one. A
-- handler has *run away* if it has used up the time limit, as an endless loop does.

---@type Host
local host = ...

local error, pcall, rawget, type = error, pcall, rawget, type
local running, gmatch = coroutine.running, string.gmatch
local budget_used, report = host.budget_used, host.report

--- The Rust functions that these modules can call: see `Dispatcher::add_host_function`.
---@alias Host table<string, function>

--- The handlers that one thread is in, outermost first. Each takes three slots: its kind, its
--- subject, and how much of the budget was used when it began.
---@class Stack
---@field top integer
---@field [integer] any

--- The functions that describe one kind of handler: hooks, events, or a method of script objects. A *subject*
--- identifies one handler of the kind, such as a hook's entry.
---@class Kind
---@field owner fun(subject: any): Record?
---@field describe fun(subject: any): string, any, any, integer? the kind, the name, and the owner's name and serial
---@field switch_off fun(subject: any, share: number): boolean
---@field mod (fun(subject: any): Mod?)? needed only if it is not the owner's mod
---@field is_once boolean? whether it runs once, as `Start` does, and so is never switched off

--- A handler that used less than this share of the budget is not blamed when the budget runs out.
local RUNAWAY_SHARE = 0.1

---@type Stack
local main = { top = 0 }
---@type table<thread, Stack>
local stacks = setmetatable({}, { __mode = "k" })

---@type table<any, true>
local warned = setmetatable({}, { __mode = "k" })

---@class Calls
---@field on_abort fun() set by `objects/phases.lua`, which has state of its own to reset after an aborted call
local calls = { main = main, protected = host.protected }

--- A handler may wait, so each thread has a stack of its own.
---@return Stack
function calls.stack()
  local thread = running()
  if not thread then return main end
  local stack = stacks[thread]
  if not stack then
    stack = { top = 0 }
    stacks[thread] = stack
  end
  return stack
end

--- The object that owns the running handler. Inside a task it is `nil`, unless the task has called a handler.
---@param is_in_task boolean
---@return Record?
function calls.owner(is_in_task)
  local thread = running()
  local stack = thread and stacks[thread]
  if not (stack and stack.top > 0) then
    if is_in_task then return nil end
    stack = main
  end
  local top = stack.top
  return top > 0 and stack[top - 2].owner(stack[top - 1]) or nil
end

--- Returns the values from which `errors.rs` builds a `FailedHandler`.
---@param kind Kind
---@param subject any
---@return string, any, any, integer?, table?, boolean
local function describe(kind, subject)
  local word, name, owner, serial = kind.describe(subject)
  local record = kind.owner(subject)
  local mod = kind.mod and kind.mod(subject) or record and record.mod
  return word, name, owner, serial, mod and mod.environment, not kind.is_once
end

---@param value any what was thrown
---@param kind Kind
---@param subject any
function calls.report(value, kind, subject)
  report(value, describe(kind, subject))
end

--- Runs one handler, and gives `true` or else `false` and what it threw.
---@param kind Kind
---@param subject any
---@param handler function
---@return boolean, any
function calls.run(kind, subject, handler, ...)
  local stack = calls.stack()
  local top = stack.top
  stack[top + 1], stack[top + 2], stack[top + 3] = kind, subject, budget_used()
  stack.top = top + 3
  local ok, value = calls.protected(handler, ...)
  stack.top, stack[top + 2] = top, false
  return ok, value
end

--- Empties a stack of handlers. If the time limit was hit, switches off the innermost handler that used at
--- least `RUNAWAY_SHARE` of the budget, and returns it.
---@param stack Stack
---@param is_overrun boolean
---@param has_second_chance boolean?
---@return Kind?, any
local function unwind(stack, is_overrun, has_second_chance)
  local kind, subject
  for at = stack.top, 3, -3 do
    local share = is_overrun and stack[at - 1] and 1 - stack[at]
    if share and share >= RUNAWAY_SHARE then
      if has_second_chance and not warned[stack[at - 1]] then
        warned[stack[at - 1]] = true
      elseif stack[at - 2].switch_off(stack[at - 1], share) then
        kind, subject = stack[at - 2], stack[at - 1]
      end
      is_overrun = false
    end
    stack.top, stack[at - 1] = at - 3, false
  end
  return kind, subject
end

--- After the host's call was aborted: clears the stacks of handlers, and describes the handler that ran away.
--- If it was a task that ran away, that task has been ended already, so the handler that started it is not
--- switched off the first time.
---@param is_overrun boolean
---@param was_in_task boolean?
---@param runaway thread? that of a task which was stopped, and had used most of the time
---@return string?, any, any, integer?, table?, boolean?
function calls.recover(is_overrun, was_in_task, runaway)
  local kind, subject
  local stack = runaway and stacks[runaway]
  -- An outer handler may have begun in an earlier frame, so its share of the budget means nothing now. Only
  -- the innermost handler can be blamed.
  if stack then kind, subject = unwind(stack, stack.top > 0 and 1 - stack[stack.top] >= RUNAWAY_SHARE) end
  local outer_kind, outer_subject = unwind(main, is_overrun and not kind, was_in_task)
  if outer_kind then kind, subject = outer_kind, outer_subject end
  if kind then return describe(kind, subject) end
end

--- Does what `recover` does, and then lets the other modules reset their state. The dispatcher calls it.
---@param is_overrun boolean
---@param was_in_task boolean
---@param runaway thread?
---@return string?, any, any, integer?, table?, boolean?
function calls.recover_from_abort(is_overrun, was_in_task, runaway)
  local word, name, owner, serial, environment, is_off = calls.recover(is_overrun, was_in_task, runaway)
  calls.on_abort()
  return word, name, owner, serial, environment, is_off
end

--- Raises an error with the position of the nearest script. The engine's modules have no line numbers.
---@param message string
function calls.raise(message)
  for level = 3, 12 do
    local _, position = pcall(error, "", level)
    if position ~= "" then error(position .. message, 0) end
  end
  error(message, 0)
end

---@param number integer
---@param name string
---@param expected string
---@param value any
function calls.bad_argument(number, name, expected, value)
  local got = type(value) == "number" and value ~= value and "NaN" or type(value)
  calls.raise("bad argument #" .. number .. " to '" .. name .. "' (expected " .. expected .. ", got " .. got .. ")")
end

--- The value of `Name`, `a.b` or `Class:Fn` in an environment.
---@param environment table
---@param name string
---@return any
function calls.look_up(environment, name)
  local value = rawget(environment, name)
  if value ~= nil or name == "" then return value end
  value = environment
  for part in gmatch(name .. ".", "([^.:]*)[.:]") do
    if type(value) ~= "table" and type(value) ~= "userdata" then return nil end
    value = value[part]
  end
  return value
end

--- Whether `look_up` finds something. A strict environment raises for a name that it lacks.
---@param environment table
---@param name string
---@return boolean
function calls.is_defined(environment, name)
  local ok, value = pcall(calls.look_up, environment, name)
  return ok and value ~= nil
end

return calls
