-- insert, remove, concat and maxn are right in the array part, outside it, and past 32 bits.
local list = {}
for i = 20, 1, -1 do list[i] = i end
table.insert(list, 1, 0)
assert(table.remove(list, 11) == 10 and #list == 20)
assert(table.concat(list, " ") == "0 1 2 3 4 5 6 7 8 9 11 12 13 14 15 16 17 18 19 20")
assert(select("#", table.remove(list, 2 ^ 32 + 1)) == 0 and #list == 20)

list = { "a", [0] = "zero" }
table.insert(list, 0, "new")
assert(table.concat(list, " ", 0, 2) == "new zero a")
assert(select(2, pcall(table.insert, list, -2 ^ 32 + 1, "far")):find("position out of bounds"))
assert(not pcall(table.insert, list, 2 ^ 63, "far") and not pcall(table.insert, list, 0 / 0, "far"))

list = { "first", [2 ^ 32 + 1] = "x", [2 ^ 32 + 2] = "y" }
assert(table.concat(list, "", 2 ^ 32 + 1, 2 ^ 32 + 2) == "xy" and table.maxn(list) == 2 ^ 32 + 2)
assert(select(2, pcall(table.concat, list, "", 2 ^ 32, 2 ^ 33)):find("at index 4294967296"))
print("ok")
