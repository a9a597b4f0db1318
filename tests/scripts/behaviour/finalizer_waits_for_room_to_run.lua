-- A finalizer that becomes due at the bottom of a deep recursion runs later, and is not lost.
local ran = 0
local function nest(depth)
  if depth == 0 then ran = ran + 1 else string.gsub("x", "x", function() nest(depth - 1) end) end
end
local function make_garbage() getmetatable(newproxy(true)).__gc = function() nest(3) end end
local function descend()
  if not pcall(string.gsub, "x", "x", descend) then
    make_garbage()
    for _ = 1, 2 do repeat until collectgarbage("step") end
  end
end
descend()
collectgarbage()
assert(ran >= 1)
print("ok")
