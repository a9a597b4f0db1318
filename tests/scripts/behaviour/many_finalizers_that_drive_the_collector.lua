-- A long queue of finalizers that each step the collector, or stop and restart it,
-- takes time in proportion to its length. Otherwise it would use up the budget.
local total = 50000
local function run(action)
  local finalized = 0
  local function make_garbage()
    local model = newproxy(true)
    getmetatable(model).__gc = function() finalized = finalized + 1; action() end
    local objects = {}
    for i = 2, total do objects[i] = newproxy(model) end
  end
  collectgarbage("stop")
  make_garbage()
  collectgarbage()
  assert(finalized == total)
end
run(function() collectgarbage("step") end)
run(function() collectgarbage("stop"); collectgarbage("restart") end)
run(function() local _ = { {}, {} } end)
print("ok")
