-- frames: 0
-- A procedural "Table:Fn" gets the table first if it is a method, as it stands at each dispatch.
local got
Game = {}
function Game:OnPing(eventType, eventData) got = { self, eventType, eventData } end
local data = VariantMap()
SubscribeToEvent("Ping", "Game:OnPing")
SendEvent("Ping", data)
assert(got[1] == Game and got[2] == StringHash("Ping") and got[3] == data)

Game = { OnPing = function(eventType, eventData) got = { eventType, eventData } end }
SendEvent("Ping", data)
assert(got[1] == StringHash("Ping") and got[2] == data)

world = { rules = {} }
function world.rules:OnPing() got = self end
SubscribeToEvent("Ping", "world.rules:OnPing")
SendEvent("Ping")
assert(got == world.rules)
print("ok")
