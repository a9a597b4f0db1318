-- Change anything. The box keeps its place, and the edit takes effect at once.
-- luacheck: globals Box, read globals SubscribeToEvent WIDTH HEIGHT

Box = { x = 40, y = 40, size = 40, color = "tomato" }
local vx, vy = 170, 110

---@param position number
---@param velocity number
---@param limit number
---@return number position
---@return number velocity
local function bounce(position, velocity, limit)
  if position > limit then return limit, -math.abs(velocity) end
  if position < 0 then return 0, math.abs(velocity) end
  return position, velocity
end

SubscribeToEvent("Update", function(_, event)
  local dt = event["TimeStep"]:GetFloat()
  Box.x, vx = bounce(Box.x + vx * dt, vx, WIDTH - Box.size)
  Box.y, vy = bounce(Box.y + vy * dt, vy, HEIGHT - Box.size)
end)
