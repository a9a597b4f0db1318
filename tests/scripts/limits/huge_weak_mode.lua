-- expect: time
-- A very long `__mode` does not make each weak table slow to mark.
local weak, live = { __mode = ("x"):rep(2^24) .. "k" }, {}
for i = 1, 50000 do live[i] = setmetatable({}, weak) end
while true do collectgarbage() end
