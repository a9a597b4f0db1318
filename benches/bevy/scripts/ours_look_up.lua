local Mover = ScriptObject()

function Mover:Update(dt)
  local position = self.node.Transform.translation
  position.x = position.x + dt
end

return Mover
