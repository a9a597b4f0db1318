-- expect: time
-- Text that yields no code is charged too.
local source = "--" .. ("x"):rep(2 ^ 24)
while true do loadstring(source) end
