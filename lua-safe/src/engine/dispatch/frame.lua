-- The phases of a frame. The host enters each of these once.

---@type Host, Modules
local host, modules = ...
local calls, bindings = modules.calls, modules.bindings
local hooks, events, phases, objects = modules.hooks, modules.events, modules.phases, modules.objects

local frame = {}

---@param record Record
local function delayed_start(record) objects.notify(record, "DelayedStart") end

--- Runs a phase on objects, then as an event, then as a hook.
---@param name string
---@param dt number
---@param newest integer?
local function run(name, dt, newest)
  phases.run(name, dt, newest)
  events.send_time_step(name, dt)
  hooks.call(name, dt)
end

---@param dt number
function frame.update(dt)
  -- A call that the host made by itself may have been cut short inside a handler.
  calls.recover(false)
  objects.sweep()
  -- What a `DelayedStart` creates has had none, so it gets no `Update` yet either.
  local newest = phases.serial
  phases.each_new(delayed_start, newest)
  run("Update", dt, newest)
end

---@param dt number
function frame.fixed_update(dt) run("FixedUpdate", dt) end

---@param dt number
function frame.fixed_post_update(dt) run("FixedPostUpdate", dt) end

---@param dt number
function frame.post_update(dt) run("PostUpdate", dt) end

--- After the host's call was cut short. Describes the handler that ran away, if one did.
---@param is_overrun boolean
---@param was_in_task boolean
---@param runaway thread?
---@return string?, any, any, integer?, table?, boolean?
function frame.recover(is_overrun, was_in_task, runaway)
  local word, name, owner, serial, environment, is_off = calls.recover(is_overrun, was_in_task, runaway)
  phases.recover()
  return word, name, owner, serial, environment, is_off
end

--- The script object that a new task belongs to, and its name.
---@param is_in_task boolean
---@return table?, string?
function frame.owner(is_in_task)
  local record = phases.count > 0 and host.calling_object(bindings.records.items) or calls.owner(is_in_task)
  if not record or record.state == bindings.GONE then return nil end
  return record.value, record.class and record.name .. " #" .. record.serial or nil
end

return frame
