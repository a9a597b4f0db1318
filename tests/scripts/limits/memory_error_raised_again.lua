-- expect: memory
-- A memory error that a script catches and raises again is still a memory error.
local _, message = coroutine.resume(coroutine.create(function() return ("x"):rep(2^30) end))
assert(pcall(error, message))
