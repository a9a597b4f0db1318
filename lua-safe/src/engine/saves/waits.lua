-- A save holds no task, but it lists the signals that the tasks of no script object wait for, for `signals.lua`.

---@type Host, Modules
local host, modules = ...
local records = modules.registry.records

local next, sort, type = next, table.sort, type

local waits = {}

--- The record of a script object that has not ended.
---@param value any
---@return Record?
local function script_record(value)
  local record = records.items[value]
  return record and record.class and record or nil
end
waits.script_record = script_record

--- Stands for the code of a task.
---@param calls WaitingCall[]
---@return integer
function waits.code_of(calls) return calls[1] and host.hashes_of(calls[1][1]) or 0 end

---@param code integer
---@param name any
---@return string
function waits.text_of(code, name)
  local kind = type(name)
  return code .. " " .. (kind == "string" and "'" .. host.hash_of_text(name) or kind == "number" and name or kind)
end

--- In order.
---@return string[]
function waits.list()
  local list, is_listed = {}, {}
  for _, id in next, host.tasks_waiting_for() do
    local thread, name, owner = host.signal_wait(id)
    if not (script_record(owner) or script_record(name)) then
      local text = waits.text_of(waits.code_of(host.waiting_calls(thread)), name)
      if not is_listed[text] then is_listed[text], list[#list + 1] = true, text end
    end
  end
  sort(list)
  return list
end

return waits
