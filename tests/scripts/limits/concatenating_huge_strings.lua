-- expect: time
-- Concatenation is charged for its length.
local text = ("x"):rep(2^22)
while true do assert(#(text .. text) > 0) end
