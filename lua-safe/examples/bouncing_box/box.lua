-- A box that flies in a straight line, and bounces off the walls.
-- luacheck: globals BoxX BoxY update
-- luacheck: read globals MIN_WIDTH MAX_WIDTH MIN_HEIGHT MAX_HEIGHT randvelocity

---@type number, number
local vx, vy = randvelocity(0.5)

--- Moves along one axis.
---@param position number
---@param velocity number
---@param low number
---@param high number
---@return number position
---@return number velocity
local function move(position, velocity, low, high)
  position = position + velocity
  if position > high then return 2 * high - position, -velocity end
  if position < low then return 2 * low - position, -velocity end
  return position, velocity
end

function update()
  BoxX, vx = move(BoxX, vx, MIN_WIDTH, MAX_WIDTH)
  BoxY, vy = move(BoxY, vy, MIN_HEIGHT, MAX_HEIGHT)
end
