-- The order of `pairs` does not depend on when the collector ran, even when keys
-- are removed and come back.
local objects = {}
for i = 1, 40 do
  objects[i] = ({ {}, function() return i end, newproxy(), coroutine.create(function() end) })[i % 4 + 1]
end

local function order(collect_every)
  local t, seed = {}, 1
  for step = 1, 3000 do
    seed = seed * 16807 % 2147483647
    local n = seed % 120 + 1
    local key = objects[n] or (n % 3 == 0 and n + 0.5) or "key" .. n
    t[key] = not t[key] and n or nil
    if step % collect_every == 0 then collectgarbage() end
  end
  local values = {}
  for _, n in pairs(t) do values[#values + 1] = n end
  assert(#values > 30)
  return table.concat(values, " ")
end

collectgarbage("stop")
local without = order(math.huge)
assert(order(7) == without)
assert(order(100) == without)
print("ok")
