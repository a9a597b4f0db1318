local field = require "field"

local Shot = ScriptObject()

---@param dt number
function Shot:FixedUpdate(dt)
  local position = self.node.Transform.translation
  position.y = position.y + self.node.Shot.speed * dt
  if position.y < 0 or position.y > field.HEIGHT then self.node:despawn() end
end

return Shot
