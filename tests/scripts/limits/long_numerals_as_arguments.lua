-- expect: time
-- Reading huge strings as numbers, thousands in one call, is stopped.
local numeral, arguments = ("0"):rep(2 ^ 24), {}
for i = 1, 7000 do arguments[i] = numeral end
while true do math.max(unpack(arguments)) end
