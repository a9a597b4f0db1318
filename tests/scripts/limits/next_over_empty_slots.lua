-- expect: time
-- Looking for the first key of a big table that has been emptied is charged.
local t = {}
for i = 1, 2^20 do t[i] = true end
for i = 1, 2^20 do t[i] = nil end
while true do next(t) end
