-- expect: time
-- An abort passes through coroutine.wrap and the pcall around it.
local function spin() repeat until false end
pcall(coroutine.wrap(spin))
error("the script went on after its time was up")
