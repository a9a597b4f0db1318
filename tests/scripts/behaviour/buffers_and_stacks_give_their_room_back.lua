-- What a long concatenation, a deep recursion or many strings once needed is
-- available again without calling the collector by hand.
local function most_of_the_cap_fits()
  local block, kept = ("x"):rep(2^20), {}
  for i = 1, 52 do kept[i] = block .. i end
  return #kept == 52
end

local function concatenate()
  local half = ("y"):rep(10 * 2^20)
  return #(half .. half)
end
local values = {}
for i = 1, 500 do values[i] = i end
local function descend(depth, ...)
  if depth == 0 then return 0 end
  return 1 + descend(depth - 1, ...)
end
local idle = coroutine.wrap(function()
  descend(2000, unpack(values))
  coroutine.yield()
end)

for _, peak in ipairs({ concatenate, function() descend(2000, unpack(values)) end, idle }) do
  peak()
  assert(most_of_the_cap_fits())
end
print("ok")
