-- Bytecode whose string constant has no string is refused.
local bytecode = string.dump(function() return "marker" end)
local size_bytes = bytecode:byte(9)
local first, last = bytecode:find("marker\0", 1, true)
local damaged = bytecode:sub(1, first - size_bytes - 1) .. ("\0"):rep(size_bytes) .. bytecode:sub(last + 1)
local chunk, message = loadstring(damaged)
assert(chunk == nil and message:find("bad string in precompiled chunk"), message)
print("ok")
