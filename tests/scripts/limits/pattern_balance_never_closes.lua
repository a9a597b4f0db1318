-- expect: time
-- A %b that scans to the end from every position is stopped.
local subject = ("("):rep(2 ^ 22)
while true do subject:find("%b()") end
