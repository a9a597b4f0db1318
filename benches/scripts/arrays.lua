-- Arrays: a sieve, a matrix product, appending, and walking with ipairs and pairs.
local function count_primes(limit)
  local composite, count = {}, 0
  for i = 1, limit do composite[i] = false end
  for i = 2, limit do
    if not composite[i] then
      count = count + 1
      for multiple = i * i, limit, i do composite[multiple] = true end
    end
  end
  return count
end

local function matrix(size, element)
  local rows = {}
  for i = 1, size do
    local row = {}
    for j = 1, size do row[#row + 1] = element(i, j) end
    rows[i] = row
  end
  return rows
end

local sum = 0
for _ = 1, 15 do sum = sum + count_primes(200000) end

local size = 200
local left = matrix(size, function(i, j) return (i + j) % 7 end)
local right = matrix(size, function(i, j) return (i * j) % 5 end)
local product = matrix(size, function(i, j)
  local row, total = left[i], 0
  for k = 1, size do total = total + row[k] * right[k][j] end
  return total
end)

for _ = 1, 30 do
  for _, row in ipairs(product) do
    for _, value in ipairs(row) do sum = sum + value % 3 end
    for column in pairs(row) do sum = sum + column end
  end
end
print(string.format("%.0f", sum))
