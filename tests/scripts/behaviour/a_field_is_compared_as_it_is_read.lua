-- Comparing a field or a global with a constant agrees with comparing two locals, whatever the value.

local function expected(x)
  local one = 1
  return { x < one, x <= one, x > one, x >= one }
end

local function check(got, want)
  for i = 1, 4 do assert(got[i] == want[i] and got[i + 4] == not want[i], i) end
end

local function bool(holds) return holds and true or false end

local env = {}
local of_global = setfenv(assert(loadstring [[
  return { G < 1, G <= 1, G > 1, G >= 1, not (G < 1) and true, not (G <= 1) and true,
           not (G > 1) and true, not (G >= 1) and true }]]), env)

local function of_field(t)
  return { t.x < 1, t.x <= 1, t.x > 1, t.x >= 1, not (t.x < 1) and true, not (t.x <= 1) and true,
           not (t.x > 1) and true, not (t.x >= 1) and true }
end

for _, x in ipairs { 0, 1, 2, -math.huge, 0 / 0 } do
  env.G = x
  check(of_global(), expected(x))
  check(of_field { x = x }, expected(x))
  check(of_field { a = 1, b = 2, x = x, y = 3, z = 4 }, expected(x))
  check(of_field(setmetatable({}, { __index = { x = x } })), expected(x))
end
assert(not pcall(of_field, { x = "1" }) and not pcall(of_field, {}) and not pcall(of_field, 5))

-- The field goes to a local that lives on, or the test is of another register.
local function kept(t, other)
  local x = t.x
  if x < 1 then return x end
  local y = t.x
  if other < 1 then return y, "other" end
  return bool(y)
end
assert(kept({ x = 0.5 }, 5) == 0.5 and select(2, kept({ x = 5 }, 0)) == "other" and kept({ x = 5 }, 5) == true)

print("ok")
