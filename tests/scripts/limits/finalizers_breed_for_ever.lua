-- expect: time
-- Finalizers that each make two more are stopped.
local model = newproxy(true)
getmetatable(model).__gc = function() newproxy(model); newproxy(model) end
newproxy(model)
local generation = 0
while true do
  generation = generation + 1
  if generation == 14 then getmetatable(model).__gc = function() newproxy(model) end end
  collectgarbage()
end
