-- expect: time
-- Joining a long list into nothing is stopped.
local list = {}
for i = 1, 2 ^ 19 do list[i] = "" end
while true do table.concat(list) end
