-- expect: time
-- A back reference that compares megabytes at each step is stopped.
local subject = ("a"):rep(2 ^ 22)
while true do subject:find("(.*)%1b") end
