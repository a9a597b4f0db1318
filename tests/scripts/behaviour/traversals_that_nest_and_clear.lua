-- pairs visits each key once when the same loop is nested by recursion, and when
-- keys are cleared and collected on the way.
local function sample()
  local t = { 1, 2, nil, 4, [true] = 5, [false] = 6, [2.5] = 7, [{}] = 8 }
  for i = 1, 20 do t["key" .. i] = i end
  return t
end
local function count(t, depth)
  local total = 0
  for _ in pairs(t) do total = total + (depth > 0 and count(t, depth - 1) or 1) end
  return total
end
assert(count(sample(), 2) == 27 ^ 3)

local t, seen = sample(), 0
for key, value, extra in next, t do
  assert(t[key] == value and extra == nil)
  t[key], seen = nil, seen + 1
  collectgarbage()
end
assert(seen == 27 and next(t) == nil)
assert(not pcall(function() for _ in next, { a = 1 }, "foreign" do end end))

local hashed, last = { [1] = 1, [2] = 2, [3] = 3, [5] = 5 }, 0
for index in ipairs(hashed) do last = index end
assert(last == 3)
print("ok")
