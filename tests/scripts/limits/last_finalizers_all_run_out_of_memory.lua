-- expect: memory
-- Closing does not take a full collection for each of many finalizers that cannot get memory.
local model = newproxy(true)
getmetatable(model).__gc = function() return ("x"):rep(2^26 - 1000) end
survivors = { model }
for i = 2, 5000 do survivors[i] = newproxy(model) end
for i = 5001, 200000 do survivors[i] = {} end
