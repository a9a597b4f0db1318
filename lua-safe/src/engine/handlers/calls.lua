-- Calls handlers, and tracks which one is running, so that an error or a time limit names the right one. A
-- handler has *run away* if it has used up the time limit, as an endless loop does.

---@type Host, Modules
local host, modules = ...

local error, pcall, rawset, setmetatable, type = error, pcall, rawset, setmetatable, type
local running = host.running
local budgets_used, protected, report = host.budgets_used, host.protected, host.report

--- The Rust functions that these modules can call: see `Dispatcher::add_host_function`.
---@alias Host table<string, function>

--- The handlers that one thread is in, outermost first. Each takes three slots: its kind, its
--- subject, and how much of the budget was used when it began.
---@class Stack
---@field top integer
---@field jobs table<integer, Job>? by their levels: see `jobs.lua`
---@field level integer? that of the innermost job
---@field [integer] any

--- The functions that describe one kind of handler: hooks, events, or a method of script objects. A *subject*
--- identifies one handler of the kind, such as a hook's entry.
---@class Kind
---@field owner fun(subject: any): Record? the object whose tasks it starts
---@field describe fun(subject: any): string, any, any, integer? the kind, the name, and the owner's name and serial
---@field switch_off fun(subject: any, share: number): boolean
---@field id fun(subject: any): integer the id of the mod that it belongs to
---@field method string? its name, if it is a method that is called outside the phases
---@field is_once boolean? whether it runs once, as `Start` does, and so is never switched off

--- A handler that used less than this share of the budget is not blamed when the budget runs out.
local RUNAWAY_SHARE = 0.1

---@type Stack
local main = { top = 0 }
-- The interpreter calls handlers by itself only while their slots are in the array part.
for slot = 1, 3 * 8 do main[slot] = false end
---@type table<thread, Stack>
local stacks = setmetatable({}, { __mode = "k" })

---@type table<any, true>
local warned = setmetatable({}, { __mode = "k" })

---@class Calls
---@field on_abort fun() set by `objects/phases.lua`, which has state of its own to reset after an aborted call
local calls = { main = main, protected = protected, switch_offs = 0, stacks = stacks, warned = warned }

--- For the id of a mod, the functions that have run away as its handlers, each with the value that
--- `calls.switch_offs` got then. They do not run as any of its handlers that are older than that.
---@type table<integer, table<function, integer>>
local switched_off = {}
calls.switched_off = switched_off

---@param id integer
---@param handler function
local function note_runaway(id, handler)
  local off = switched_off[id] or setmetatable({}, { __mode = "k" })
  calls.switch_offs = calls.switch_offs + 1
  switched_off[id], off[handler] = off, calls.switch_offs
end
calls.note_runaway = note_runaway

--- Switches a function off for all of a mod's handlers that share it. Returns `false` if there is no memory.
---@param id integer
---@param handler function
---@return boolean
function calls.switch_off(id, handler) return (pcall(note_runaway, id, handler)) end

--- Switches off a hook or a subscription, and those that share its function.
---@param id integer
---@param entry Entry
---@return boolean
function calls.switch_off_entry(id, entry)
  local handler = entry.handler
  entry.handler = false
  if handler then calls.switch_off(id, handler) end
  return true
end

--- Whether an entry's function has run away since it was set. If so, the entry loses it.
---@param off table<function, integer>
---@param entry Entry
---@return boolean
function calls.drop_if_off(off, entry)
  if (off[entry.handler] or 0) <= (entry.since or 0) then return false end
  entry.handler = false
  return true
end

--- A handler may wait, so each thread has a stack of its own.
---@return Stack
function calls.stack()
  local thread = running()
  if not thread then return main end
  local stack = stacks[thread]
  if not stack then
    stack = { false, false, false, top = 0 }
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
---@param is_off boolean
---@return string, any, any, integer?, integer, boolean
local function describe(kind, subject, is_off)
  local word, name, owner, serial = kind.describe(subject)
  return word, name, owner, serial, kind.id(subject), is_off and not kind.is_once
end

--- Reports a handler's failure. If it has run away with its mod's own budget, it is switched off.
--- There may be no memory for more frames than the handler had, so `describe` should call nothing.
---@param value any what was thrown
---@param kind Kind
---@param subject any
---@param own_used number? the second result of `budgets_used` before it ran
function calls.report(value, kind, subject, own_used)
  local id = kind.id(subject)
  local share = host.overrun() == id and own_used and host.own_budgets_used(id) - own_used or 0
  -- Described first, since a method that is switched off leaves its phase.
  local word, name, owner, serial = kind.describe(subject)
  local is_off = share >= RUNAWAY_SHARE and kind.switch_off(subject, share) and not kind.is_once
  report(value, word, name, owner, serial, id, is_off)
