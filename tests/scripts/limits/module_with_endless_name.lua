-- expect: time
-- Following a name with a million parts is stopped.
local name = ("_G."):rep(2 ^ 20) .. "print.x"
local pcall, module = pcall, module
while true do pcall(module, name) end
