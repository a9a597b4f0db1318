-- frames: 0
-- A task that a method starts belongs to that method's object, whoever has called it.
local function start() local task = runProcess(waitSignal, "never"); return task end
local planner = {}
function planner:Plan() self.task = start() end
Door, Guard = ScriptObject(), ScriptObject()
function Door:Open() return runProcess(waitSignal, "never") end
local door = CreateScriptObject("Door")
function Guard:Start()
  self.opening = door:Open()
  planner:Plan()
end
local guard, by_top_level, free = CreateScriptObject("Guard"), door:Open(), start()
local by_task
local outer = runProcess(function() by_task = door:Open(); waitSignal("never") end)

guard:Destroy()
assert(guard.opening:status() == "waiting" and planner.task:status() == "cancelled")
door:Destroy()
for _, task in ipairs { guard.opening, by_top_level, by_task } do assert(task:status() == "cancelled") end
assert(free:status() == "waiting" and outer:status() == "waiting")
print("ok")
