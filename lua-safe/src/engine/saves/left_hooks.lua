-- A save lists the hooks and subscriptions that a `Stop` has left in the game, such as the one for walking that a
-- vehicle adds. What the old objects' `Stop` adds in a restore stays as far as that list has room for it.
--
-- An item is the entry's mark from `removals.lua`. Since that only has the type of an object, one with objects
-- goes on with a zero byte and a hash of where its handler is defined.

---@type Host, Modules
local host, modules = ...
local registry, removals, environments = modules.registry, modules.removals, modules.environments

local match, next, rawequal, select, sort = string.match, next, rawequal, select, table.sort
local left, GLOBALS = registry.left, _G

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
  local place = objects[1] and host.place_of(entry.handler)
  return mark .. "\0" .. (place and host.hash_of_text(match(place, " (.*)")) or "")
end

---@param item string
---@return string
local function mark_in(item) return match(item, "^(.*)%z") or item end

--- A restored save is written again as it was, though a restore brings no hook back by itself.
function registry.note_left(entry)
  local record = environments.by_table[environment_of(entry)]
  if record then record.restored_hooks = nil end
end

--- The items of each environment, in order.
---@return table<table, string[]>
function left_hooks.list()
  local lists = {}
  for entry in next, left.items do
    if entry.handler then
      local environment = environment_of(entry)
      local list = lists[environment] or {}
      lists[environment], list[#list + 1] = list, item_of(entry)
    end
  end
  for _, list in next, lists do sort(list) end
  for environment, record in next, environments.by_table do
    lists[environment] = record.restored_hooks or lists[environment]
  end
  return lists
end

---@param lists table<table, string[]> those of the save that has been restored
function left_hooks.remember(lists)
  for environment, list in next, lists do environments.record_of(environment).restored_hooks = list end
end

--- Whether one of these is in a field of a script object, like its node. Then it is no other object's.
---@param objects any[]
---@param record Record
---@return boolean
local function is_held(objects, record)
  for at = 1, #objects do
    for _, value in next, record.value do
      if rawequal(value, objects[at]) then return true end
    end
  end
  return false
end

--- Gives each entry a place in its environment's list, first by its whole item and then by its mark.
---@param lists table<table, string[]>
---@param groups Entry[][] the earlier ones choose first
---@return table<Entry, true>
local function seat(lists, groups)
  local room, is_seated = {}, {}
  for environment, list in next, lists do
    local counts = {}
    for at = 1, #list do
      local item, mark = list[at], mark_in(list[at])
      counts[item], counts[mark] = (counts[item] or 0) + 1, (counts[mark] or 0) + 1
    end
    room[environment] = counts
  end
  for pass = 1, 2 do
    for _, entries in next, groups do
      for at = 1, #entries do
        local entry = entries[at]
        local counts, item = room[environment_of(entry)] or {}, item_of(entry)
        local mark, exact = mark_in(item), counts[item] or 0
        if not is_seated[entry] and (counts[mark] or 0) > 0 and (pass == 2 or exact > 0) then
          counts[item], counts[mark], is_seated[entry] = exact - 1, counts[mark] - 1, true
        end
      end
    end
  end
  return is_seated
end

--- Decides about what the `Stop` of a restore's old objects has added, and not given back. Gives the entries that
--- the save has room for, and those whose objects have been made meanwhile.
---@param lists table<table, string[]>
---@param added Entry[]
---@param added_by table<Entry, Record>
---@param beginning table one that was made before any `Stop` ran
---@return table<Entry, true>, table<Entry, boolean>
function left_hooks.choose(lists, added, added_by, beginning)
  local is_new, standing, candidates, has_new = {}, {}, {}, {}
  if not added[1] then return {}, has_new end
  for at = 1, #added do
    local _, objects = mark_of(added[at])
    for index = 1, #objects do is_new[objects[index]] = false end
  end
  host.flag_newer(is_new, beginning)
  for at = 1, #added do
    local entry = added[at]
    local _, objects = mark_of(entry)
    for index = 1, #objects do has_new[entry] = has_new[entry] or is_new[objects[index]] end
    if not (has_new[entry] or is_held(objects, added_by[entry])) then candidates[#candidates + 1] = entry end
  end
  for entry in next, left.items do
    if entry.handler and not added_by[entry] then standing[#standing + 1] = entry end
  end
  return seat(lists, { standing, candidates }), has_new
end

return left_hooks
