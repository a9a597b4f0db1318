-- The phases of a frame. The host enters each of these once.

---@type Host, Modules
local _, modules = ...
local calls = modules.calls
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
  -- A direct call by the host, outside the engine, may have been aborted inside a handler.
  calls.recover(false)
  objects.sweep()
  -- An object that a `DelayedStart` creates has not had its own yet, so it gets no `Update` in this frame.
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

return frame