end

--- Runs one handler for its mod. Gives `true` and its first result, or `false` and what it threw; and then the
--- reading that `calls.report` needs.
---@param kind Kind
---@param subject any
---@param handler function
---@return boolean, any, number?
function calls.run(kind, subject, handler, ...)
  local stack, id = running() and calls.stack() or main, kind.id(subject)
  local top, used, own_used = stack.top, budgets_used(id)
  stack[top + 1], stack[top + 2], stack[top + 3] = kind, subject, used
  stack.top = top + 3
  local ok, value = protected(id, handler, ...)
  stack.top, stack[top + 2] = top, false
  return ok, value, own_used
end

--- Has the interpreter do what `fallback` does, which is to call a ring of handlers: see the core's `handler_rings.c`.
--- It starts `rest` as if that had called `protected`, and leaves it at once if no handler needs more.
---@param what string
---@param kind Kind
---@param fallback function
---@param rest fun(entry: Entry, newest: integer, top: integer, ...: any) starts with `local ok, value = protected()`
---@param contents table? the key under which the metatable of a set of hooks has its contents, or what
--- `SendEvent` needs: the bucket of its rings, a map and a hash
---@return function
function calls.accelerate(what, kind, fallback, rest, contents)
  return host.accelerate(what, fallback, rest, protected, main, kind, modules.lists, switched_off, contents or {})
end

--- Empties a stack of handlers. If the time limit was hit, finds the innermost handler that used at least
--- `RUNAWAY_SHARE` of the budget, and switches it off. Returns the handler to name, and whether it is off.
---
--- A handler that only led to the runaway, be that a task or another mod's function, is spared the first time:
--- the task has been ended, and the host may end the mod.
---@param stack Stack
---@param is_overrun boolean
---@param culprit integer? the id of the mod whose code was spinning
---@param was_in_task boolean?
---@return Kind?, any, boolean?
local function unwind(stack, is_overrun, culprit, was_in_task)
  local found_kind, found, is_off
  for at = stack.top, 3, -3 do
    local kind, subject = stack[at - 2], stack[at - 1]
    local share = is_overrun and subject and 1 - stack[at]
    if share and share >= RUNAWAY_SHARE then
      local is_innocent = was_in_task or (culprit and culprit ~= kind.id(subject))
      if is_innocent and not warned[subject] then
        host.make_private(subject)
        pcall(rawset, warned, subject, true)
        if not was_in_task then found_kind, found, is_off = kind, subject, false end
      elseif kind.switch_off(subject, share) then
        found_kind, found, is_off = kind, subject, true
      end
      is_overrun = false
    end
    stack.top, stack[at - 1] = at - 3, false
  end
  if stack.jobs then stack.jobs, stack.level = nil, nil end
  return found_kind, found, is_off
end

--- Forgets the handlers that a call outside the engine was aborted in.
function calls.reset() unwind(main, false) end

--- After the host's call was aborted: clears the stacks of handlers, lets the other modules reset their state,
--- and describes the handler that ran away. The dispatcher calls it.
---@param is_overrun boolean
---@param was_in_task boolean
---@param culprit integer?
---@param runaway thread? that of a task which was stopped, and had used most of the time
---@return string?, any, any, integer?, integer?, boolean?
function calls.recover_from_abort(is_overrun, was_in_task, culprit, runaway)
  local kind, subject, is_off
  local stack = runaway and stacks[runaway]
  -- An outer handler may have begun in an earlier frame, so its share of the budget means nothing now. Only
  -- the innermost handler can be blamed.
  if stack then
    kind, subject, is_off = unwind(stack, stack.top > 0 and 1 - stack[stack.top] >= RUNAWAY_SHARE, culprit)
  end
  local outer_kind, outer_subject, is_outer_off = unwind(main, is_overrun and not kind, culprit, was_in_task)
  if outer_kind then kind, subject, is_off = outer_kind, outer_subject, is_outer_off end
  local word, name, owner, serial, id
  if kind then word, name, owner, serial, id, is_off = describe(kind, subject, is_off or false) end
  calls.on_abort()
  return word, name, owner, serial, id, is_off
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

return calls
