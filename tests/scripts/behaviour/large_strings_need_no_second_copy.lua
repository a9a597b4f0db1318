-- A result of known length may take most of the memory limit of 64 MiB.
local piece = ("x"):rep(2 ^ 20)
assert(#piece:rep(48) == 48 * 2 ^ 20)
local list = {}
for i = 1, 48 do list[i] = piece end
assert(#table.concat(list, ",") == 48 * 2 ^ 20 + 47)
assert(#("x"):rep(24):gsub("x", { x = piece }) == 24 * 2 ^ 20)
assert((""):rep(2 ^ 62) == "")
print("ok")
