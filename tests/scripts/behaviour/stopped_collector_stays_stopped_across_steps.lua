-- After "stop", steps do their work and nothing more. "restart" and a full
-- collection both end the stop.
local function survives_garbage()
  local weak = setmetatable({ {} }, { __mode = "v" })
  for _ = 1, 60000 do local _ = {} end
  return weak[1] ~= nil
end
collectgarbage()
collectgarbage("stop")
collectgarbage("step")
assert(survives_garbage())
repeat until collectgarbage("step")
assert(survives_garbage())
collectgarbage("restart")
assert(not survives_garbage())
collectgarbage("stop")
collectgarbage()
assert(not survives_garbage())
print("ok")
