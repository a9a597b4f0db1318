-- A restore's `Stop` is no death, so its signals must not move on the tasks that outlast the restore. Nor must those
-- of an extra, which was never in the game. Such signals are *staged*. A task that only listens still hears them, since
-- it may be counting against what `Start` does. docs/save-format.md has the rules.

---@type Host, Modules
local host, modules = ...
local objects, authors, waits, after_wait = modules.objects, modules.authors, modules.waits, modules.after_wait
local held_tasks = modules.held_tasks

local gsub, next, rawequal, select, script_record = string.gsub, next, rawequal, select, waits.script_record
local NONE = {}
--- Each trial copies the heap. Beyond this many, the tasks that are left are tried together.
local MOST_TRIALS = 32

--- What `leftovers.lua` knows and does.
---@class Stage
---@field is_on fun(): any whether the running code is a `Stop` that the restore has called, or an extra's
---@field run fun(work: function) runs a function as such code

---@class Signals
---@field stage Stage
---@field is_parting boolean whether the old objects are ending
---@field last_task integer the last from before the restore
---@field is_saved table<integer, true> by serial, as are the next three
---@field is_spared table<integer, true> the objects of the mods that are not being replaced
---@field is_old table<integer, true>
---@field successors table<integer, Record|false>
---@field is_listed table<string, true> the waits of the game that saved
---@field judge? fun(calls: WaitingCall[]): integer, WaitSearch
---@field held HeldTasks
---@field behind Waiter[] those that have missed a signal
---@field by_later table<any, Waiter[]> the same, by the signals that they may wait for next
---@field has_list boolean
---@field woken Waiter[] by the end of an object that nothing replaces
---@field listeners Waiter[]
---@field listens table<integer, true> by id

local signals = {}

---@type Kind
local RESTORE = {
  owner = function() return nil end, id = function() return 0 end, describe = function() return "a restore" end,
  switch_off = function() return false end,
}

