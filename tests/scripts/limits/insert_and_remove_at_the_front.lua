-- expect: time
-- Moving a long list back and forth is stopped.
local list = {}
for i = 1, 2 ^ 19 do list[i] = i end
while true do table.insert(list, 1, table.remove(list, 1)) end
