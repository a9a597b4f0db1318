---A function that runs over several frames, as `runProcess` gives it.
---@class Task
local Task = {}

---Ends the task where it waits.
function Task:cancel() end

---Where the task stands.
---@return "running"|"waiting"|"done"|"failed"|"cancelled"
function Task:status() end
