-- Making and calling closures: counters, composition and iterators.
local function counter(step)
  local count = 0
  return function()
    count = count + step
    return count
  end
end

local function compose(f, g)
  return function(x) return f(g(x)) end
end

local function range(last)
  local i = 0
  return function()
    i = i + 1
    if i <= last then return i end
  end
end

local function map(iterator, f)
  return function()
    local value = iterator()
    return value and f(value)
  end
end

local sum = 0
for i = 1, 600000 do
  local tick = counter(i % 5)
  sum = sum + tick() + tick() + tick()
end
for round = 1, 20000 do
  local f = compose(function(x) return x + round % 3 end, function(x) return x * 2 end)
  for value in map(range(100), f) do sum = sum + value end
end
print(string.format("%.0f", sum))
