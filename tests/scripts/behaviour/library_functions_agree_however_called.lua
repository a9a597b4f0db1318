-- A library function that the interpreter does in place gives the same results
-- and errors as when pcall calls it, for any arguments and count of results.
local values = { false, 0, -0.5, 1, 2, 2.5, -1, 0 / 0, "#", "2", "a\200c", { 10, 20, ["#"] = 30 } }
local functions = { type, assert, select, ipairs, pairs, rawget, math.abs, math.floor, math.sqrt, math.max,
  math.min, string.byte, string.sub }

local function pack(...) return { count = select("#", ...), ... } end
local function all(f, ...) return f(...) end
local function one(f, ...) return (f(...)) end
local function three(f, ...) local a, b, c = f(...) return a, b, c end

local function compare(expected, got, count)
  assert(expected[1] == got[1])
  if not got[1] then return end
  assert(got.count == count)
  for i = 2, count do assert(expected[i] == got[i] or (expected[i] ~= expected[i] and got[i] ~= got[i])) end
end

local function check(...)
  for _, f in ipairs(functions) do
    local expected = pack(pcall(f, ...))
    compare(expected, pack(pcall(all, f, ...)), expected.count)
    compare(expected, pack(pcall(one, f, ...)), 2)
    compare(expected, pack(pcall(three, f, ...)), 4)
  end
end

check()
for i = 0, #values do
  check(values[i])
  for j = 0, #values do
    check(values[i], values[j])
    check(values[i], values[j], values[j])
    check(values[i], values[j], 3)
  end
end
print("ok")
