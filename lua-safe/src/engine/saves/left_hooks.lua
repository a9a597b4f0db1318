-- A save lists the hooks and subscriptions that a `Stop` has left in the game, such as the one for walking that a
-- vehicle adds. What the old objects' `Stop` adds in a restore stays as far as that list has room for it.
--
-- An item is the entry's mark from `removals.lua`. That has only the type of an object, so an item with objects
-- also says where its handler is defined, and which class has added it. docs/save-format.md has the bytes.

---@type Host, Modules
local host, modules = ...
local registry, removals, environments = modules.registry, modules.removals, modules.environments

local match, next, rawequal, select, sort = string.match, next, rawequal, select, table.sort
local left, GLOBALS = registry.left, _G

--- The age of what the core does not rank, such as a userdata.
local NEVER = math.huge

local left_hooks = {}

---@param entry Entry
---@return table
local function environment_of(entry) return removals.identity(entry) or GLOBALS end

--- The mark of an entry within its mod, and its objects.
---@param entry Entry
---@return string, any[]
local function mark_of(entry) return removals.mark_of(select(2, removals.identity(entry))) end

---@param entry Entry
---@return string
local function item_of(entry)
  local mark, objects = mark_of(entry)
  if not objects[1] then return mark .. "\0\0" end
  local place = host.place_of(entry.handler)
  return mark .. "\0" .. (place and host.hash_of_text(match(place, " (.*)")) or "") .. "\0" .. left.items[entry]
end

--- The two ways in which an item is matched: by its mark and its code, and by its mark and its class.
---@param item string
---@return string, string
local function keys_in(item)
  local mark, code, class = match(item, "^(.*)%z(%Z*)%z(%Z*)$")
  if not mark then return item, item end
  return mark .. "\0code " .. code, mark .. "\0class " .. class
end

---@param by_environment table<table, Entry[]>
---@param entry Entry
local function file(by_environment, entry)
  local environment = environment_of(entry)
  local entries = by_environment[environment] or {}
  by_environment[environment], entries[#entries + 1] = entries, entry
end

--- The entries that a save lists, but for these.
---@param others Entry[]
---@return table<table, Entry[]>
local function standing(others)
  local by_environment, is_other = {}, {}
  for at = 1, #others do is_other[others[at]] = true end
  for entry in next, left.items do
    if entry.handler and not is_other[entry] then file(by_environment, entry) end
  end
  return by_environment
end

--- A restored save is written again as it was, though a restore brings no hook back by itself.
function registry.note_left(entry)
  local record = environments.by_table[environment_of(entry)]
  if record then record.restored_hooks = nil end
end

--- The items of each environment, in order.
---@return table<table, string[]>
function left_hooks.list()
  local lists = {}
  for environment, entries in next, standing({}) do
    local list = {}
    for at = 1, #entries do list[at] = item_of(entries[at]) end
    sort(list)
    lists[environment] = list
  end
  for environment, record in next, environments.by_table do
    lists[environment] = record.restored_hooks or lists[environment]
  end
  return lists
end

---@param lists table<table, string[]> those of the save that has been restored
function left_hooks.remember(lists)
  for environment, list in next, lists do environments.record_of(environment).restored_hooks = list end
end

--- For each of these entries, whether one of its objects has been made during the restore, and whether one is the
--- ended object's own: its node, or newer than itself and never in such an entry before. No other game had those.
---@param added Entry[]
---@param added_by table<Entry, Record>
---@param beginning table
---@return table<Entry, boolean>, table<Entry, boolean>
local function find_own(added, added_by, beginning)
  local ages, is_new, is_own = {}, {}, {}
  for at = 1, #added do
    local _, objects = mark_of(added[at])
    for index = 1, #objects do ages[objects[index]], ages[added_by[added[at]].value] = NEVER, NEVER end
  end
  if not next(ages) then return is_new, is_own end
  host.make_private(beginning)
  ages[beginning] = NEVER
  host.rank_by_age(ages)
  for at = 1, #added do
    local entry, record = added[at], added_by[added[at]]
    local _, objects = mark_of(entry)
    -- A snapshot as bytes does not keep the order in which its tables were made.
    local birth = ages[record.serial > removals.last_imported and record.value or beginning]
    for index = 1, #objects do
      local object = objects[index]
      is_new[entry] = is_new[entry] or ages[object] < ages[beginning]
      is_own[entry] = is_own[entry] or ages[object] < birth or (record.node and rawequal(record.node.value, object))
    end
    is_own[entry] = is_own[entry] and not removals.was_left(entry)
  end
  return is_new, is_own
end

--- Gives entries the places of a list. An item whose code none of them has is taken to have moved in an edit, and
--- goes by its class.
---@param list string[]
---@param entries Entry[] the earlier ones choose first
---@param is_own table<Entry, boolean>
---@param is_seated table<Entry, true>
local function seat(list, entries, is_own, is_seated)
  local by_code, by_class, room, is_there = {}, {}, {}, {}
  for at = 1, #entries do
    by_code[at], by_class[at] = keys_in(item_of(entries[at]))
    is_there[by_code[at]] = true
  end
  for at = 1, #list do
    local code, class = keys_in(list[at])
    local key = is_there[code] and code or class
    room[key] = (room[key] or 0) + 1
  end
  for at = 1, #entries do
    local key = (room[by_code[at]] or 0) > 0 and by_code[at] or by_class[at]
    if (room[key] or 0) > 0 and not is_own[entries[at]] then room[key], is_seated[entries[at]] = room[key] - 1, true end
  end
end

--- Decides about what the `Stop` of a restore's old objects has added, and not given back. Gives the entries that
--- the save has room for, and those whose objects have been made meanwhile.
---@param lists table<table, string[]>
---@param added Entry[]
---@param added_by table<Entry, Record>
---@param beginning table one that was made before any `Stop` ran
---@return table<Entry, true>, table<Entry, boolean>
function left_hooks.choose(lists, added, added_by, beginning)
  local is_seated, is_new, is_own = {}, find_own(added, added_by, beginning)
  local by_environment = added[1] and standing(added) or {}
  for at = 1, #added do file(by_environment, added[at]) end
  for environment, entries in next, by_environment do
    if lists[environment] then seat(lists[environment], entries, is_own, is_seated) end
  end
  return is_seated, is_new
end

return left_hooks
