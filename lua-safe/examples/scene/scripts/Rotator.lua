-- luacheck: globals Rotator, read globals ScriptObject Quaternion Vector3

--- Turns its node.
---@class Rotator
---@field node Node
---@field speed Vector3 degrees a second, about each axis
Rotator = ScriptObject()

function Rotator:Start()
  self.speed = Vector3(0, 0, 0)
end

---@param timeStep number
function Rotator:Update(timeStep)
  local turn = self.speed * timeStep
  self.node:Rotate(Quaternion(turn.x, turn.y, turn.z))
end
