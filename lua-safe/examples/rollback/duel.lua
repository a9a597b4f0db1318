-- Two fighters on a line. Nothing here knows of the network, or of snapshots.
-- luacheck: globals Fighter score
-- luacheck: read globals ScriptObject CreateScriptObject Vector3 bit buttons waitFrames waitSeconds

local LEFT, RIGHT, PUNCH = 1, 2, 4
local fighters = {}

Fighter = ScriptObject()

function Fighter:Start()
  fighters[#fighters + 1] = self
  self.player, self.position, self.hits = #fighters, Vector3(#fighters, 0, 0), 0
  self:runProcess(self.fight, self)
end

---@param button integer
---@return boolean
function Fighter:holds(button)
  return bit.band(buttons[self.player], button) ~= 0
end

---@param dt number
function Fighter:Update(dt)
  local direction = (self:holds(RIGHT) and 1 or 0) - (self:holds(LEFT) and 1 or 0)
  self.position.x = math.max(0, math.min(3, self.position.x + 4 * direction * dt))
end

-- A punch takes several frames, so most rollbacks land in the middle of one.
function Fighter:fight()
  while true do
    repeat waitFrames(1) until self:holds(PUNCH)
    waitFrames(4)
    local other = fighters[3 - self.player]
    if (other.position - self.position):Length() < 0.5 + math.random() then
      self.hits = self.hits + 1
    end
    waitSeconds(0.2)
  end
end

CreateScriptObject("Fighter")
CreateScriptObject("Fighter")

---@return string
function score()
  return fighters[1].hits .. " to " .. fighters[2].hits
end
