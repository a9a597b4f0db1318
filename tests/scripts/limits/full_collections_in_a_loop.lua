-- expect: time
-- Asking for full collections of a big heap is charged.
local live = {}
for i = 1, 300000 do live[i] = {} end
while true do collectgarbage() end
