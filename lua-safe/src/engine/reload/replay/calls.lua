-- Finds out which call of a former run a call of the new run repeats: by the text of its line, then by the rounds of
-- the loops that it is in, and then by its order.

---@type Core, Modules
local core, modules = ...
local records, timeline, history, align = modules.records, modules.timeline, modules.history, modules.align

local concat, find, next, select, type = core.concat, core.find, core.next, core.select, core.type
local NIL, append, open, same = records.NIL, records.append, records.open, records.same

local EMPTY = {}
local calls = {}

--- One round of a former loop, or all that a line has done.
---@class Round
---@field key any
---@field item any
---@field runs Run[]? the calls that it has made itself
---@field inner Round[]? the rounds of the loop in it, in order
---@field by_key table<any, Round>? the same
---@field by_item table<any, Round[]>? the same
---@field repeats table<any, Round|false>? by the key of a new round, which of those that is
---@field is_taken boolean?
---@field untaken integer? no earlier one of `inner` is left
---@field made integer? how many of `runs` have been made again

--- The former calls of one kind that one line has made.
---@class CallGroup
---@field runs Run[] in order
---@field whole Round?
---@field depths table<integer, true> the lengths of their `rounds`
---@field uses table<any, integer> how many rounds have each item
---@field made integer how many have been taken in order, whatever their rounds

--- The calls of a former run.
---@class FormerCalls
---@field groups table<string, CallGroup>
---@field is_taken table<Run, true>
---@field items table<table, table<any, true>> of the tables that the new loops go through

-- By their lines ----------------------------------------------------------------------------------------------------

