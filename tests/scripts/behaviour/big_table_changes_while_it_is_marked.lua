-- A big table is marked a part at a time. Nothing in it is lost when it is
-- shifted, sorted, or grown between the parts.
local size = 3000
local alive = setmetatable({}, { __mode = "k" })
local function new(n)
  local object = { n }
  alive[object] = true
  return object
end
local function check(t)
  for key, object in pairs(t) do assert(alive[object] and (alive[key] or type(key) == "number")) end
end

local changes = {
  function(t) t[#t + 1] = table.remove(t, 1) end,
  function(t) table.insert(t, 1, table.remove(t)) end,
  function(t, step) local i = step % 100 + 1; t[i], t[size + 1 - i] = t[size + 1 - i], t[i] end,
  function(t, step)
    if step % 8 == 0 then table.sort(t, function(a, b) return (a[1] - b[1]) * (step % 16 - 4) < 0 end) end
  end,
  function(t, step) for _ = 1, 60 do t[new(step)] = new(step) end end,
}
for _, change in ipairs(changes) do
  local t, step = {}, 0
  for i = 1, size do t[i] = new(i) end
  collectgarbage()
  collectgarbage("stop")
  repeat
    step = step + 1
    if step < 100 then change(t, step) end
  until collectgarbage("step", 3)
  check(t)
end

-- In a table that is nearly full, new keys push old ones into nodes that are marked already.
local crowded, added = {}, 0
for i = 1, 3700 do crowded[i + 0.5] = new(i) end
collectgarbage()
collectgarbage("stop")
repeat
  for _ = 1, added < 390 and 4 or 0 do
    added = added + 1
    crowded[-added] = crowded[1.5]
  end
until collectgarbage("step", 3)
check(crowded)
print("ok")
