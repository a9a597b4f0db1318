-- Garbage causes no memory error, even with the collector stopped or put off for ever.
local block = ("x"):rep(2^20)
collectgarbage("stop")
for i = 1, 100 do assert(#(block .. i) > #block) end
collectgarbage("setpause", 2^31 - 1)
collectgarbage("setstepmul", -2^31)
collectgarbage()
for i = 1, 100 do assert(#(block .. i) > #block) end
print("ok")
