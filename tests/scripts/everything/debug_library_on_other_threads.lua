-- The debug library reads and writes a suspended coroutine without leaving
-- anything on its stack, and refuses the option that only C code may use.
local thread = coroutine.create(function(name)
  local _, reply = pcall(coroutine.yield)
  return name, reply
end)
coroutine.resume(thread, "before")
for _ = 1, 100 do
  assert(debug.getinfo(thread, 2, "fL").activelines[4])
  assert(not pcall(debug.getinfo, thread, 2, "fX"))
  assert(select(2, debug.getlocal(thread, 2, 1)) == "before")
end
assert(debug.setlocal(thread, 2, 1, "after") == "name")
assert(not pcall(debug.getinfo, 1, ">f"))
assert(debug.getinfo(2^32 + 1) == nil)
local _, name, reply = coroutine.resume(thread, "reply")
assert(name == "after" and reply == "reply")
print("ok")
