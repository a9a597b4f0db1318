-- frames: 0
-- After a wait, the right message handler runs, sees the whole stack, and stack overflow is still caught.
local log = {}
local function deep() waitFrames(1); error("late") end
local function recurse() return 1 + recurse() end
local task = runProcess(function()
  xpcall(function()
    local _, trace = xpcall(function() deep() end, debug.traceback)
    log[#log + 1] = trace:find("late") and trace:find("in function 'deep'") and "inner"
    waitFrames(1)
    error("outer", 0)
  end, function(message) log[#log + 1] = message end)
  local _, message = pcall(function() waitFrames(1); recurse() end)
  log[#log + 1] = message:match("stack overflow")
  xpcall(error, function() log[#log + 1] = select(2, pcall(waitFrames, 1)):match("waitFrames") end)
end)
for _ = 1, 3 do wakeUpWaitingThreads(0) end
assert(table.concat(log, ",") == "inner,outer,stack overflow,waitFrames", table.concat(log, ","))
assert(task:status() == "done")
print("ok")
