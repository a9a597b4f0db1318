-- A restore's `Stop` is no death, so its signals must not move on the tasks that outlast the restore. Nor must those
-- of an extra, which was never in the game. Such signals are *staged*. A task that only listens still hears them, since
-- it may be counting against what `Start` does. docs/save-format.md has the rules.

---@type Host, Modules
local host, modules = ...
local objects, authors, waits, after_wait = modules.objects, modules.authors, modules.waits, modules.after_wait

local next, rawequal, select, unpack = next, rawequal, select, unpack
local address, script_record = host.address, waits.script_record
local LISTENS, DEPENDS = after_wait.LISTENS, after_wait.DEPENDS

--- A task in one wait.
---@class Waiter
---@field id integer
---@field name any
---@field calls WaitingCall[]
---@field code integer
---@field kind integer from `after_wait`
---@field missed { count: integer, [integer]: any }[] the values of the signals that it has not heard

---@class Signals
---@field is_staging fun(): boolean whether the running code is a `Stop` that the restore has called, or an extra's
---@field is_parting boolean whether the old objects are ending
---@field last_task integer the last from before the restore
---@field is_saved table<integer, true> by serial, as are the next three
---@field is_spared table<integer, true> the objects of the mods that are not being replaced
---@field is_old table<integer, true>
---@field successors table<integer, Record> the saved object that comes in the place of an old one
---@field is_listed table<string, true> the waits of the game that saved
---@field judge? fun(calls: WaitingCall[]): integer
---@field waiters table<integer, Waiter> by id
---@field held Waiter[] those that have missed a signal
---@field replaced table<any, Record> by the address of each old object that has been the name of a signal

local signals = {}

---@type Kind
local RESTORE = {
  owner = function() return nil end, id = function() return 0 end, describe = function() return "a restore" end,
  switch_off = function() return false end,
}

--- Whether a task is waiting for a signal in the same calls as it was.
---@param waiter Waiter
---@return boolean
local function is_in_place(waiter)
  local thread = host.signal_wait(waiter.id)
  local calls = thread and host.waiting_calls(thread)
  if not calls or #calls ~= #waiter.calls then return false end
  for at, it in next, calls do
    local former = waiter.calls[at]
    if it[2] ~= former[2] or host.hashes_of(it[1]) ~= host.hashes_of(former[1]) then return false end
  end
  return true
end

---@param state Signals
---@param id integer
---@param thread thread
---@param name any
---@return Waiter
local function waiter_of(state, id, thread, name)
  local waiter = state.waiters[id]
  if waiter and rawequal(waiter.name, name) then return waiter end
  local calls = host.waiting_calls(thread)
  state.judge = state.judge or after_wait.judge()
  waiter = { id = id, name = name, calls = calls, code = waits.code_of(calls), kind = state.judge(calls), missed = {} }
  state.waiters[id] = waiter
  return waiter
end

--- The task, if a staged signal is not to move it on, and whether it is to miss the signal.
---@param state Signals
---@param id integer
---@param sender Record? the object whose `Stop` is running
---@return Waiter?, boolean?
local function protect(state, id, sender)
  local thread, name, owner = host.signal_wait(id)
  local record, subject = script_record(owner), script_record(name)
  if not thread or (state.is_parting and id > state.last_task) or (record and record == sender) then return nil end
  local is_ending = record and not (state.is_saved[record.serial] or state.is_spared[record.serial])
  if subject and (is_ending or not state.successors[subject.serial]) then return nil end
  local waiter = waiter_of(state, id, thread, name)
  if subject then
    state.replaced[address(name)] = subject
    return waiter, true
  end
  local is_death = sender and state.is_old[sender.serial] and not state.successors[sender.serial]
  if is_death and not state.is_listed[waits.text_of(waiter.code, name)] then return nil end
  if is_ending and waiter.kind ~= after_wait.GOES_ON then return nil end
  return waiter, waiter.kind ~= LISTENS
end

