-- A coroutine yields inside pcall and xpcall. Afterwards they still catch, and
-- the right handler runs where the error was raised.
local log = {}
local thread = coroutine.wrap(function()
  local ok, a, b = pcall(function(x) return coroutine.yield(x) end, "first")
  assert(ok and a == 1 and b == 2)
  assert(select(2, pcall(coroutine.yield, "second")) == 3)
  local outer_ok, outer = xpcall(function()
    local inner_ok, inner = pcall(function() coroutine.yield("third") error("inner", 0) end)
    assert(not inner_ok and inner == "inner")
    coroutine.yield("fourth")
    local nothing
    return nothing.field
  end, function(message)
    log[#log + 1] = message
    return debug.traceback("handled")
  end)
  assert(not outer_ok and outer:find("^handled") and outer:find(":13:") and outer:find("xpcall"), outer)
  return "done"
end)
assert(thread() == "first" and thread(1, 2) == "second" and thread(3) == "third")
assert(thread() == "fourth" and thread() == "done")
assert(#log == 1 and log[1]:find("nothing"))
print("ok")
