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

--- The tasks of no script object that wait for a signal, each with its calls and the signal's name.
---@return [WaitingCall[], any][]
local function free_waits()
  local found = {}
  for _, id in next, host.tasks_waiting_for() do
    local thread, name, owner = host.signal_wait(id)
    found[#found + 1] = not script_record(owner) and { host.waiting_calls(thread), name } or nil
  end
  return found
end

--- Tells apart the tasks of one function by the strings that it has been given or has captured.
---@param calls WaitingCall[]
---@param record Record the object that the task waits for
---@return string
local function watcher_of(calls, record)
  local sum = host.hash_of_text(record.name)
  for _, values in next, calls[1] and { calls[1][3], host.upvalues_of(calls[1][1]) } or {} do
    for _, value in next, values do sum = sum + (type(value) == "string" and host.hash_of_text(value) or 0) end
  end
  return "#" .. waits.code_of(calls) .. " " .. sum % 2 ^ 32
end

--- The objects that those tasks wait for, by what stands for the task. It has `false` where that is several.
---@return table<string, Record|false>
function waits.awaited()
  local found = {}
  for _, it in next, free_waits() do
    local record = script_record(it[2])
    local key = record and watcher_of(it[1], record)
    if key then found[key] = (found[key] == nil or found[key] == record) and record end
  end
  return found
end

--- What objects have to agree in for one to come in the place of the other.
---@param record Record
---@return string
function waits.kind_of(record) return host.address(record.class) .. " " .. record.id end

--- In order.
---@return string[]
function waits.list()
  local list, is_listed, awaited, counts, numbers = {}, {}, waits.awaited(), {}, {}
  for _, it in next, free_waits() do
    local text = not script_record(it[2]) and waits.text_of(waits.code_of(it[1]), it[2])
    if text and not is_listed[text] then is_listed[text], list[#list + 1] = true, text end
  end
  for _, record in next, next(awaited) and modules.objects.list(nil) or {} do
    local kind = waits.kind_of(record)
    counts[kind] = (counts[kind] or 0) + 1
    numbers[record.serial] = counts[kind]
  end
  for key, record in next, awaited do
    list[#list + 1] = record and numbers[record.serial] and key .. " " .. numbers[record.serial] or nil
  end
  sort(list)
  return list
end

return waits
