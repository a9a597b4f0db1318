-- expect: time
-- Varargs and unpack are charged for each value.
local values = {}
for i = 1, 7000 do values[i] = i end
local function pass(...) return ... end
while true do pass(pass(pass(unpack(values)))) end