---@param map table
---@param key any
---@param item any
local function append(map, key, item)
  map[key] = map[key] or {}
  map[key][#map[key] + 1] = item
end

--- Holds a task, if a staged signal is not to reach it.
---@param state Signals
---@param id integer
---@param missed Missed
---@param sender Record? the object whose `Stop` is running
---@param is_death boolean? whether nothing comes in its place
local function protect(state, id, missed, sender, is_death)
  local thread, name, owner = host.signal_wait(id)
  local record, subject = script_record(owner), script_record(name)
  local ending = record and not (state.is_saved[record.serial] or state.is_spared[record.serial]) and record
  if state.listens[id] or (state.is_parting and id > state.last_task) or (record and record == sender)
    or (subject and ending) then
    return
  end
  local calls = host.waiting_calls(thread)
  local waiter = { id = id, thread = thread, name = name, calls = calls, code = waits.code_of(calls) }
  local is_listed = subject or state.is_listed[waits.text_of(waiter.code, name)]
    or state.is_listed[waits.text_of("edited", name)]
  if (is_death and not is_listed) or (subject and not state.successors[subject.serial]) then
    -- What it does after a pause is part of the `Stop` too, unless the saved game was in such a pause.
    local is_over = state.is_parting and not (ending or state.is_listed[waits.pause_of(waiter.code)])
    if is_over and state.has_list then append(state, "woken", waiter) end
    return
  end
  state.judge = state.judge or after_wait.judge()
  local kind, found = state.judge(calls)
  waiter.kind, waiter.counters = kind, {}
  for _, read in next, found.counters do waiter.counters[read] = read() end
  if subject then
    waiter.successor = state.successors[subject.serial].value
  elseif waiter.kind == after_wait.LISTENS or (ending and waiter.kind == after_wait.DEPENDS) then
    state.listens[id], state.listeners[#state.listeners + 1] = true, not ending and waiter or nil
    return
  end
  held_tasks.hold(state.held, waiter, missed)
  if not is_listed then append(missed, "unlisted", waiter) end
  if ending then return append(missed.by_owner, ending.serial, waiter) end
  append(state, "behind", waiter)
  for _, later in next, found.later do append(state.by_later, later, waiter) end
end

---@param state Signals
---@param sender Record?
---@param name any
local function stage(state, sender, name, ...)
  local missed = held_tasks.missed(state.held, name)
  local is_death = sender and state.is_old[sender.serial] and not state.successors[sender.serial]
  if is_death then held_tasks.release_all(state.held, missed.unlisted) end
  held_tasks.release_all(state.held, sender and missed.by_owner[sender.serial] or NONE)
  for _, id in next, host.tasks_waiting_for(name) do protect(state, id, missed, sender, is_death) end
  missed[#missed + 1] = missed.held[1] and { count = select("#", ...), ... }
  if is_death then missed.last_death = #missed end
end

--- Comes before each signal. What it works out is charged to no script.
---@param state Signals
---@param name any
local function gate(state, name, ...)
  if state.stage.is_on() then return host.aside(stage, state, authors.stopping(), name, ...) end
  -- A task that follows an object's life has to hear of its end, to be waiting for its beginning.
  local followers = state.by_later[name]
  if followers then
    state.by_later[name] = nil
    state.stage.run(function()
      for _, waiter in next, followers do held_tasks.catch_up(state.held, waiter) end
    end)
  end
  if next(state.held.by_id) then held_tasks.release_all(state.held, held_tasks.missed(state.held, name).held) end
end

---@param matcher Matcher
---@param added Record[]
---@param owner integer? if only this mod's objects are replaced
---@param listed string[]? a save of version 1 does not say
---@param with Stage
---@return Signals
function signals.begin(matcher, added, owner, listed, with)
  local state, old = {
    stage = with, is_parting = true, last_task = host.last_task(), is_saved = matcher.is_saved, is_spared = {},
    is_old = {}, successors = {}, is_listed = {}, held = held_tasks.new(), behind = {}, by_later = {},
    listeners = {}, listens = {}, woken = {}, has_list = listed ~= nil,
  }, {}
  host.aside(function()
    if not host.tasks_waiting_for()[1] then return end
    local present, watches = waits.survey()
    for _, text in next, listed or NONE do
      -- A wait of a task that this game lacks may be that of one whose code has been edited.
      state.is_listed[text], state.is_listed[present[text] and text or gsub(text, "^%d+", "edited")] = true, true
    end
    for _, record in next, objects.list(nil) do
      if (owner or record.id) ~= record.id then
        state.is_spared[record.serial] = true
      elseif not state.is_saved[record.serial] then
        state.is_old[record.serial], old[#old + 1] = true, record
      end
    end
    state.successors = modules.successors.pair(old, added, listed or NONE, listed and watches or NONE)
  end)
  host.set_signal_gate(function(...) gate(state, ...) end)
  return state
end

--- Sorts the tasks that are behind: those that the restore has started again, and by their code those that may be able
--- to catch up.
---@param state Signals
---@param replaced Waiter[]
---@param groups Waiter[][]
local function sort_behind(state, replaced, groups)
  local is_started, by_code, rest = {}, {}, {}
  for _, id in next, not state.is_parting and host.tasks_waiting_for() or NONE do
    local thread, name = host.signal_wait(id)
    name = rawequal(name, state.held) and state.held.by_id[id].name or name
    if id > state.last_task then is_started[waits.text_of(waits.code_of(host.waiting_calls(thread)), name)] = true end
  end
  for _, waiter in next, state.behind do
    local is_replaced = waiter.id <= state.last_task and is_started[waits.text_of(waiter.code, waiter.name)]
    local has_cause = (waiter.missed.last_death or 0) >= waiter.first
    for read, before in next, waiter.counters do
      has_cause, waiter.counters[read] = has_cause or (not state.is_parting and read() ~= before), read()
    end
    waiter.may_pause = has_cause and after_wait.is_in_loop(waiter.calls)
    local is_tried = not (is_replaced or waiter.successor or waiter.is_tried_out)
      and (waiter.kind == after_wait.DEPENDS or waiter.may_pause)
    if is_tried then
      local key = (by_code[waiter.code] or #groups < MOST_TRIALS) and waiter.code or "the rest"
      append(by_code, key, waiter)
      groups[#groups + 1] = not by_code[key][2] and by_code[key] or nil
    end
    -- What does not work before the new objects have started may work after that.
    waiter.is_tried_out = waiter.is_tried_out or (is_tried and not state.is_parting)
    local list = is_replaced and replaced or rest
    list[#list + 1] = waiter
  end
  state.behind = rest
end

--- Gives whether these tasks have heard what they have missed, and have not gone on. One that has missed a real end
--- may pause on the way. Neither may create an object, unless that is the only way for it to hear at all.
---@param state Signals
---@param group Waiter[]
---@return boolean
local function try(state, group)
  for _, waiter in next, group do
    local newest = modules.phases.serial
    local hear = waiter.may_pause and held_tasks.run_through or held_tasks.catch_up
    if not hear(state.held, waiter) then return false end
    local may_create = not state.is_parting and waiter.kind == after_wait.DEPENDS and held_tasks.is_in_place(waiter)
    if modules.phases.serial ~= newest and (waiter.has_paused or not may_create) then return false end
  end
  return true
end

--- What is to be done now for the tasks that have missed signals, if anything.
---@param state Signals
---@return function?
function signals.due(state)
  local replaced, groups, woken = {}, {}, state.woken
  state.woken = {}
  if state.behind[1] then host.aside(sort_behind, state, replaced, groups) end
  return (replaced[1] or groups[1] or woken[1]) and function()
    for _, waiter in next, woken do held_tasks.hurry(waiter) end
    for _, waiter in next, replaced do
      if not held_tasks.catch_up(state.held, waiter) then host.cancel_tasks_between(waiter.id - 1, waiter.id) end
    end
    for _, group in next, groups do
      local is_behind = false
      for _, waiter in next, group do is_behind = is_behind or waiter.first <= (waiter.last or #waiter.missed) end
      if is_behind then host.attempt(function() return try(state, group) end) end
    end
  end or nil
end

--- Lets all tasks go. One that waited for an old object now waits for the one that has come in its place.
---@param state Signals
function signals.finish(state)
  host.set_signal_gate(nil)
  for _, waiter in next, state.held.by_id do held_tasks.release(state.held, waiter, waiter.successor) end
  for _, waiter in next, state.listeners do
    local task = not held_tasks.is_in_place(waiter) and host.describe_task(waiter.id)
    if task then
      modules.calls.report("a signal from Stop has moved a task on, though nothing has died: " .. task
        .. ". Signal before Destroy, and not in Stop", RESTORE)
    end
  end
end

return signals
