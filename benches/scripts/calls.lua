-- Function calls: recursion, several results, varargs, tail calls and pcall.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function takeuchi(x, y, z)
  if y >= x then return z end
  return takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y))
end

local function ordered(a, b)
  if a < b then return a, b end
  return b, a
end

local function last(...)
  return (select(select("#", ...), ...))
end

local sum = fibonacci(32) + takeuchi(24, 16, 8)
for i = 1, 600000 do
  local low, high = ordered(i % 7, i % 11)
  local _, value = pcall(last, low, high, i % 3)
  sum = sum + high - low + value
end
print(string.format("%.0f", sum))
