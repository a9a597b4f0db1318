-- expect: time
-- Work on a long list that never calls the script is stopped.
local list = {}
for i = 1, 2 ^ 17 do list[-i], list[i] = i, i end
while true do table.sort(list) table.maxn(list) end
