-- Entries whose keys are objects, as collision and entity libraries keep them.
--
-- Such a library has one object in several tables, which only make sense together. So if an edit changes which
-- tables those are, and the game has done so too, the object is *held*: it stays as the game has it in all of them.

---@type Core, Modules
local core, modules = ...
local records, history, homes = modules.records, modules.history, modules.homes

local next, type = core.next, core.type
local NIL, get, set, same, is_object = records.NIL, records.get, records.set, records.same, records.is_object
local is_dropped = history.is_dropped

local EMPTY = {}

---@class Members
---@field held table<any, true>
---@field frozen table<table, true> the tables that are kept under a held key
---@field shared table<table, true> those that the text has dropped, and that the game has entries of its own in
---@field withdrawn table<any, true> the objects that `queues.lua` has taken out
---@field old Places for each key, the tables that have it in the old order
---@field new Places the same in the new one
local members = {}

function members.reset()
  members.held, members.frozen, members.shared, members.withdrawn = {}, {}, {}, {}
  members.old, members.new = {}, {}
end

---@param stretches Stretch[]
---@param value_of fun(holder: any, key: any): any
---@return Places
local function memberships(stretches, value_of)
  local found = {}
  local function add(places)
    for holder, values in next, places or EMPTY do
      for key in next, type(holder) == "table" and not records.virtual[holder] and values or EMPTY do
        local value = is_object(key) and value_of(holder, key)
        if is_object(key) and value ~= nil and value ~= NIL then records.open(found, key)[holder] = true end
      end
    end
  end
  for at = 1, #stretches do
    add(stretches[at].images)
    add(stretches[at].after)
  end
  return found
end

---@param a table
---@param b table
---@return boolean
local function includes(a, b)
  for key in next, b do
    if not a[key] then return false end
  end
  return true
end

---@param holder any
---@return boolean
local function has_played_field(holder)
  for key in next, type(holder) == "table" and history.old_image(holder) or EMPTY do
    if not same(get(holder, key), history.old_value(holder, key)) then return true end
  end
  return false
end

---@param object any
---@param old table<table, true>
---@param new table<table, true>
---@return boolean
local function is_contested(object, old, new)
  local count, missing, is_played = 0, 0, false
  for holder in next, old do
    count, missing = count + 1, missing + (get(holder, object) == NIL and 1 or 0)
    is_played = is_played or has_played_field(history.old_value(holder, object))
  end
  if missing == count and not next(new) then return false end
  return missing > 0 or (count > 1 and is_played)
end

--- Whether the game has moved an object to other tables, and an edit sets a value that it has changed for that, as
--- the position in the object's box.
---@param object any
---@param old table<table, true>
---@return boolean
local function is_moved_by_both(object, old)
  local has_left, is_set_by_both = false, false
  for holder in next, old do
    local box, live = history.old_value(holder, object), get(holder, object)
    has_left = has_left or live == NIL
    for key in next, type(box) == "table" and core.rawequal(box, live) and history.old_image(box) or EMPTY do
      local was = history.old_value(box, key)
      is_set_by_both = is_set_by_both or not (same(get(box, key), was) or same(history.new_value(box, key), was))
    end
  end
  return has_left and is_set_by_both
end

--- Whether this is an entry of a collection, and not one of its own fields.
---@param holder table
---@param key any
---@param value any
---@return boolean
local function is_entry(holder, key, value)
  if is_object(key) then return true elseif records.sparse[holder] then return is_object(value) end
  return type(key) == "number" or (records.lazy[holder] and type(value) == "function") or false
end

---@param holder table
---@return boolean
local function has_games_entry(holder)
  for key, value in next, holder do
    if members.held[key] then return true end
    if is_entry(holder, key, value) and not same(history.old_value(holder, key), value) then
      -- An item that has only been changed, as a coordinate is, is no new entry.
      if history.old_value(holder, key) == nil or is_object(value) then return true end
    end
  end
  return false
end

