-- A coroutine that has yielded before returns, fails and nests as a new one does,
-- and its errors never reach the handler of its resumer unless wrap passes them on.
local function started(make, body)
  local thread = make(function() return body(coroutine.yield()) end)
  if type(thread) == "thread" then coroutine.resume(thread) else thread() end
  return thread
end
local handled = 0
local function handler(message) handled = handled + 1 return message end

assert(xpcall(function()
  local thread = started(coroutine.create, function(a, b)
    assert(not pcall(error) and coroutine.yield(b, a) == "again")
    error("inside", 0)
  end)
  local ok, first, second, third = coroutine.resume(thread, 1, 2)
  assert(ok and first == 2 and second == 1 and third == nil)
  ok, first = coroutine.resume(thread, "again")
  assert(not ok and first == "inside" and coroutine.status(thread) == "dead")
  assert(debug.traceback(thread):find("in function 'error'"))
end, handler) and handled == 0)

local failure = {}
local inner = started(coroutine.wrap, function() error(failure) end)
local outer = started(coroutine.wrap, function() inner() end)
assert(select(2, xpcall(function() outer() end, handler)) == failure and handled == 1)

local many = {}
for i = 1, 5000 do many[i] = i end
local echo = started(coroutine.wrap, function(...) return coroutine.yield(...) end)
assert(select("#", echo(unpack(many))) == 5000 and select(5000, echo(unpack(many))) == 5000)

local chain = function() return 0 end
for _ = 1, 300 do
  local next_one = chain
  chain = started(coroutine.wrap, function() return 1 + next_one() end)
end
assert(select(2, pcall(function() return (chain()) end)):find("C stack overflow"))
print("ok")
