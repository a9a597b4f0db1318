-- expect: time
-- A length that has to be counted key by key is charged.
local t = {}
for i = 1, 140000 do t[-i] = true end
for power = 0, 31 do t[2^power] = true end
for i = 1, 100000 do t[i] = true end
while true do local _ = #t end
