-- expect: time
-- A step over continuation bytes is paid for.
local text = ("\x80"):rep(1e7)
local step = utf8.codes(text)
while true do step(text, 1) end
