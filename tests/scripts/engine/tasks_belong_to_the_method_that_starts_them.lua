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

-- What counts is that the function is a method of its first argument, and not what that is called.
Gate, Portal = ScriptObject(), ScriptObject()
setmetatable(Portal, { __index = Gate })
function Gate.Open(_) return start() end
function Gate.Shut(...) return start(...) end
function Portal.Open(this) return Gate.Open(this) end
function Portal.Hum(_) return coroutine.wrap(start)() end
local function inspect(self) return start(self), nil end
local portal = CreateScriptObject("Portal")
local of_helper, tasks = inspect(portal), { portal:Open(), Gate.Open(portal), portal:Shut(), portal:Hum() }
portal:Destroy()
for at, task in ipairs(tasks) do assert(task:status() == "cancelled", at) end
assert(of_helper:status() == "waiting")
print("ok")
