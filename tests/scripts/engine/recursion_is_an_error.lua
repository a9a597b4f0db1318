-- frames: 1
-- reports: stack overflow
-- Handlers that call themselves without end, and a long chain of nodes, leave the layer working.
Hooks:Add("Again", 1, function() Hooks:Call("Again") end)
Hooks:Call("Again")
SubscribeToEvent("Again", function() SendEvent("Again") end)
SendEvent("Again")
Nest, Link = ScriptObject(), ScriptObject()
function Nest:Start() CreateScriptObject("Nest") end
function Nest:Update() if self.is_first then self:Update() end end
CreateScriptObject("Nest").is_first = true
local stopped, first = 0, CreateScriptObject("Link")
function Link:Stop() stopped = stopped + 1 end
local link = first
for _ = 2, 20000 do link = CreateScriptObject(link, "Link") end
first:Destroy()
Hooks:Add("PostUpdate", 1, function() assert(stopped == 20000); print("ok") end)
