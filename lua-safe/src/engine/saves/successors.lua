-- Pairs the objects that a restore ends with the saved ones that come in their places, for `signals.lua`.

---@type Host, Modules
local _, modules = ...
local waits = modules.waits

local match, next, sort, tonumber = string.match, next, table.sort, tonumber

--- What a task and a listed one can agree in, best first. The second is for code that has been edited.
local LIKENESSES = { { "code", "strings", "numbers" }, { "strings", "numbers" }, { "code", "strings" } }

local successors = {}

--- Those that have no partner yet, by what they have in these fields, in the order of their objects.
---@param watches Watch[]
---@param fields string[]
---@param is_paired table<Watch, true>
---@return table<string, Watch[]>
local function group(watches, fields, is_paired)
  local groups = {}
  for _, it in next, watches do
    local key = ""
    for _, field in next, fields do key = key .. it[field] .. " " end
    groups[key] = groups[key] or {}
    groups[key][#groups[key] + 1] = not is_paired[it] and it or nil
  end
  return groups
end

--- Calls `visit` with each task that waits for an object and the listed one that it is.
---@param watches Watch[]
---@param listed string[]
---@param visit fun(record: Record, number: integer)
local function pair_watches(watches, listed, visit)
  local saved, is_paired = {}, {}
  for _, text in next, listed do
    local code, strings, numbers, number = match(text, "^#(%d+) (%d+) (%d+) (%d+)$")
    saved[#saved + 1] = code and { code = code, strings = strings, numbers = numbers, number = tonumber(number) }
  end
  sort(saved, function(a, b) return a.number < b.number end)
  sort(watches, function(a, b) return a.record.serial < b.record.serial end)
  for _, fields in next, LIKENESSES do
    local theirs = group(saved, fields, is_paired)
    for key, ours in next, group(watches, fields, is_paired) do
      for at, it in next, theirs[key] and #theirs[key] == #ours and ours or {} do
        is_paired[it], is_paired[theirs[key][at]] = true, true
        visit(it.record, theirs[key][at].number)
      end
    end
  end
end

--- An object that a task waits for gets the one that this task waited for in the game that saved, or none. The others
--- get those of their kind that are left, oldest first.
---@param old Record[]
---@param added Record[]
---@param listed string[] from `waits.list`
---@param watches Watch[]
---@return table<integer, Record|false> by the serials of the old ones
function successors.pair(old, added, listed, watches)
  local of_kind, found, is_taken = {}, {}, {}
  for _, record in next, added do
    local kind = waits.kind_of(record)
    of_kind[kind] = of_kind[kind] or { first = 1 }
    of_kind[kind][#of_kind[kind] + 1] = record
  end
  for _, it in next, watches do found[it.record.serial] = false end
  pair_watches(watches, listed, function(record, number)
    local saved = (of_kind[waits.kind_of(record)] or {})[number]
    if saved and not (is_taken[saved.serial] or found[record.serial]) then
      found[record.serial], is_taken[saved.serial] = saved, true
    end
  end)
  for _, record in next, old do
    local queue = found[record.serial] == nil and of_kind[waits.kind_of(record)]
    while queue and queue[queue.first] and is_taken[queue[queue.first].serial] do queue.first = queue.first + 1 end
    if queue then found[record.serial], queue.first = queue[queue.first], queue.first + 1 end
  end
  return found
end

return successors
