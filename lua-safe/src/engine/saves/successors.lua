-- Pairs the objects that a restore ends with the saved ones that come in their places, for `signals.lua`.

---@type Host, Modules
local _, modules = ...
local waits = modules.waits

local match, next, tonumber = string.match, next, tonumber

local successors = {}

--- An object that a task waits for gets the one that this task waited for in the game that saved. The others get those
--- of their kind that are left, oldest first.
---@param old Record[]
---@param added Record[]
---@param listed string[] from `waits.list`
---@return table<integer, Record> by the serials of the old ones
function successors.pair(old, added, listed)
  local of_kind, found, is_taken, awaited = {}, {}, {}, waits.awaited()
  for _, record in next, added do
    local kind = waits.kind_of(record)
    of_kind[kind] = of_kind[kind] or { first = 1 }
    of_kind[kind][#of_kind[kind] + 1] = record
  end
  for _, text in next, listed do
    local key, number = match(text, "^(#.*) (%d+)$")
    local record = awaited[key]
    local saved = record and (of_kind[waits.kind_of(record)] or {})[tonumber(number)]
    if saved and not (is_taken[saved.serial] or found[record.serial]) then
      found[record.serial], is_taken[saved.serial] = saved, true
    end
  end
  for _, record in next, old do
    local queue = not found[record.serial] and of_kind[waits.kind_of(record)]
    while queue and queue[queue.first] and is_taken[queue[queue.first].serial] do queue.first = queue.first + 1 end
    if queue then found[record.serial], queue.first = queue[queue.first], queue.first + 1 end
  end
  return found
end

return successors
