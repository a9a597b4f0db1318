-- expect: time
-- Walking a big table that has been emptied is charged for its slots.
local t = {}
for i = 1, 500000 do t[i] = i end
for i = 1, 500000 do t[i] = nil end
while true do
  for _ in pairs(t) do end
  next(t)
end
