-- table.sort on numbers, strings and records, and a heap written in Lua.
local seed = 42
local function random()
  seed = seed * 16807 % 2147483647
  return seed
end

local function list(count, item)
  local items = {}
  for i = 1, count do items[i] = item() end
  return items
end

local numbers = list(150000, random)
table.sort(numbers)
local names = list(40000, function() return string.format("unit%d", random() % 1000000) end)
table.sort(names)
local records = list(60000, function() return { depth = random() } end)
table.sort(records, function(a, b) return a.depth > b.depth end)

local function sift_down(heap, parent, size)
  local value = heap[parent]
  while parent * 2 <= size do
    local child = parent * 2
    if child < size and heap[child] < heap[child + 1] then child = child + 1 end
    if heap[child] <= value then break end
    heap[parent], parent = heap[child], child
  end
  heap[parent] = value
end

local heap = list(100000, random)
for parent = 50000, 1, -1 do sift_down(heap, parent, #heap) end
for size = #heap, 2, -1 do
  heap[1], heap[size] = heap[size], heap[1]
  sift_down(heap, 1, size - 1)
end
print(string.format("%.0f %s %.0f %.0f", numbers[1000], names[1000], records[1000].depth, heap[1000]))
