-- frames: 0
-- A file that returns its class, a base with no `Start` or `Stop`, and unsubscribing without a sender.
local first, second = CreateScriptObject("classes/door.lua", "Door"), CreateScriptObject({}, "classes/door.lua", "Door")
SendEvent("Knock")
assert(first.is_open and second.is_open and getmetatable(first) == getmetatable(second) and _G.Door == nil)
assert(CreateScriptObject("classes/tools.lua", "Axe").kind == "axe")
assert(CreateScriptObject("classes/tools.lua", "Saw").kind == "saw")
assert(not pcall(CreateScriptObject, "classes/tools.lua", "Hammer"))

local log = {}
Base, Derived = ScriptObject(), ScriptObject()
setmetatable(Derived, { __index = Base })
function Derived:Start() Base.Start(self); log[#log + 1] = "start" end
function Derived:Stop() Base.Stop(self); log[#log + 1] = "stop" end
CreateScriptObject("Derived"):Destroy()
assert(table.concat(log, " ") == "start stop")

local ear, bell, gong = CreateScriptObject("Base"), {}, {}
local function hear() ear.heard = ear.heard + 1 end
local function heard()
  ear.heard = 0
  SendEvent("Ring"); SendEvent(bell, "Ring"); SendEvent(gong, "Ring"); SendEvent(bell, "Crack")
  return ear.heard
end
local function subscribe()
  ear:SubscribeToEvent(bell, "Ring", hear); ear:SubscribeToEvent(gong, "Ring", hear)
  ear:SubscribeToEvent(bell, "Crack", hear)
end
subscribe()
assert(heard() == 3 and ear:HasSubscribedToEvent("Ring") and not HasSubscribedToEvent("Ring"))
ear:SubscribeToEvent("Ring", hear)
ear:UnsubscribeFromEvent("Ring")
assert(heard() == 1 and not ear:HasSubscribedToEvent("Ring"))
subscribe()
ear:UnsubscribeFromAllEventsExcept { "Ring" }
assert(heard() == 2 and not ear:HasSubscribedToEvent("Crack"))
print("ok")
