-- expect: time
-- Jumps back pay for the code that they repeat, however they cross.
local body = ("x = x + 1 "):rep(5000)
assert(loadstring("local x = 0 ::a:: " .. body .. "goto c ::b:: goto a ::c:: " .. body .. "goto b"))()
