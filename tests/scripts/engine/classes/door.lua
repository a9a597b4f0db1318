-- For objects_in_the_forms_of_urho3d.lua.
local Door = ScriptObject()
function Door:Start() self:SubscribeToEvent("Knock", "Door:OnKnock") end
function Door:OnKnock() self.is_open = true end
return Door
