-- expect: time
-- A format with a million specifiers is stopped.
local format = ("%n"):rep(2 ^ 20)
while true do os.date(format) end
