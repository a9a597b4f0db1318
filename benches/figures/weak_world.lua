-- A world with a million weak entries. Gives the function that plays a frame, and how many to time.
-- Its arguments are "keys" or "values", "one" table or "many", and "alive" or "dying".

local half, shape, fate = ...
local ENTRIES, GROUP, FRAMES, READS_PER_FRAME, GARBAGE_PER_FRAME = 1e6, 1000, 1500, 200, 500
local per_table = shape == "one" and ENTRIES or 10
local weak = { __mode = half == "keys" and "k" or "v" }

-- `groups` keeps the objects alive. A big table has its values in nodes, and a small one in its array.
local tables, groups, sign = {}, {}, shape == "one" and -1 or 1
for i = 1, ENTRIES / per_table do tables[i] = setmetatable({}, weak) end
for i = 1, ENTRIES / GROUP do groups[i] = {} end

---@param entry integer from 0
---@return table holder, table? group, integer place, integer number
local function locate(entry)
  local holder, group = tables[math.floor(entry / per_table) + 1], groups[entry % #groups + 1]
  return holder, group, math.floor(entry / #groups) + 1, sign * (entry % per_table + 1)
end

for entry = 0, ENTRIES - 1 do
  local holder, group, place, number = locate(entry)
  group[place] = {}
  if half == "keys" then holder[group[place]] = number else holder[number] = group[place] end
end
collectgarbage()

local played, reads = 0, 0

local function frame()
  played = played + 1
  if fate == "dying" and (played == 300 or played == 900) then -- a tenth at once, and later all the rest
    for i = 1, played == 300 and #groups / 10 or #groups do groups[i] = false end
  end
  for _ = 1, READS_PER_FRAME do
    reads = reads + 1
    local holder, group, place, number = locate(reads * 7919 % ENTRIES)
    if group and half == "keys" then assert(holder[group[place]] == number) end
    if group and half == "values" then assert(holder[number] == group[place]) end
  end
  for i = 1, GARBAGE_PER_FRAME do local _ = { x = i, y = played } end
end

return frame, FRAMES
