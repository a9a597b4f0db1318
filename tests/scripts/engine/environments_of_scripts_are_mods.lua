-- frames: 0
-- Code under `setfenv` is a receiver of its own, finds its names there, and cannot touch the others' hooks.
local log = {}
local function heard()
  Hooks:Call("Tick"); SendEvent("Ping")
  local text = table.concat(log, " ")
  log = {}
  return text
end
local function load_mod(name)
  local mod = setmetatable({ say = function(what) log[#log + 1] = name .. ":" .. what end }, { __index = _G })
  setfenv(function()
    function OnPing() say("event") end
    function is_subscribed() return HasSubscribedToEvent("Ping") end
    function leave() UnsubscribeFromAllEvents(); Hooks:Remove("Tick", "context") end
    SubscribeToEvent("Ping", "OnPing")
    Hooks:Add("Tick", "context", function() say("hook") end)
    Pet = ScriptObject()
    function Pet:Start() self:SubscribeToEvent("Call", "Pet:OnCall") end
    function Pet.OnCall() say("pet") end
    CreateScriptObject("Pet")
  end, mod)()
  return mod
end
local a, b = load_mod("a"), load_mod("b")
UnsubscribeFromAllEvents(); Hooks:Remove("Tick", "context")
assert(a.is_subscribed() and not HasSubscribedToEvent("Ping"))
assert(heard() == "a:hook b:hook a:event b:event")
a.leave()
assert(not a.is_subscribed() and b.is_subscribed())
SendEvent("Call")
assert(heard() == "a:pet b:pet b:hook b:event")
b.leave()

-- A module is part of the program that loads it.
assert(loadstring "module('library', package.seeall); Hooks:Add('Tick', 'context', error)")()
Hooks:Remove("Tick", "context")
assert(heard() == "")

local watched = setmetatable({ setmetatable({}, { __index = _G }) }, { __mode = "v" })
setfenv(function() SubscribeToEvent("Ping", "error"); UnsubscribeFromEvent("Ping") end, watched[1])()
collectgarbage()
assert(watched[1] == nil, "an environment that has left is collected")
print("ok")
