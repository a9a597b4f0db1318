-- A save holds no task, but it lists what the tasks of no script object wait for, for `signals.lua`.

---@type Host, Modules
local host, modules = ...
local records = modules.registry.records

local concat, next, sort, type = table.concat, next, table.sort, type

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

---@param code integer|string
---@param name any
---@return string
function waits.text_of(code, name)
  local kind = type(name)
  return code .. " " .. (kind == "string" and "'" .. host.hash_of_text(name) or kind == "number" and name or kind)
end

--- Stands for a task of this code that has a `waitSignal`, and is in another wait.
---@param code integer
---@return string
function waits.pause_of(code) return "~" .. code end

--- A task that waits for a script object, and what tells it from the others.
---@class Watch
---@field record Record?
---@field code string
---@field strings string a digest of the class's name and of the strings that its function has
---@field numbers string the same for its numbers
---@field number integer? in a save, the object's place among those of its kind

---@param calls WaitingCall[]
---@param record Record
---@return Watch
local function watch_of(calls, record)
  local sums = { string = host.hash_of_text(record.name), number = 0 }
  for _, values in next, calls[1] and { calls[1][3], host.upvalues_of(calls[1][1]) } or {} do
    for _, value in next, values do
      local kind = type(value)
      if sums[kind] then sums[kind] = (sums[kind] + host.hash_of_text(value .. "")) % 2 ^ 32 end
    end
  end
  local code = waits.code_of(calls) .. ""
  return { record = record, code = code, strings = sums.string .. "", numbers = sums.number .. "" }
end

---@param calls WaitingCall[]
---@param known table<integer, boolean> by the hashes of functions
---@return boolean
local function mentions_signals(calls, known)
  for _, it in next, calls do
    local hash = host.hashes_of(it[1])
    if known[hash] == nil then
      local _, constants = host.instructions(it[1])
      known[hash] = host.upvalues_of(it[1]).waitSignal ~= nil
      for _, constant in next, constants or {} do known[hash] = known[hash] or constant == "waitSignal" end
    end
    if known[hash] then return true end
  end
  return false
end

--- Of the tasks of no script object: the texts of their waits as a set, and those that wait for an object.
---@return table<string, true>, Watch[]
function waits.survey()
  local texts, watches, is_listed = {}, {}, {}
  for _, id in next, host.tasks_waiting_for() do
    local thread, name, owner = host.signal_wait(id)
    local record, calls = script_record(name), not script_record(owner) and host.waiting_calls(thread)
    if calls and record then watches[#watches + 1] = watch_of(calls, record) end
    if calls and not record then texts[waits.text_of(waits.code_of(calls), name)] = true end
    is_listed[host.address(thread)] = true
  end
  local known, threads, owners = {}, host.task_threads()
  for at, thread in next, threads do
    local calls = not (is_listed[host.address(thread)] or script_record(owners[at])) and host.waiting_calls(thread)
    if calls and mentions_signals(calls, known) then texts[waits.pause_of(waits.code_of(calls))] = true end
  end
  return texts, watches
end

--- What objects have to agree in for one to come in the place of the other.
---@param record Record
---@return string
function waits.kind_of(record) return host.address(record.class) .. " " .. record.id end

--- In order.
---@return string[]
function waits.list()
  local list, counts, numbers, texts, watches = {}, {}, {}, waits.survey()
  for _, record in next, watches[1] and modules.objects.list(nil) or {} do
    local kind = waits.kind_of(record)
    counts[kind] = (counts[kind] or 0) + 1
    numbers[record.serial] = counts[kind]
  end
  for _, it in next, watches do
    local number = numbers[it.record.serial]
    if number then texts["#" .. concat({ it.code, it.strings, it.numbers, number }, " ")] = true end
  end
  for text in next, texts do list[#list + 1] = text end
  sort(list)
  return list
end

return waits
