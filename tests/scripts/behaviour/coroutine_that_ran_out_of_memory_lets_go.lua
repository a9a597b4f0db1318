-- What a coroutine had built when it ran out of memory is garbage, even while the
-- coroutine is kept. Its traceback and its closures' variables stay.
local block, read = ("x"):rep(65536), nil
local function hoard()
  local shared, kept = "shared", {}
  read = function() return shared end
  for i = 1, 2048 do kept[i] = i .. block end
end
local function outer() hoard() end

local thread = coroutine.create(outer)
assert(select(2, coroutine.resume(thread)) == "not enough memory")
assert(#block:rep(512) == 2^25)
assert(read() == "shared" and debug.traceback(thread):find("in function 'hoard'"))

local wrapped = coroutine.wrap(outer)
assert(not pcall(wrapped))
assert(#block:rep(512) == 2^25)
assert(not pcall(wrapped) and coroutine.status(thread) == "dead")
print("ok")
