-- A restore replaces the tables that top levels have put into `storage` by copies. This records which is the copy of
-- which, so that an edit finds the items of a list again.

---@type Core, Modules, Modules
local core, modules, engine = ...
local records = modules.records

local next, rawequal, rawget, type = core.next, core.rawequal, core.rawget, core.type
local births, originals, is_object = records.births, records.originals, records.is_object

--- One such table, as it was before a restore.
---@class Original
---@field table table the one that the top level has made
---@field present table that, or its copy
---@field marks number[]
---@field fields table<string, Original>
---@field items Original[]
---@field length integer

--- The positions of an item's marks.
local ALL, STRINGS = 1, 2

local copies = {}

--- Digests of all of an item's plain fields, and of its strings if it has any.
---@param item table
---@return number[]
local function marks_of(item)
  local all, strings = 0, 0
  for key, value in next, item do
    local digest = not (is_object(key) or is_object(value)) and core.digest(key, value) % 2 ^ 32 or 0
    all, strings = all + digest, strings + (type(value) == "string" and digest or 0)
  end
  return { all, strings > 0 and strings or nil }
end

--- The tables in each storage that top levels have made, as far as such tables lead to them.
---@return table<table, Original> by environment
function copies.list()
  local roots, open, is_seen = {}, {}, {}
  local function add(value, is_root)
    local original = type(value) == "table" and not is_seen[core.address(value)]
      and ((is_root or births[value]) and value or originals[value])
    if not original then return nil end
    is_seen[core.address(value)] = true
    open[#open + 1] = {
      table = original, present = value, marks = marks_of(value), fields = {}, items = {}, length = #value,
    }
    return open[#open]
  end
  for environment in next, engine.environments.by_table do
    roots[environment] = add(rawget(environment, "storage"), true)
  end
  while open[1] do
    local it = open[#open]
    open[#open] = nil
    for key, value in next, it.present do
      if type(key) == "string" then it.fields[key] = add(value) end
      if type(key) == "number" then it.items[key] = add(value) end
    end
  end
  return roots
end

--- The new key for each old one, where both items are the only ones with their mark of this rank.
---@param olds table<number, Original>
---@param news table<number, number[]>
---@param rank integer
---@return table<number, number>
local function match(olds, news, rank)
  local old_with, new_with, found = {}, {}, {}
  for key, item in next, olds do
    if item.marks[rank] then old_with[item.marks[rank]] = old_with[item.marks[rank]] == nil and key end
  end
  for key, marks in next, news do
    if marks[rank] then new_with[marks[rank]] = new_with[marks[rank]] == nil and key end
  end
  for mark, old in next, old_with do
    if old and new_with[mark] then found[old] = new_with[mark] end
  end
  return found
end

--- Pairs items by their strings. The others go by all their fields if that leaves none over on one side, or else by
--- position if neither the list's length nor those fields speak against that.
---@param it Original
---@param list table
---@param pair fun(it: Original, copy: any)
local function pair_items(it, list, pair)
  local olds, news, is_in_order = records.add_all({}, it.items), {}, #list == it.length
  for key, value in next, next(olds) and list or olds do
    news[key] = type(key) == "number" and type(value) == "table" and marks_of(value) or nil
  end
  for old, new in next, match(olds, news, STRINGS) do
    pair(olds[old], rawget(list, new))
    olds[old], news[new], is_in_order = nil, nil, is_in_order and old == new
  end
  local equal, other_olds = match(olds, news, ALL), records.add_all({}, olds)
  for old, new in next, equal do other_olds[old], news[new], is_in_order = nil, nil, is_in_order and old == new end
  if next(other_olds) and next(news) and not is_in_order then return end
  for old, new in next, equal do pair(olds[old], rawget(list, new)) end
  for key, item in next, other_olds do
    if news[key] and news[key][STRINGS] == item.marks[STRINGS] then pair(item, rawget(list, key)) end
  end
end

--- Comes after the restore.
---@param roots table<table, Original>
function copies.note(roots)
  local open = {}
  local function pair(it, copy)
    if type(copy) ~= "table" or (births[copy] and not rawequal(copy, it.table)) then return end
    if not rawequal(copy, it.table) then originals[copy] = it.table end
    open[#open + 1] = { it, copy }
  end
  for environment, it in next, roots do pair(it, rawget(environment, "storage")) end
  while open[1] do
    local it, copy = open[#open][1], open[#open][2]
    open[#open] = nil
    for key, field in next, it.fields do pair(field, rawget(copy, key)) end
    pair_items(it, copy, pair)
  end
end

return copies
