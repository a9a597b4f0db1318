-- expect: time
-- Each message pays for the name in it.
local fail = loadstring("return nil + 1", "@" .. ("x"):rep(4e6))
while true do pcall(fail) end
