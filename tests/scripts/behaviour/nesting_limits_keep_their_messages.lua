-- Nested pcalls and metamethods stop at stock's depth with stock's message, also
-- after a resume, and plain recursion goes far deeper.
local depth
local function nest(pause)
  depth = depth + 1
  if pause then coroutine.yield() end
  error(select(2, pcall(nest, pause)), 0)
end
local function check(_, message)
  assert(message:find("C stack overflow") and depth > 150 and depth <= 200, message)
end
depth = 0
check(pcall(nest))

depth = 0
local thread = coroutine.create(nest)
local ok, message
repeat ok, message = coroutine.resume(thread, true) until not ok
check(ok, message)

depth = 0
check(pcall(function()
  return setmetatable({}, { __index = function(t, key) depth = depth + 1 return t[key] + 1 end }).key
end))

local function recurse() depth = depth + 1 return 1 + recurse() end
for _ = 1, 2 do
  depth = 0
  ok, message = xpcall(recurse, debug.traceback)
  assert(not ok and message:find(":%d+: stack overflow") and message:find("\n\t...\n", 1, true) and depth > 19000)
end
print("ok")
