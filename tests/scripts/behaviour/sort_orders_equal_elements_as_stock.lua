-- Elements that compare equal end up where stock Lua 5.1.5 leaves them.
local list = {}
for i = 1, 24 do list[i] = i end
table.sort(list, function(a, b) return a % 3 < b % 3 end)
assert(table.concat(list, " ") == "24 15 9 18 21 6 12 3 1 7 19 22 4 16 13 10 17 2 5 23 20 11 14 8")
print("ok")
