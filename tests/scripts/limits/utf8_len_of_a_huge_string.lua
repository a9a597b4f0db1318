-- expect: time
-- Counting characters pays for the bytes.
local text = ("\u{20AC}"):rep(3e6)
while true do utf8.len(text) end
