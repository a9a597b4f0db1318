-- frames: 0
-- A plain yield at a task's top waits one frame, and a script cannot resume a task behind the scheduler.
local thread, inner, rounds = nil, nil, 0
local task = runProcess(function(...)
  assert(select("#", ...) == 3)
  thread = coroutine.running()
  assert(select("#", coroutine.yield("ignored")) == 0)
  rounds = 1
  coroutine.wrap(function() inner = coroutine.running(); waitFrames(1) end)()
  rounds = 2
end, nil, 2, nil)
assert(task:status() == "waiting" and not coroutine.resume(thread))
wakeUpWaitingThreads(0)
assert(rounds == 1 and not coroutine.resume(thread) and not coroutine.resume(inner))
wakeUpWaitingThreads(0)
assert(rounds == 2 and task:status() == "done")

local worked, message = coroutine.resume(coroutine.create(function() waitFrames(1) end))
assert(not worked and message:find("waitFrames cannot wait here: it is outside a task", 1, true), message)
print("ok")