--- A table that was made as it was needed, and that the text no longer needs, stays if the game has put something
--- into it.
---@param gone Stretch[]
local function find_shared(gone)
  for at = 1, #gone do
    for holder in next, gone[at].images or EMPTY do
      local chain = {}
      local object = type(holder) == "table" and is_dropped(holder) and has_games_entry(holder) and holder
      while object and is_dropped(object) and not chain[object] do
        local home = homes.holder_of(object)
        chain[object] = true
        if members.shared[object] or (home and (records.sparse[home] or records.lazy[object])) then
          records.add_all(members.shared, chain)
        end
        object = home
      end
    end
  end
end

--- Decides which objects are held, and which dropped tables stay. It changes nothing yet.
---@param gone Stretch[]
---@param made Stretch[]
function members.judge(gone, made)
  members.reset()
  local old, new = memberships(gone, history.old_value), memberships(made, history.new_value)
  members.old, members.new = old, new
  for object, holders in next, old do
    local now = new[object] or EMPTY
    local stays = includes(holders, now) and includes(now, holders)
    if (stays and is_moved_by_both(object, holders)) or (not stays and is_contested(object, holders, now)) then
      local shown
      for holder in next, holders do
        local value = history.old_value(holder, object)
        if type(value) == "table" then members.frozen[value], shown = true, holder end
        shown = shown or holder
      end
      members.held[object] = true
      homes.note(shown, object, "the game has moved or removed this entry, so it stays as the game has it")
    end
  end
  find_shared(gone)
end

--- Whether an edit of a place is left out.
---@param holder any
---@param key any
---@param old any
---@param new any
---@return boolean
function members.keeps(holder, key, old, new)
  return members.held[key] or members.frozen[holder] or members.shared[key]
    or (members.shared[old] and (records.sparse[holder] or (records.lazy[old] and new == NIL))) or false
end

--- Whether an edited number of an object, or of a table of its own, is one that the box of that object does not get.
---@param holder any
---@param old any
---@param new any
---@return boolean
function members.stays_with_box(holder, old, new)
  if type(old) ~= "number" or type(new) ~= "number" or not next(members.held) then return false end
  local object = members.held[holder] and holder or homes.holder_of(holder)
  for index in next, members.held[object] and members.old[object] or EMPTY do
    local box, new_box = history.old_value(index, object), history.new_value(index, object)
    local is_boxed = members.frozen[box] and type(new_box) == "table" and get(index, object) ~= NIL
    for key in next, is_boxed and history.old_image(box) or EMPTY do
      if history.old_value(box, key) == old and history.new_value(new_box, key) == new then return true end
    end
  end
  return false
end

--- Takes the items that the text had put into a list out of it.
---@param list table
local function remove_texts_items(list)
  local counts, at, length, kept = {}, 1, #list, 0
  while history.or_nil(history.old_value(list, at)) ~= NIL do
    local item = history.old_value(list, at)
    if core.rawequal(item, item) and not members.held[item] then counts[item] = (counts[item] or 0) + 1 end
    at = at + 1
  end
  for position = 1, length do
    local item = get(list, position)
    set(list, position, NIL)
    if (counts[item] or 0) > 0 then
      counts[item] = counts[item] - 1
    else
      kept = kept + 1
      set(list, kept, item)
    end
  end
end

--- Takes the held objects out of the tables that are new, and what the text has dropped out of the shared ones.
function members.apply()
  for object in next, members.held do
    for holder in next, members.new[object] or EMPTY do
      if history.fresh[holder] then set(holder, object, NIL) end
    end
  end
  for holder in next, members.shared do
    for key, value in next, history.keys(holder) do
      local is_texts = is_object(key) or (is_dropped(value) and is_entry(holder, key, value))
      if is_texts and (records.sparse[holder] or type(key) ~= "number")
        and not members.keeps(holder, key, value, NIL) and same(get(holder, key), value) then
        set(holder, key, NIL)
      end
    end
    if type(holder) == "table" and not records.sparse[holder] and has_games_entry(holder) then
      remove_texts_items(holder)
    end
  end
end

return members
