-- expect: time
-- Naming the variable of an error searches the whole function, and is charged for.
local fail = loadstring("local a, b = 1 if a == 2 then " .. ("a = a + 1 "):rep(100000) .. " end return b.c.d")
while true do pcall(fail) end
