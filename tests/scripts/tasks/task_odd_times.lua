-- frames: 0
-- Times that are negative, huge or no number; steps that do not add up exactly; frames among timers.
local log = {}
local function after(wait, amount, name)
  return runProcess(function() wait(amount); log[#log + 1] = name end)
end
local function step(seconds)
  log = {}
  wakeUpWaitingThreads(seconds)
  return table.concat(log, " ")
end

after(waitSeconds, -1, "negative"); after(waitSeconds, 0, "zero"); after(waitFrames, 0, "no frames")
after(waitFrames, 1.5, "fraction")
local forever = { after(waitSeconds, math.huge), after(waitSeconds, 1e300), after(waitFrames, math.huge) }
assert(#log == 0)
assert(step(0) == "negative zero no frames")
assert(step(1e9) == "fraction")

after(waitSeconds, 1, "second")
for _ = 1, 59 do assert(step(1 / 60) == "") end
assert(step(1 / 60) == "second")

after(waitFrames, 1, "frame"); after(waitSeconds, 0.1 + 0.2, "sum"); after(waitSeconds, 0.3, "plain")
assert(step(0.5) == "sum plain frame")

local rounds = 0
runProcess(function() while true do waitSeconds(0); rounds = rounds + 1 end end)
step(100)
assert(rounds == 1)
for _, task in ipairs(forever) do assert(task:status() == "waiting") end

local refused = 0
local function refuses(expected, ...)
  local worked, message = pcall(...)
  assert(not worked and message:find(expected, 1, true), message)
  refused = refused + 1
end
runProcess(function()
  refuses("#1 to 'waitSeconds' (expected a number of seconds, got NaN)", waitSeconds, 0 / 0)
  refuses("#1 to 'waitFrames'", waitFrames, "soon")
  refuses("#2 to 'waitSignal'", waitSignal, "x", 0 / 0)
  refuses("#1 to 'waitSignal' (expected the name of a signal, got nil)", waitSignal, nil)
  refuses("#1 to 'signal'", signal, 0 / 0)
  refuses("#1 to 'runProcess'", runProcess, nil)
  refuses("#1 to 'wakeUpWaitingThreads'", wakeUpWaitingThreads, -1)
  refuses("#1 to 'wakeUpWaitingThreads'", wakeUpWaitingThreads, 0 / 0)
end)
assert(refused == 8)
print("ok")
