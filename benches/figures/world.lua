-- A world of 100 MB with steady garbage. Gives the function that plays a frame, and how many to time.

local LIVE_BYTES, FRAMES, REPLACED_PER_FRAME = 100e6, 3000, 500

local made = 0

---@return table
local function entity()
  made = made + 1
  return { name = "entity " .. made, hp = 100, position = { x = made, y = 0 } }
end

local entities = {}
repeat
  for _ = 1, 1000 do entities[#entities + 1] = entity() end
  if collectgarbage("count") * 1024 >= LIVE_BYTES then collectgarbage() end
until collectgarbage("count") * 1024 >= LIVE_BYTES

local function frame()
  for _ = 1, REPLACED_PER_FRAME do
    local at = made * 7919 % #entities + 1
    entities[at] = entity()
  end
end

return frame, FRAMES
