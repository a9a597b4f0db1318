-- The phases of a frame. The host enters each of these once.

---@type Host, Modules
local host, modules = ...
local calls, registry = modules.calls, modules.registry
local hooks, events, phases, objects = modules.hooks, modules.events, modules.phases, modules.objects

local frame = {}

--- The objects whose `DelayedStart` was due when their mod had no time left, oldest first.
---@type table<integer, Record>
local postponed, first_postponed, last_postponed = {}, 1, 0

---@param record Record
function frame.postpone(record)
  postponed[last_postponed + 1] = record
  last_postponed = last_postponed + 1
end

---@return Record[]
function frame.postponed()
  local list = {}
  for at = first_postponed, last_postponed do list[#list + 1] = postponed[at] end
  return list
end

function frame.forget_postponed() postponed, first_postponed, last_postponed = {}, 1, 0 end

---@param record Record
local function delayed_start(record)
  if not phases.method_of(record, "DelayedStart") then return end
  local _, has_time = host.budgets_used(record.id)
  if has_time then return objects.notify(record, "DelayedStart") end
  frame.postpone(record)
end

local function start_postponed()
  for at = first_postponed, last_postponed do
    local record = postponed[at]
    postponed[at], first_postponed = nil, at + 1
    if record.state <= registry.LIVE then delayed_start(record) end
  end
end

--- Runs a phase on objects, then as an event, then as a hook.
---@param name string
---@param dt number
---@param newest integer?
local function run(name, dt, newest)
  if first_postponed <= last_postponed then start_postponed() end
  phases.run(name, dt, newest, delayed_start)
  events.send_time_step(name, dt)
  hooks.call(name, dt)
end

---@param dt number
function frame.update(dt)
  -- A direct call by the host, outside the engine, may have been aborted inside a handler.
  calls.reset()
  objects.sweep()
  if registry.before_frame then registry.before_frame() end
  -- An object that a `DelayedStart` creates has not had its own yet, so it gets no `Update` in this frame.
  local newest = phases.serial
  phases.each_new(delayed_start, newest)
  run("Update", dt, newest)
  phases.list_new("FixedUpdate", newest)
  phases.list_new("FixedPostUpdate", newest)
end

---@param dt number
function frame.fixed_update(dt) run("FixedUpdate", dt) end

---@param dt number
function frame.fixed_post_update(dt) run("FixedPostUpdate", dt) end

---@param dt number
function frame.post_update(dt) run("PostUpdate", dt) end

return frame
