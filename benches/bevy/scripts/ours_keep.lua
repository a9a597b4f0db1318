local Mover = ScriptObject()

function Mover:Start() self.transform = self.node.Transform end

function Mover:Update(dt)
  local position = self.transform.translation
  position.x = position.x + dt
end

return Mover