---@param line string
---@return number[]
local function words_of(line)
  local words = {}
  for word in core.gmatch(line, "[%w_]+") do words[#words + 1] = core.digest(word) end
  return words
end

--- For the labels that the new text does not have, the number of the new line that is most like each.
---@param labels string[]
---@param old_text string
---@param lines string[]
---@return table<string, integer>
local function successors(labels, old_text, lines)
  local is_old, numbers, olds, news, found = {}, {}, {}, {}, {}
  for _, line in next, timeline.lines_of(old_text) do is_old[line] = true end
  for at = 1, #lines do
    if not is_old[lines[at]] and not find(lines[at], "^%-%-") then
      numbers[#numbers + 1], news[#news + 1] = at, words_of(lines[at])
    end
  end
  for at = 1, #labels do olds[at] = words_of(labels[at]) end
  for old, new in next, align.by_features(olds, news).to do
    local callee = select(3, find(labels[old], "%f[%w_]([%w_]+) ?[({'\"]"))
    if callee and find(lines[numbers[new]], callee, 1, true) then found[labels[old]] = numbers[new] end
  end
  return found
end

---@param call Run
---@param line string|integer|nil its text, or else its number in the new text
---@return string
local function group_name(call, line)
  return call.kind .. "\0" .. call.name .. "\0" .. type(line) .. (line or "")
end

--- Lists the calls of a former run. Those whose lines the new text has less often than the old one have been reworded.
---@param former Run
---@param file File? with the new text
---@return FormerCalls
function calls.list(former, file)
  local parts, lines = former.parts, file and timeline.lines_of(file.text) or EMPTY
  local text, stays, left, reworded = "\n" .. concat(lines, "\n") .. "\n", {}, {}, {}
  for at = 1, #parts do
    local label, line = parts[at].label, parts[at].line or 0
    if label and open(stays, label)[line] == nil then
      local found = left[label] ~= false and find(text, "\n" .. label .. "\n", left[label] or 1, true)
      if not found and left[label] ~= false and not find(label, "\n", 1, true) then reworded[#reworded + 1] = label end
      left[label], stays[label][line] = found and found + 1 or false, label == "" or (found and true or false)
    end
  end
  local successor = former.file and reworded[1] and successors(reworded, former.file.text, lines) or EMPTY
  local groups = {}
  for at = 1, #parts do
    local call = parts[at] --[[@as Run]]
    if call.label then
      local name = group_name(call, stays[call.label][call.line or 0] and call.label or successor[call.label])
      groups[name] = groups[name] or { runs = {}, depths = {}, uses = {}, made = 0 }
      append(groups[name], "runs", call)
    end
  end
  return { groups = groups, is_taken = {}, items = {} }
end

-- By the rounds of their loops --------------------------------------------------------------------------------------

---@param group CallGroup
local function sort_into_rounds(group)
  group.whole = {}
  for index = 1, #group.runs do
    local round, rounds = group.whole --[[@as Round]], group.runs[index].rounds or EMPTY
    for at = 1, #rounds - 1, 2 do
      local key, item = rounds[at], rounds[at + 1]
      if not open(round, "by_key")[key] then
        round.by_key[key], group.uses[item] = { key = key, item = item }, (group.uses[item] or 0) + 1
        append(round, "inner", round.by_key[key])
        append(open(round, "by_item"), item, round.by_key[key])
      end
      round = round.by_key[key]
    end
    group.depths[#rounds] = true
    append(round, "runs", group.runs[index])
  end
end

---@param value any
---@return any
local function kept(value) return history.kept[value] or value end

--- Whether the new order has a table that a former run had.
---@param value any
---@return boolean
local function lives_on(value)
  return type(value) == "table" and value ~= NIL and records.births[value] ~= nil
    and not history.replaced[records.births[value]]
end

--- Whether a former round's item may still come up in the new loop.
---@param former FormerCalls
---@param group CallGroup
---@param item any
---@param source table? what the new loop goes through
---@return boolean
local function is_still_listed(former, group, item, source)
  if not source then return group.uses[item] == 1 and lives_on(item) end
  if not former.items[source] then
    local items = open(former.items, source)
    for _, value in next, source do
      if core.rawequal(value, value) then items[kept(value)] = true end
    end
  end
  return former.items[source][item] or false
end

--- The former round that had this item under another key.
---@param outer Round
---@param group CallGroup
---@param item any
---@param source table?
---@return Round?
local function moved_round(outer, group, item, source)
  local rounds = item ~= NIL and (source or group.uses[item] == 1) and outer.by_item[item] or EMPTY
  for at = 1, #rounds do
    local round = rounds[at]
    if not round.is_taken and not (source and same(kept(core.get(source, round.key)), item)) then return round end
  end
end

--- The first former round that is left, if its key is of a sort that the new loop does not have.
---@param outer Round
---@param key any
---@param step number?
---@return Round?
local function stranded_round(outer, key, step)
  local at = outer.untaken or 1
  while outer.inner[at] and outer.inner[at].is_taken do at = at + 1 end
  local round = outer.inner[at]
  outer.untaken = at
  if not round or type(round.key) ~= type(key) then return nil end
  if type(key) == "table" then return not lives_on(round.key) and round or nil end
  return step and type(key) == "number" and (round.key - key) % step ~= 0 and round or nil
end

--- Decides which of the former rounds within one a new round repeats.
---@param former FormerCalls
---@param group CallGroup
---@param outer Round
---@param loops Loops
---@param level integer
---@return Round?
local function repeated_round(former, group, outer, loops, level)
  local key, item = kept(loops.rounds[2 * level - 1]), kept(loops.rounds[2 * level])
  local repeats, source = open(outer, "repeats"), loops.tables[level]
  if not outer.inner or repeats[key] ~= nil then return repeats[key] or nil end
  local in_place = outer.by_key[key] and not outer.by_key[key].is_taken and outer.by_key[key] or nil
  ---@type Round?
  local round = in_place and same(in_place.item, item) and in_place or moved_round(outer, group, item, source)
  if not round and in_place then
    round = (type(key) ~= "number" or not is_still_listed(former, group, in_place.item, source)) and in_place or nil
  elseif not round then
    round = stranded_round(outer, key, loops.steps[level])
  end
  if round then round.is_taken = true end
  repeats[key] = round or false
  return round
end

---@param former FormerCalls
---@param list Round|CallGroup
---@return Run?
local function take_next(former, list)
  local runs, made = list.runs or EMPTY, list.made or 0
  while former.is_taken[runs[made + 1]] do made = made + 1 end
  list.made = made
  if runs[made + 1] then former.is_taken[runs[made + 1]] = true end
  return runs[made + 1]
end

---@param former FormerCalls
---@param group CallGroup
---@param loops Loops?
---@return Run?
local function take_from(former, group, loops)
  if not group.whole then sort_into_rounds(group) end
  local round, length = group.whole, loops and #loops.rounds or 0
  -- The loops have been rewritten, so their rounds say nothing.
  if not group.depths[length] then return take_next(former, group) end
  for level = 1, length / 2 do
    round = round and repeated_round(former, group, round, loops --[[@as Loops]], level)
  end
  return round and take_next(former, round)
end

--- The groups that may have the call which a new one repeats, the likeliest first.
---@param former FormerCalls
---@param call Run
---@return CallGroup[]
local function groups_for(former, call)
  local groups = { former.groups[group_name(call, call.label)] }
  groups[#groups + 1] = call.line and former.groups[group_name(call, call.line)]
  groups[#groups + 1] = former.groups[group_name(call, nil)]
  return groups
end

--- The first call that a line made before, if the new run has only now come to that line.
---@param former FormerCalls
---@param call Run
---@return Run?
function calls.first_of_line(former, call)
  local group = groups_for(former, call)[1]
  return group and not group.whole and group.runs[1] or nil
end

--- Gives the former call that a new one repeats, if there is one. No later call gets the same.
---@param former FormerCalls
---@param call Run
---@param loops Loops?
---@return Run?
function calls.take(former, call, loops)
  local groups = groups_for(former, call)
  for at = 1, #groups do
    local run = take_from(former, groups[at], loops)
    if run then return run end
  end
end

return calls
