-- For .ci/check-definitions: LuaLS must flag the lines that end in a diagnostic's name, and no other.
Door = ScriptObject()

function Door:Start()
  self:SubscribeToEvent("Knock", "Door:OnKnock")
  self:SubscribeToEvent(self.node, StringHash("Open"), function(_, _, data) print(data) end)
  self.hooks:Add("Collision", self, self.Destroy)
  self:runProcess(waitSeconds, 1):cancel()
end

local door = CreateScriptObject(CreateScriptObject("Door"), "door.lua", "Door")
Hooks.new():Call("Hit", door, nil)
SendEvent(door, "Knock", VariantMap())
UnsubscribeFromEvents(door)

Hooks:Add("Hit", door, 2) -- param-type-mismatch
SubscribeToEvent(5, print) -- param-type-mismatch
CreateScriptObject() -- missing-parameter
