-- A finalizer that collects, steps or allocates starts no other finalizer, and each
-- runs once, the newest first.
local depth, ran = 0, {}
local function make_garbage()
  local objects = {}
  for i = 1, 300 do
    objects[i] = newproxy(true)
    getmetatable(objects[i]).__gc = function()
      depth = depth + 1
      ran[#ran + 1] = depth == 1 and i
      if i % 30 == 0 then collectgarbage() end
      if i % 7 == 0 then coroutine.wrap(function() collectgarbage("step", 1000) end)() end
      local _ = ("x"):rep(20000 + i)
      depth = depth - 1
    end
  end
end
make_garbage()
collectgarbage()
collectgarbage()
assert(#ran == 300)
for i = 1, 300 do assert(ran[i] == 301 - i) end
print("ok")
