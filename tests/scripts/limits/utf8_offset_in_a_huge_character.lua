-- expect: time
-- A run of continuation bytes is paid for.
local text = ("\x80"):rep(1e7)
while true do utf8.offset(text, -1) end
