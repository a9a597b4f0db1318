-- What a coroutine gets after the collector has marked it asleep survives, whether it
-- is passed in, made inside, or stored through an upvalue.
local alive = setmetatable({}, { __mode = "k" })
local function new()
  local object = {}
  alive[object] = true
  return object
end
local function count()
  local total = 0
  for _ in pairs(alive) do total = total + 1 end
  return total
end

local sleepers, setters = {}, {}
for i = 1, 900 do
  sleepers[i] = coroutine.wrap(function()
    local shared
    setters[i] = function(value) shared = value end
    local own = coroutine.yield() or new()
    coroutine.yield()
    return own, shared
  end)
  sleepers[i]()
end

collectgarbage()
collectgarbage("stop")
local touched = 0
repeat
  if touched < #sleepers then
    touched = touched + 1
    local way, i = touched % 3, touched * 7 % #sleepers + 1
    if way == 0 then setters[i](new()) else sleepers[i](way == 1 and new()) end
  end
until collectgarbage("step")
assert(touched > 100 and count() == touched)
print("ok")
