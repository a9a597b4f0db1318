-- Keeps signals from the tasks that wait for them, and gives them later. A task that is *held* waits for a name that
-- no script has, so a signal costs nothing for it.

---@type Host
local host = ...

local next, rawequal, type, unpack = next, rawequal, type, unpack

--- The signals of one name that have been kept from some task.
---@class Missed
---@field name any
---@field held Waiter[]
---@field last_death integer? the last that an object with no successor has raised
---@field unlisted Waiter[] those of them whose wait the save does not list
---@field by_owner table<integer, Waiter[]> those of an object that is to end, by its serial
---@field [integer] { count: integer, [integer]: any } the values of each

--- A task in one wait.
---@class Waiter
---@field id integer
---@field thread thread
---@field name any
---@field calls WaitingCall[]
---@field code integer
---@field kind integer from `after_wait`
---@field counters table<fun(): any, any> what its variables had when the old objects had ended
---@field is_tried_out boolean?
---@field successor table? if it waits for an old object, the one that comes in its place
---@field may_pause boolean? whether it is in a loop, and has missed a real end or counts against `Start`
---@field has_paused boolean?
---@field missed Missed
---@field first integer with the next, which of those it has missed
---@field last integer? nothing while it is held

---@class HeldTasks
---@field plain table<any, Missed> by name
---@field others table<any, Missed> by the name's address
---@field by_id table<integer, Waiter>

local held_tasks = {}

--- It is also the name that they wait for.
---@return HeldTasks
function held_tasks.new() return { plain = {}, others = {}, by_id = {} } end

---@param state HeldTasks
---@param name any
---@return Missed
function held_tasks.missed(state, name)
  local kind, all, key = type(name), state.plain, name
  if kind ~= "string" and kind ~= "number" and kind ~= "boolean" then all, key = state.others, host.address(name) end
  all[key] = all[key] or { name = name, held = {}, unlisted = {}, by_owner = {} }
  return all[key]
end

--- From the next signal of `missed` on.
---@param state HeldTasks
---@param waiter Waiter
---@param missed Missed
function held_tasks.hold(state, waiter, missed)
  waiter.missed, waiter.first, missed.held[#missed.held + 1] = missed, #missed + 1, waiter
  state.by_id[waiter.id] = waiter
  host.move_wait(waiter.id, waiter.name, state)
end

---@param state HeldTasks
---@param waiter Waiter?
---@param name any what it is to wait for, if not its own signal
function held_tasks.release(state, waiter, name)
  if not waiter or waiter.last then return end
  waiter.last, state.by_id[waiter.id] = #waiter.missed, nil
  host.move_wait(waiter.id, state, name or waiter.name)
end

--- Also empties the list.
---@param state HeldTasks
---@param list Waiter[]
function held_tasks.release_all(state, list)
  for at = #list, 1, -1 do
    held_tasks.release(state, list[at])
    list[at] = nil
  end
end

--- Whether a task is waiting for a signal in the same calls as it was.
---@param waiter Waiter
---@return boolean
function held_tasks.is_in_place(waiter)
  local thread = host.signal_wait(waiter.id)
  local calls = thread and host.waiting_calls(thread)
  if not calls or #calls ~= #waiter.calls then return false end
  for at, it in next, calls do
    local former = waiter.calls[at]
    if it[2] ~= former[2] or host.hashes_of(it[1]) ~= host.hashes_of(former[1]) then return false end
  end
  return true
end

--- Ends a task's waits for times and frames at once, until it waits for a signal, ends, or goes round a loop.
---@param waiter Waiter
function held_tasks.hurry(waiter)
  local has_been = {}
  while not host.signal_wait(waiter.id) do
    local place = ""
    for _, it in next, host.waiting_calls(waiter.thread) do place = place .. host.hashes_of(it[1]) .. -it[2] .. " " end
    if has_been[place] then return end
    has_been[place], waiter.has_paused = true, true
    host.hurry_task(waiter.id)
  end
end

--- Gives a task the signals that it has missed, unless it has gone on since, for as long as it is ready for the next.
---@param state HeldTasks
---@param waiter Waiter
---@param is_ready fun(waiter: Waiter): boolean asked after each signal
---@return boolean whether it was ready after all of them
local function give_missed(state, waiter, is_ready)
  if not held_tasks.is_in_place(waiter) then return true end
  held_tasks.release(state, state.by_id[waiter.id])
  for at = waiter.first, waiter.last or 0 do
    host.signal_task(waiter.id, waiter.name, unpack(waiter.missed[at], 1, waiter.missed[at].count))
    if not is_ready(waiter) then return false end
  end
  waiter.first = (waiter.last or 0) + 1
  return true
end

--- Gives a task all the signals that it has missed, with no pauses, for as long as it comes to wait for more.
---@param state HeldTasks
---@param waiter Waiter
---@return boolean whether it does so in the end
function held_tasks.run_through(state, waiter)
  return give_missed(state, waiter, function()
    held_tasks.hurry(waiter)
    local _, name = host.signal_wait(waiter.id)
    return rawequal(name, waiter.name)
  end)
end

--- Gives a task the signals that it has missed, until they move it on.
---@param state HeldTasks
---@param waiter Waiter
---@return boolean whether these have left it where it was
function held_tasks.catch_up(state, waiter) return give_missed(state, waiter, held_tasks.is_in_place) end

return held_tasks
