-- An order function may empty, grow or shrink the table; NaN may be among the numbers.
for moment = 1, 120, 7 do
  local list, calls = {}, 0
  for i = 1, 40 do list[i] = { i * 7 % 40 } end
  pcall(table.sort, list, function(a, b)
    calls = calls + 1
    if calls == moment then
      for i = 1, 40 do list[i] = nil end
      for i = 1, 9 do list["key" .. i] = i end
      collectgarbage()
    end
    return (a and a[1] or 0) < (b and b[1] or 0)
  end)
  assert(list[0] == nil and list[41] == nil and list.key9 == 9)
end
local numbers = {}
for i = 1, 100 do numbers[i] = i % 3 == 0 and 0 / 0 or -i end
pcall(table.sort, numbers)
assert(#numbers == 100 and numbers[0] == nil)
print("ok")
