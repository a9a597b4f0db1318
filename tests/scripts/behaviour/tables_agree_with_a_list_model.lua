-- Random changes with keys of every type leave a table with just the entries that
-- a plain list predicts, and with a length that is a border.
local keys = { true, false, 0, -1, 2^31, 2^31 - 1, -2^31, 2^53, 1e308, math.huge, -math.huge, print }
for i = 1, 300 do keys[#keys + 1] = i end
for i = 1, 60 do
  keys[#keys + 1] = i + 0.25
  keys[#keys + 1] = ("k"):rep(i * 3)
  keys[#keys + 1] = {}
end

local seed = 7
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local t, model = {}, {}
for i = 1, #keys do model[i] = false end
for round = 1, 60 do
  local span, fill = random(#keys), random(100)
  for _ = 1, 600 do
    local i = random(span)
    if round % 3 == 0 then i = #keys + 1 - i end
    model[i] = random(100) <= fill and round
    t[keys[i]] = model[i] or nil
    local length = #t
    assert((length == 0 or t[length] ~= nil) and t[length + 1] == nil)
  end
  collectgarbage("step", 8)
  local count = 0
  for i = 1, #keys do
    assert(t[keys[i]] == (model[i] or nil))
    count = count + (model[i] and 1 or 0)
  end
  for _ in pairs(t) do count = count - 1 end
  assert(count == 0)
end

t[0] = "zero"
assert(t[-1 / math.huge] == "zero" and t[0 / 0] == nil)
print("ok")
