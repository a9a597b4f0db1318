-- A full collection raises a finalizer's error value as it is, and the other
-- finalizers still run. A step does not raise it.
local thrown, ran = {}, 0
local function make_garbage()
  collectgarbage("stop")
  for _ = 1, 3 do getmetatable(newproxy(true)).__gc = function() ran = ran + 1; error(thrown) end end
end
make_garbage()
local ok, caught = pcall(collectgarbage)
assert(not ok and caught == thrown)
for _ = 1, 3 do pcall(collectgarbage) end
assert(ran == 3)

make_garbage()
for _ = 1, 2 do repeat until collectgarbage("step") end
assert(ran == 6)
print("ok")
