-- frames: 0
-- A task can cancel itself, the one that woke it, or one that the same signal has yet to reach.
local log = {}
local function note(text) log[#log + 1] = text end

local itself
itself = runProcess(function()
  waitSignal("self")
  note(itself:status())
  pcall(coroutine.wrap(function() itself:cancel() end))
  note("went on")
end)
signal("self")
assert(itself:status() == "cancelled")

local signaller, later
local listener = runProcess(function()
  waitSignal("inner")
  note(signaller:status())
  signaller:cancel()
  later:cancel()
  note("listener")
end)
later = runProcess(function() waitSignal("inner"); note("later") end)
runProcess(function() waitSignal("inner"); note("last") end)
signaller = runProcess(function() waitSignal("outer"); signal("inner"); note("signaller") end)
signal("outer")
listener:cancel()
assert(listener:status() == "done" and signaller:status() == "cancelled")

-- Under a native call it cannot stop at once, and ends at its next wait.
local sorter
sorter = runProcess(function()
  waitSignal("sort")
  table.sort({ 2, 1 }, function(a, b) sorter:cancel(); return a < b end)
  note(sorter:status())
  waitSignal("sort")
  note("woke")
end)
signal("sort")
signal("sort")
assert(table.concat(log, " ") == "running running listener last cancelled", table.concat(log, " "))

local inner
runProcess(function()
  inner = coroutine.create(function() waitSeconds(1) end)
  coroutine.resume(inner)
end):cancel()
assert(coroutine.status(inner) == "dead")
print("ok")
