-- expect: time
-- A long replacement that adds nothing is stopped.
local subject, template = ("a"):rep(2 ^ 20), ("%0"):rep(2 ^ 20)
while true do subject:gsub("", template) end
