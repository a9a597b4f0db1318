-- frames: 2
-- reports: on purpose
-- The layer goes on with every global and library function gone, and with its own functions' environments changed.
local hooks, subscribe, send, class, create = Hooks, SubscribeToEvent, SendEvent, ScriptObject, CreateScriptObject
local G, print, error, next, setfenv, getfenv, pcall = _G, print, error, next, setfenv, getfenv, pcall
for _, library in next, { string, table, math, coroutine, getmetatable(""), G } do
  for name in next, library do if name ~= "tostring" then library[name] = nil end end
end
for _, own in next, { hooks.Add, hooks.Call, subscribe, send, class, create } do pcall(setfenv, own, {}) end
local count = 0
G.Thing = class()
function G.Thing:Update()
  for level = 2, 9 do pcall(function() setfenv(level + 2, getfenv(level + 2) and {}) end) end
  count = count + 1
end
function G.Thing:OnPing() count = count + 10; error("on purpose") end
create("Thing"):SubscribeToEvent("Ping", "Thing:OnPing")
create("Thing"):Destroy()
subscribe("Update", function() send("Ping") end)
hooks:Add("PostUpdate", 1, function() if count == 22 then print("ok") end end)
