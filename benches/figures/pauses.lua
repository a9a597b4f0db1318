-- lua5.1 pauses.lua MICROSECONDS: what pauses.rs does, on stock Lua.

local slice = assert(tonumber(arg[1])) / 1e6
local frame, frames = dofile("world.lua")

local times = {}
for i = 1, frames do
  local start = os.clock()
  frame()
  if slice > 0 then
    local deadline = os.clock() + slice
    repeat until collectgarbage("step") or os.clock() >= deadline
  end
  times[i] = os.clock() - start
end
print(table.concat(times, " "))
