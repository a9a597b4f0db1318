-- Calls handlers from inside a coroutine, where they can wait.
--
-- A snapshot cannot hold a call of the engine's private code, since a later release has other code. So there a
-- call such as `SendEvent` keeps its progress in a *job*, and leaves the stack by a tail call to the small loop
-- of `waitable.lua`. That knows the job only by its *level*, which is its number among those of the thread.

---@type Host, Modules
local host, modules = ...
local calls = modules.calls

local budgets_used, stack_of_thread, switched_off = host.budgets_used, calls.stack, calls.switched_off

---@class Job
---@field kind Kind
---@field next fun(job: Job): any, ... gives the next subject, its handler and the arguments; or `false` and the results
---@field subject any that of the handler that is running
---@field wants_answer boolean? whether the first handler that returns a value ends it
---@field top integer that of the thread's stack when it began
---@field id integer with the next two, what `jobs.has_time` has read last
---@field used number
---@field own_used number?
---@field [any] any

local jobs = {}

--- Reads the budgets before a handler of this mod runs, and gives whether the mod has time left.
---@param job Job
---@param id integer
---@return boolean
local function has_time(job, id)
  job.id, job.used, job.own_used = id, budgets_used(id)
  return job.own_used ~= nil
end
jobs.has_time = has_time

--- Whether a hook or a subscription is to be called now.
---@param job Job
---@param entry Entry
---@param id integer
---@return boolean
function jobs.may_call(job, entry, id)
  local off = switched_off[id]
  return entry.handler and has_time(job, id) and not (off and calls.drop_if_off(off, entry))
end

--- Makes `subject` the running handler, or ends the job if there is none.
---@param stack Stack
---@param level integer
---@param job Job
---@param subject any
---@return integer|false, ...
local function enter(stack, level, job, subject, ...)
  if not subject then
    stack.jobs[level], stack.level = nil, level - 1
    return false, ...
  end
  local top = job.top
  stack[top + 1], stack[top + 2], stack[top + 3], job.subject = job.kind, subject, job.used, subject
  stack.top = top + 3
  return job.id, ...
end
jobs.enter = enter

--- Takes the outcome of a job's handler. Gives the next one's mod, the handler and its arguments, or else `false`
--- and the job's results.
---@param level integer
---@param ok boolean
---@return integer|false, ...
local function advance(level, ok, ...)
  local stack = stack_of_thread()
  local job = stack.jobs and stack.jobs[level]
  if not job then return false end
  -- An error of the engine's own, such as a lack of memory, may have left inner jobs unfinished.
  for inner = stack.level, level + 1, -1 do stack.jobs[inner] = nil end
  stack.level, stack.top, stack[job.top + 2] = level, job.top, false
  if not ok then
    calls.report((...), job.kind, job.subject, job.own_used)
  elseif job.wants_answer and (...) ~= nil then
    return enter(stack, level, job, false, ...)
  end
  return enter(stack, level, job, job.next(job))
end

local loop = modules.waitable.loop(advance, calls.protected)
host.name(_G, "advance", advance)
host.name(_G, "protected", calls.protected)

--- Gives a job the next level of a thread.
---@param stack Stack
---@param job Job
---@return integer
local function push(stack, job)
  local level, all = (stack.level or 0) + 1, stack.jobs or {}
  job.top, all[level] = stack.top, job
  stack.jobs, stack.level = all, level
  return level
end
jobs.push = push

--- Runs a job, and gives its results. Each of the engine's functions on the way here has to make a tail call.
---@param job Job
---@return any ...
function jobs.run(job)
  local stack = stack_of_thread()
  local level = push(stack, job)
  return loop(level, enter(stack, level, job, job.next(job)))
end

return jobs
