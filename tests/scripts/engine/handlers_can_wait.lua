-- frames: 3
-- reports: waitFrames cannot wait here
-- A task that calls handlers is suspended with them, and other dispatches go on meanwhile.
local log = {}
Hooks:Add("Talk", "slow", function(_, who) waitSignal(who); log[#log + 1] = who .. ":slow" end)
Hooks:Add("Talk", "gone", function() log[#log + 1] = "gone" end)
Hooks:Add("Talk", "quick", function(_, who) log[#log + 1] = who .. ":quick" end)
runProcess(Hooks.Call, Hooks, "Talk", "ann")
runProcess(Hooks.Call, Hooks, "Talk", "bo")
runProcess(Hooks.Call, Hooks, "Talk", "cy"):cancel()
Hooks:Remove("Talk", "gone")
signal("bo"); signal("ann"); signal("cy")
assert(table.concat(log, " ") == "bo:slow bo:quick ann:slow ann:quick", table.concat(log, " "))

Hooks:Add("Ask", "ask", function() coroutine.yield("asked") end)
assert(coroutine.wrap(function() Hooks:Call("Ask") end)() == "asked")

Door = ScriptObject()
function Door:Start() waitFrames(1) end
CreateScriptObject("Door")
SubscribeToEvent("Open", function() waitFrames(1) end)
runProcess(function()
  CreateScriptObject("Door")
  SendEvent("Open")
  print("ok")
end)
