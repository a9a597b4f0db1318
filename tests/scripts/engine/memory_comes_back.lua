-- frames: 2
-- What is destroyed, removed or dropped is collected, with the engine's own tables for it.
local function used() collectgarbage(); collectgarbage(); return collectgarbage("count") end
local function nothing() end
Busy = ScriptObject()
Busy.Update, Busy.FixedUpdate = nothing, nothing
function Busy:Start()
  Hooks:Add("Tick", self, nothing)
  self.hooks:Add("Hit", self, nothing)
  self:SubscribeToEvent("Tick", nothing)
  SubscribeToEvent(self, "Tick", nothing)
end
CreateScriptObject("Busy")
local before, made = used(), {}
for index = 1, 5000 do
  local set, sender = Hooks.new(), {}
  set:Add("Cycle", set, function() return set end)
  SubscribeToEvent(sender, "Name" .. index, nothing)
  UnsubscribeFromEvents(sender)
  Hooks:Add(index, index, nothing)
  made[index] = CreateScriptObject(index % 2 == 0 and made[index - 2] or {}, "Busy")
end
runProcess(function()
  waitFrames(2)
  for index = 1, #made do made[index]:Destroy(); Hooks:Remove(index, index) end
  made = nil
  assert(used() - before < 48, used() - before)
  print("ok")
end)
