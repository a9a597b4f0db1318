-- Levels, bases and digits beyond 32 bits are not cut down to small ones.
local function message_at(level) return select(2, pcall(function() error("text", level) end)) end
assert(message_at(1):find(":2*%d: text") and message_at(2^32 + 1) == "text" and message_at(-2^32 + 1) == "text")
assert(not pcall(getfenv, 2^32) and not pcall(getfenv, -2^32) and not pcall(setfenv, 2^32 + 1, {}))
assert(not pcall(tonumber, "10", 2^32 + 2) and not pcall(select, 0 / 0))
assert(tonumber("ffffffffff", 16) == 2^40 - 1 and tonumber("1" .. ("0"):rep(70), 2) == 2^70)
assert(tonumber("-ff", 16) == -255 and tonumber(" 0x1F ", 16) == 31 and tonumber("7\0", 8) == nil)
assert(debug.traceback("text", 2^32 + 1) == "text\nstack traceback:")
assert(debug.traceback("text", -2^31) == "text\nstack traceback:")
assert(unpack({ [2^40] = "far" }, 2^40, 2^40) == "far")
assert(select(2, pcall(assert, false, "a\0b")) == "a\0b")
print("ok")
