-- frames: 0
-- reports: no function named 'Game.OnPing'
-- Replacing, the three ways to unsubscribe, names as hashes, and changes during a dispatch.
local log = {}
local function say(text) return function() log[#log + 1] = text end end
local function sent(...) log = {}; SendEvent(...); return table.concat(log, " ") end
Ear = ScriptObject()
local a, b, bell, door = CreateScriptObject("Ear"), CreateScriptObject("Ear"), {}, Vector2()

b:SubscribeToEvent("Ring", say "old")
SubscribeToEvent(StringHash("Ring"), say "global")
a:SubscribeToEvent("Ring", say "a")
b:SubscribeToEvent("Ring", say "b")
assert(sent("Ring") == "b global a" and sent(bell, StringHash("Ring")) == "b global a")
a:SubscribeToEvent(bell, "Ring", say "a:bell")
a:SubscribeToEvent(bell, "Crack", say "a:crack")
SubscribeToEvent(bell, "Ring", say "global:bell")
SubscribeToEvent(door, "Ring", say "global:door")
assert(sent(bell, "Ring") == "a:bell global:bell b" and sent(door, "Ring") == "global:door b a")
assert(a:HasSubscribedToEvent(bell, "Crack") and not a:HasSubscribedToEvent(door, "Crack"))
assert(not b:HasSubscribedToEvent(bell, "Ring"))

a:UnsubscribeFromEvents(bell)
assert(sent(bell, "Ring") == "global:bell b a" and sent(bell, "Crack") == "")
UnsubscribeFromEvent(bell, "Ring")
assert(sent(bell, "Ring") == "b global a" and HasSubscribedToEvent(door, "Ring"))
UnsubscribeFromAllEvents()
assert(sent(door, "Ring") == "b a")
Hooks:Add("Kept", a, say "hook")
a:UnsubscribeFromAllEvents()
assert(sent("Ring") == "b")
Hooks:Call("Kept")
assert(log[2] == "hook")

a:SubscribeToEvent(bell, "Ring", function(self, kind, data)
  assert(self == a and kind == StringHash("Ring") and data["absent"] == nil)
  self:UnsubscribeFromEvent(bell, "Ring")
  b:SubscribeToEvent("Ring", say "b2")
  SubscribeToEvent("Ring", say "late")
end)
a:SubscribeToEvent("Ring", say "a")
assert(sent(bell, "Ring") == "b2" and sent(bell, "Ring") == "b2 a late")

Game = { OnPing = say "named" }
SubscribeToEvent("Ping", "Game.OnPing")
a:SubscribeToEvent("Ping", say "a")
assert(sent("Ping") == "named a")
Game = nil
assert(sent("Ping") == "a")
print("ok")
