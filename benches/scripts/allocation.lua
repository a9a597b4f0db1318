-- Short-lived tables beside a long-lived tree: the allocator and the collector.
local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function count(node)
  if node[1] then return 1 + count(node[1]) + count(node[2]) end
  return 1
end

local function add(a, b)
  return { x = a.x + b.x, y = a.y + b.y }
end

local kept, sum = tree(14), 0
for _ = 1, 400 do sum = sum + count(tree(10)) end

local position, velocity = { x = 0, y = 0 }, { x = 1, y = 2 }
for _ = 1, 1000000 do position = add(position, velocity) end

for i = 1, 150000 do
  local record = {}
  record.id, record.name, record.level = i, "goblin", i % 10
  sum = sum + record.level
end
print(string.format("%.0f", sum + count(kept) + position.x + position.y))
