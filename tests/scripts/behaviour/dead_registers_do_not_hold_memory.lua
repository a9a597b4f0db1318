-- What a finished call or block has left in registers is garbage too, when a
-- growing table needs the room.
local function hoard(_, _, _, _, _, _, _, _, _, _)
  local block = ("x"):rep(44 * 2^20)
  return #block
end

local function grow(holder)
  hoard()
  for i = 1, 2^20 + 1 do holder.list[i], holder.last = i, -i end
  return select("#", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
end

local holder = { list = {} }
grow(holder)
assert(#holder.list == 2^20 + 1 and holder.list[2^20 + 1] == -holder.last)
print("ok")
