-- frames: 3
-- An object's hooks, subscriptions, tasks and script objects end with it, and so do the subscriptions to it.
local log, others = {}, {}
local function say(text) return function() log[#log + 1] = text end end
local function later(text) waitFrames(2); log[#log + 1] = text end
local private = Hooks.new()
Owner, Part = ScriptObject(), ScriptObject()
function Part:Stop() log[#log + 1] = "part " .. tostring(self.node == self:GetNode()) end
function Owner:Start()
  Hooks:Add("Tick", self, say "hook")
  private:Add("Tick", self, say "private")
  self.hooks:Add("Tick", "anyone", say "own set")
  self:SubscribeToEvent("Tick", say "subscription")
  SubscribeToEvent(self, "Bye", say "bye")
  runProcess(function() runProcess(later, "task's task"); later("task") end)
  CreateScriptObject(self, "Part")
end
function Owner:Stop() SendEvent(self, "Bye") end
function Owner:Update()
  self.task = runProcess(later, "update's task")
  SendEvent("Procedural")
  self:Destroy()
  assert(self.task:status() == "cancelled")
  Hooks:Add("Tick", self, say "too late")
  self:SubscribeToEvent("Tick", say "too late")
  SubscribeToEvent(self, "Bye", say "too late")
end
SubscribeToEvent("Procedural", function() others[#others + 1] = runProcess(waitFrames, 9) end)
local owner
others[1] = runProcess(function() owner = CreateScriptObject("Owner"); waitFrames(9) end)
owner:runProcess(later, "explicit task")
runProcess(function()
  waitFrames(3)
  Hooks:Call("Tick"); private:Call("Tick"); owner.hooks:Call("Tick"); SendEvent("Tick"); SendEvent(owner, "Bye")
  assert(table.concat(log, ", ") == "bye, part true", table.concat(log, ", "))
  assert(not HasSubscribedToEvent(owner, "Bye") and not owner:HasSubscribedToEvent("Tick"))
  assert(others[1]:status() == "waiting" and others[2]:status() == "waiting")
  print("ok")
end)
