-- A save lists the hooks and subscriptions that a `Stop` has left in the game, such as the one for walking that a
-- vehicle adds. What the old objects' `Stop` adds in a restore stays as far as that list has room for it.
--
-- An item is the entry's mark from `removals.lua`. That has only the type of an object, so an item with objects
-- also says where its handler is defined, and what `shared_names.lua` calls them. docs/save-format.md has the bytes.

---@type Host, Modules
local host, modules = ...
local registry, removals, environments = modules.registry, modules.removals, modules.environments
local shared_names = modules.shared_names

local match, next, remove, select, sort = string.match, next, table.remove, select, table.sort
local left, GLOBALS, NONE = registry.left, _G, {}

local left_hooks = {}

---@param entry Entry
---@return table
local function environment_of(entry) return removals.identity(entry) or GLOBALS end

--- The mark of an entry within its mod, and its objects.
---@param entry Entry
---@return string, any[]
local function mark_of(entry) return removals.mark_of(select(2, removals.identity(entry))) end

---@param entry Entry
---@param names table<any, string>
---@return string
local function item_of(entry, names)
  local mark, objects = mark_of(entry)
  local place, name = objects[1] and host.place_of(entry.handler), ""
  for at = 1, #objects do
    if not names[objects[at]] then
      name = ""
      break
    end
    name = name .. " " .. names[objects[at]]
  end
  return mark .. "\0" .. (place and host.hash_of_text(match(place, " (.*)")) or "") .. "\0" .. name
end

--- The two ways in which an item is matched: by its mark and its code, and by its mark and its names if it has any.
---@param item string
---@return string, string|false
local function keys_in(item)
  local mark, code, name = match(item, "^(.*)%z(%Z*)%z(%Z*)$")
  if not mark then return item, false end
  return mark .. "\0" .. code, name ~= "" and mark .. "\0" .. name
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
    local list, names = {}, shared_names.find(environment, entries)
    for at = 1, #entries do list[at] = item_of(entries[at], names) end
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

--- The places of a list that are still free.
---@class Room
---@field by_code table<string, integer>
---@field unnamed table<string, integer> those of them that have no name
---@field by_name table<string|false, string[]> the code of each

---@param list string[]
---@return Room
local function room_in(list)
  local by_code, unnamed, by_name = {}, {}, {}
  for at = 1, #list do
    local code, name = keys_in(list[at])
    by_code[code], unnamed[code] = (by_code[code] or 0) + 1, (unnamed[code] or 0) + (name and 0 or 1)
    if name then
      local codes = by_name[name] or {}
      by_name[name], codes[#codes + 1] = codes, code
    end
  end
  return { by_code = by_code, unnamed = unnamed, by_name = by_name }
end

---@param counts table<string, integer>
---@param key string?
---@return boolean
local function take(counts, key)
  if not key or (counts[key] or 0) == 0 then return false end
  counts[key] = counts[key] - 1
  return true
end

--- Gives places to entries: `true` where one is the listed entry, and `false` where that cannot be known.
---@param room Room
---@param entries Entry[]
---@param names table<any, string>
---@param is_new table<Entry, boolean>
---@param seats table<Entry, boolean>
local function seat(room, entries, names, is_new, seats)
  local codes, has_name = {}, {}
  for at = 1, #entries do
    codes[at], has_name[at] = keys_in(item_of(entries[at], names))
    local listed = not is_new[entries[at]] and room.by_name[has_name[at]]
    seats[entries[at]] = listed and take(room.by_code, remove(listed)) or nil
  end
  for at = 1, #entries do
    local entry = entries[at]
    if not (seats[entry] or is_new[entry]) and take(room.by_code, codes[at]) then
      local _, objects = mark_of(entry)
      local is_shared = not objects[1] or has_name[at] or removals.was_left(entry)
      seats[entry] = take(room.unnamed, codes[at]) and is_shared and true or false
    end
  end
end

--- Finds the entries that are about something which the restore has led to be made, and which is no module.
---@param entries Entry[]
---@param names table<any, string>
---@param is_newer table<any, boolean>
---@param is_new table<Entry, boolean>
local function find_new(entries, names, is_newer, is_new)
  for at = 1, #entries do
    local _, objects = mark_of(entries[at])
    for index = 1, #objects do
      local object = objects[index]
      if is_newer[object] and not shared_names.is_module(names[object]) then is_new[entries[at]] = true end
    end
  end
end

--- Decides about what the `Stop` of a restore's old objects has added, and not given back. Gives the seats, and the
--- entries that no other game can have had.
---@param lists table<table, string[]>
---@param added Entry[]
---@param beginning table one that was made before any `Stop` ran
---@return table<Entry, boolean>, table<Entry, boolean>
function left_hooks.choose(lists, added, beginning)
  local seats, is_new, is_newer, by_environment = {}, {}, {}, {}
  if not added[1] then return seats, is_new end
  for at = 1, #added do
    local _, objects = mark_of(added[at])
    for index = 1, #objects do is_newer[objects[index]] = false end
    file(by_environment, added[at])
  end
  if next(is_newer) then host.flag_newer(is_newer, beginning) end
  local earlier = standing(added)
  for environment, entries in next, by_environment do
    local room, others = room_in(lists[environment] or NONE), earlier[environment] or NONE
    local names = shared_names.find(environment, entries)
    find_new(entries, names, is_newer, is_new)
    seat(room, others, shared_names.find(environment, others), NONE, seats)
    seat(room, entries, names, is_new, seats)
  end
  return seats, is_new
end

return left_hooks