---@param state Signals
---@param name any
---@return boolean whether it has seen to the signal
local function gate(state, name, ...)
  if not state.is_staging() then return false end
  local sender, values = authors.stopping(), { count = select("#", ...), ... }
  for _, id in next, host.tasks_waiting_for(name) do
    local waiter, misses = protect(state, id, sender)
    if waiter and misses then
      if not waiter.missed[1] then state.held[#state.held + 1] = waiter end
      waiter.missed[#waiter.missed + 1] = values
    else
      host.signal_task(id, name, ...)
      if not (waiter and is_in_place(waiter)) then state.waiters[id] = nil end
      local task = waiter and not state.waiters[id] and host.describe_task(id)
      if task then
        modules.calls.report("a signal from Stop has moved a task on, though nothing has died: " .. task
          .. ". Signal before Destroy, and not in Stop", RESTORE)
      end
    end
  end
  return true
end

--- Pairs the old objects with the saved ones of their class and owner, oldest first.
---@param state Signals
---@param added Record[]
---@param owner integer?
local function pair(state, added, owner)
  local queues = {}
  for at = #added, 1, -1 do
    local key = address(added[at].class) .. " " .. added[at].id
    queues[key] = queues[key] or {}
    queues[key][#queues[key] + 1] = added[at]
  end
  for _, record in next, objects.list(nil) do
    if (owner or record.id) ~= record.id then
      state.is_spared[record.serial] = true
    elseif not state.is_saved[record.serial] then
      local queue = queues[address(record.class) .. " " .. record.id] or {}
      state.is_old[record.serial], state.successors[record.serial] = true, queue[#queue]
      queue[#queue] = nil
    end
  end
end

---@param matcher Matcher
---@param added Record[]
---@param owner integer? if only this mod's objects are replaced
---@param listed string[]
---@param is_staging fun(): boolean
---@return Signals
function signals.begin(matcher, added, owner, listed, is_staging)
  local state = {
    is_staging = is_staging, is_parting = true, last_task = host.last_task(), is_saved = matcher.is_saved,
    is_spared = {}, is_old = {}, successors = {}, is_listed = {}, waiters = {}, held = {}, replaced = {},
  }
  for _, text in next, listed do state.is_listed[text] = true end
  if host.tasks_waiting_for()[1] then pair(state, added, owner) end
  host.set_signal_gate(function(...) return gate(state, ...) end)
  return state
end

--- Gives a task the signals that it has missed, for as long as it waits for them.
---@param state Signals
---@param waiter Waiter
---@return boolean whether it is where it was
local function catch_up(state, waiter)
  local missed = waiter.missed
  state.waiters[waiter.id] = nil
  for at = 1, #missed do
    host.signal_task(waiter.id, waiter.name, unpack(missed[at], 1, missed[at].count))
    if not is_in_place(waiter) then return false end
  end
  return true
end

--- What is to be done for the tasks that have missed signals, now that the new objects have started, if anything.
---@param state Signals
---@return function?
function signals.due(state)
  if not state.held[1] then return nil end
  local is_started, replaced, groups, by_code, rest = {}, {}, {}, {}, {}
  for _, id in next, host.tasks_waiting_for() do
    local thread, name = host.signal_wait(id)
    if id > state.last_task then is_started[waits.text_of(waits.code_of(host.waiting_calls(thread)), name)] = true end
  end
  for _, waiter in next, state.held do
    local list = rest
    if waiter.id <= state.last_task and is_started[waits.text_of(waiter.code, waiter.name)] then
      list = replaced
    elseif waiter.kind == DEPENDS and not state.replaced[address(waiter.name)] then
      list = by_code[waiter.code] or {}
      by_code[waiter.code], groups[#groups + 1] = list, not list[1] and list or nil
    end
    if host.signal_wait(waiter.id) then list[#list + 1] = waiter end
  end
  state.held = rest
  return (replaced[1] or groups[1]) and function()
    for _, waiter in next, replaced do
      if not catch_up(state, waiter) then host.cancel_tasks_between(waiter.id - 1, waiter.id) end
    end
    for _, group in next, groups do
      for _, waiter in next, group do state.waiters[waiter.id] = nil end
      host.attempt(function()
        for _, waiter in next, group do
          if not catch_up(state, waiter) then return false end
        end
        return true
      end)
    end
  end or nil
end

--- A task that waits for an old object now waits for the one that has come in its place.
---@param state Signals
function signals.finish(state)
  host.set_signal_gate(nil)
  for _, waiter in next, state.held do
    local old = state.replaced[address(waiter.name)]
    if old then host.move_wait(waiter.id, old.value, state.successors[old.serial].value) end
  end
end

return signals
