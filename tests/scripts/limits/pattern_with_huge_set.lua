-- expect: time
-- A huge set that is tried at every position is stopped.
local subject, pattern = ("a"):rep(2 ^ 20), "a[" .. ("b"):rep(2 ^ 20) .. "]"
while true do subject:find(pattern) end
