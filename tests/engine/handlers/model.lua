-- Plays the actions of model.rs on the engine. Each handler logs itself, and plays a program.
local programs, runs_left = ...
local log, objects, sets, play = {}, {}, { Hooks, Hooks.new() }, nil

local function handler(label, program)
  return function()
    log[#log + 1] = label .. ">" .. program
    runs_left = runs_left - 1
    if runs_left >= 0 then play(programs[program + 1]) end
  end
end

Actor = ScriptObject()
local function create(program)
  local object = CreateScriptObject("Actor")
  object.Update, object.Stop = handler("update" .. #objects, program), handler("stop" .. #objects, program)
  objects[#objects + 1] = object
end
for program = 0, 3 do create(program) end

local function pick(index) return objects[index % #objects + 1] end
local function event(sender, name, ...)
  if sender then return pick(sender), "E" .. name, ... end
  return "E" .. name, ...
end

local actions = {
  Add = function(a) sets[a.set + 1]:Add(a.name, pick(a.who), handler("hook" .. a.who % #objects, a.program)) end,
  Remove = function(a) sets[a.set + 1]:Remove(a.name, pick(a.who)) end,
  Call = function(a) sets[a.set + 1]:Call(a.name) end,
  Subscribe = function(a)
    pick(a.who):SubscribeToEvent(event(a.sender, a.name, handler("event" .. a.who % #objects, a.program)))
  end,
  Unsubscribe = function(a) pick(a.who):UnsubscribeFromEvent(event(a.sender, a.name)) end,
  UnsubscribeAll = function(a) pick(a.who):UnsubscribeFromAllEvents() end,
  Send = function(a) SendEvent(event(a.sender, a.name)) end,
  Create = function(a) create(a.program) end,
  Destroy = function(a) pick(a.who):Destroy() end,
  Fail = function() error("on purpose") end,
}

function play(program)
  for _, action in ipairs(program) do actions[action.kind](action) end
end

return function(program) pcall(play, program) end, log
