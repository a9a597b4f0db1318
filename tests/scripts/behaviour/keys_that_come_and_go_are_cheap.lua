-- Replacing keys in a table that is just full, or beside a long list, does not
-- rebuild it each time. Doing so would use up the budget.
local full = {}
for i = 1, 32768 do full[i + 0.5] = true end
for i = 1, 60000 do
  full[i + 0.5] = nil
  full[i + 32768.5] = true
end
assert(full[60001.5] and not full[60000.5])

local list = {}
for i = 1, 262144 do list[i] = i end
list.a, list.b = 1, 2
for i = 1, 60000 do
  list[-i] = true
  list[1 - i] = nil
end
assert(#list == 262144 and list[-60000] and not list[-59999])
print("ok")
