-- Says which script object a new task belongs to.

---@type Host, Modules
local host, modules = ...
local calls, registry, phases, creators = modules.calls, modules.registry, modules.phases, modules.creators

local getmetatable, next, rawequal, rawget, type = getmetatable, next, rawequal, rawget, type
local records, running, main = registry.records, host.running, calls.main

local task_owners = {}

---@param holder table
---@param value function
---@return boolean
local function holds(holder, value)
  for _, held in next, holder do
    if rawequal(held, value) then return true end
  end
  return false
end

--- The record of a script object, if `body` is one of its methods, or a method of a base class that it overrides.
--- If an `__index` function decides what its methods are, any function counts.
---@param body function
---@param object table
---@return Record?
local function record_if_method(body, object)
  local record = records.items[object]
  if not record then return nil end
  local class = record.class.value
  for _ = 1, 100 do
    if holds(class, body) then return record end
    local metatable = getmetatable(class)
    class = type(metatable) == "table" and rawget(metatable, "__index")
    if type(class) ~= "table" then break end
  end
  return (type(class) == "function" or holds(object, body)) and record or nil
end

--- The script object that a new task belongs to, and its name: that of the innermost running method, or else of
--- the running handler.
---@param is_in_task boolean
---@param chosen any the object that the host has chosen, if any
---@return table?, string?
function task_owners.find(is_in_task, chosen)
  if chosen and records.items[chosen] then registry.chain_of(records.items[chosen]) end
  local record = phases.count > 0 and host.find_receiver(record_if_method)
  if not (record or main.top > 0 or registry.watcher or running()) then return nil end
  if registry.watcher and registry.watcher.on_task(is_in_task) then return nil end
  record = record or calls.owner(is_in_task)
  if not record then return creators.owner_of_loose_task() end
  if record.state == registry.GONE then return nil end
  registry.chain_of(record)
  return record.value, record.class and record.name .. " #" .. record.serial or nil
end

return task_owners
