-- frames: 0
-- Within one long step, a signal that is due earlier wins over a time-out, and neither wakes twice.
local log = {}
local door = {}
runProcess(function()
  log[#log + 1] = tostring((waitSignal(door, 2)))
  log[#log + 1] = tostring((waitSignal(door, 2)))
  waitSignal("other")
  log[#log + 1] = "woke twice"
end)
runProcess(function() waitSeconds(1); signal(door) end)
signal({})
wakeUpWaitingThreads(5)
assert(table.concat(log, " ") == "true")
wakeUpWaitingThreads(5)
signal(door)
assert(table.concat(log, " ") == "true false", table.concat(log, " "))
print("ok")
