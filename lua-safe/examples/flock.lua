-- Birds that keep together, and something to profile:
--   lua-safe --frames 600 --profile flock.svg flock.lua

-- luacheck: read globals CreateScriptObject Hooks ScriptObject runProcess waitFrames
-- luacheck: globals Bird

---@class Bird
---@field x number
---@field y number
Bird = ScriptObject()

---@type Bird[]
local birds = {}

---@param bird Bird
---@return Bird[]
local function neighbours(bird)
  local near = {}
  for _, other in ipairs(birds) do
    if math.abs(other.x - bird.x) + math.abs(other.y - bird.y) < 40 then near[#near + 1] = other end
  end
  return near
end

---@param bird Bird
---@param near Bird[]
---@param dt number
local function steer(bird, near, dt)
  for _, other in ipairs(near) do
    local angle = math.atan2(other.y - bird.y, other.x - bird.x)
    bird.x, bird.y = bird.x + math.cos(angle) * dt / #near, bird.y + math.sin(angle) * dt / #near
  end
end

function Bird:Start() self.x, self.y = math.random(200), math.random(200) end

---@param dt number
function Bird:Update(dt) steer(self, neighbours(self), dt) end

local function draw_labels()
  for index, bird in ipairs(birds) do bird.label = ("bird %d at %.1f, %.1f"):format(index, bird.x, bird.y) end
end

local function sort_by_depth()
  while true do
    table.sort(birds, function(a, b) return a.y < b.y end)
    waitFrames(1)
  end
end

for index = 1, 100 do birds[index] = CreateScriptObject("Bird") end
Hooks:Add("PostUpdate", "labels", draw_labels)
runProcess(sort_by_depth)
