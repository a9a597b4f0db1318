-- Floating-point loops: the Mandelbrot set, an integral and Euclid's algorithm.
local function escape_time(re, im)
  local x, y = 0.0, 0.0
  for step = 1, 100 do
    local xx, yy = x * x, y * y
    if xx + yy > 4 then return step end
    x, y = xx - yy + re, 2 * x * y + im
  end
  return 0
end

local sum = 0
for row = 0, 399 do
  for column = 0, 399 do sum = sum + escape_time(column / 160 - 2, row / 160 - 1.25) end
end

local area = 0
for i = 1, 2000000 do
  local x = i / 2000000
  area = area + math.sqrt(1 - x * x)
end

for i = 1, 400000 do
  local a, b = i, 104729 - i % 1000
  while b ~= 0 do a, b = b, a % b end
  sum = sum + a
end
print(string.format("%.0f %.3f", sum, area))
