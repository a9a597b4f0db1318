-- expect: memory
-- Results for which the stack cannot grow are a memory error, not a stack overflow.
local text, threads = ("x"):rep(7000), {}
local function hold() coroutine.yield(text:byte(1, -1)) end
local function keep() return hold(), nil end
for i = 1, math.huge do
  threads[i] = coroutine.wrap(keep)
  threads[i]()
  collectgarbage("stop") -- or it would shrink their stacks
end
