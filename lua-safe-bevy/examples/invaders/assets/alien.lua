local field = require "field"

local STEPS_IN_A_ROW, SECONDS_FOR_A_STEP = 12, 0.3

local Alien = ScriptObject()

function Alien:Start()
  runProcess(self.March, self)
  runProcess(self.Bomb, self)
end

function Alien:March()
  local steps, direction = 0, 1
  while true do
    waitSeconds(SECONDS_FOR_A_STEP)
    if not field.is_playing() then return end
    local transform = self.node.Transform
    steps = (steps + 1) % (STEPS_IN_A_ROW + 1)
    if steps == 0 then direction = -direction end
    transform.translation = transform.translation + (steps == 0 and Vector3.DOWN or Vector3.RIGHT * direction)
    if transform.translation.y <= 0 then world.Game.outcome = "Lost" end
  end
end

function Alien:Bomb()
  while true do
    waitSeconds(2 + 14 * math.random())
    if not field.is_playing() then return end
    field.fire(self.node, "*", -8)
  end
end

return Alien
