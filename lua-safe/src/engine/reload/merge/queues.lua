-- An entity library takes what it is given into a queue, and moves it into its other tables in the next frame. If the
-- text no longer gives it an object, that is taken out of those. Which of them an object belongs in is for the
-- library to say, so an edit that may change that is reported.

---@type Core, Modules
local core, modules = ...
local records, history, homes, counts = modules.records, modules.history, modules.homes, modules.counts

local next, rawequal, type = core.next, core.rawequal, core.type
local NIL, get, set = records.NIL, records.get, records.set

local EMPTY = {}
local queues = {}

--- The tables that top levels have made, and that `home` leads to by way of such tables.
---@param home table
---@return table[], table<table, table> and the one that each was found in
local function parts_of(home)
  local parts, found_in, at = { home }, { [home] = home }, 1
  while parts[at] do
    for _, value in next, parts[at] do
      if type(value) == "table" and records.births[value] and not found_in[value] then
        parts[#parts + 1], found_in[value] = value, parts[at]
      end
    end
    at = at + 1
  end
  return parts, found_in
end

--- Whether it was the game that put a value into a place.
---@param holder table
---@param key any
---@return boolean
local function is_games(holder, key)
  return history.old_value(holder, key) == nil and history.new_value(holder, key) == nil
end

--- The ways in which the items of a list know their positions: in one of `maps`, or in a field of their own.
---@param list table
---@param maps table<table, true>
---@param sample any an item that the text has made
---@return (fun(item: any): any, any)[]
local function indices_of(list, maps, sample)
  local candidates, found = {}, {}
  for map in next, maps do candidates[#candidates + 1] = function(item) return map, item end end
  for field, value in next, type(sample) == "table" and sample or EMPTY do
    if rawequal(get(list, value), sample) and not rawequal(history.old_value(sample, field), value) then
      candidates[#candidates + 1] = function(item) return item, field end
    end
  end
  for _, place_of in next, candidates do
    local holds = true
    for at = 1, #list do holds = holds and get(place_of(get(list, at))) == at end
    if holds then found[#found + 1] = place_of end
  end
  return found
end

---@param list table
---@param objects table<any, any>
---@param indices (fun(item: any): any, any)[]
local function remove_items(list, objects, indices)
  local kept = 0
  for at = 1, #list do
    local item = get(list, at)
    set(list, at, NIL)
    if not objects[item] then
      kept = kept + 1
      set(list, kept, item)
      for _, place_of in next, indices do
        local holder, key = place_of(item)
        set(holder, key, kept)
      end
    end
  end
end

---@param list table
---@return integer
local function recorded_length(list)
  local length = 0
  while history.or_nil((history.new_value(list, length + 1))) ~= NIL do length = length + 1 end
  return length
end

--- Takes objects out of the tables that belong with a queue. Gives those that were in any.
---@param queue table
---@param objects table<any, any>
---@return table<any, true>
function queues.withdraw(queue, objects)
  local home, found = homes.holder_of(queue), {}
  if type(home) ~= "table" or not records.births[home] then return found end
  local parts, found_in = parts_of(home)
  local maps, lists = {}, {}
  for _, part in next, parts do
    for key, value in next, part do
      if objects[key] and is_games(part, key) then maps[part] = true end
      if objects[value] and type(key) == "number" and not rawequal(history.new_value(part, key), value) then
        records.open(lists, part)[value], found[value] = true, true
      end
    end
  end
  -- While one list changes, the index of another may come to fit it.
  local indices = {}
  for list, leaving in next, lists do
    local length = recorded_length(list)
    indices[list] = indices_of(list, maps, (next(leaving)))
    counts.follow_length(list, list, list, length, length)
    counts.follow_length(found_in[list], found_in[list], list, length, length)
  end
  for list, leaving in next, lists do remove_items(list, leaving, indices[list]) end
  for map in next, maps do
    for object in next, found do
      if is_games(map, object) then set(map, object, NIL) end
    end
  end
  return found
end

--- The tables of top levels that are not weak and whose first key is a table, once they are needed.
---@type table<table, true>?
local indices_by_object

function queues.reset() indices_by_object = nil end

--- What the game has filed under an object in such tables, as a system does that keeps a collision library in step.
---@param object any
---@return any[]
local function filed_under(object)
  if not indices_by_object then
    indices_by_object = {}
    for made in next, records.births do
      local is_index = type(made) == "table" and type((next(made))) == "table"
      if is_index and get(get(made, records.METATABLE), "__mode") == NIL then indices_by_object[made] = true end
    end
  end
  local found = {}
  for index in next, indices_by_object do
    local entry = get(index, object)
    found[#found + 1] = entry ~= NIL and is_games(index, object) and entry or nil
  end
  return found
end

--- Reports an object that has been withdrawn, if another library still has it.
---@param object any
---@param list table
---@param position integer where the text had it
function queues.note_filed(object, list, position)
  if filed_under(object)[1] then
    homes.note(list, position, "the library has lost this object without being asked to remove it, and what the game "
      .. "has given it to since still has it")
  end
end

---@param entries any[]
---@param key any
---@param number number
---@return boolean
local function any_has(entries, key, number)
  for _, entry in next, entries do
    if type(entry) == "table" and get(entry, key) == number then return true end
  end
  return false
end

--- Reports the numbers of an object that the game has copied into another library since one took it from its queue.
---@param object any
---@param keys any[] the edited ones
---@param old_value fun(key: any): any
local function note_copied_fields(object, keys, old_value)
  local entries
  for _, key in next, keys do
    local old = old_value(key)
    if type(old) == "number" then
      entries = entries or (homes.has_left_queue(object) and filed_under(object) or EMPTY)
      if any_has(entries, key, old) then
        homes.note(object, key, "the game has given the old value to another library, which keeps it until it is told")
      end
    end
  end
end

--- Reports the fields that an object gains or loses after a library has taken it from its queue.
---@param object any
---@param keys any[] the edited ones
---@param old_value fun(key: any): any
function queues.note_changed_fields(object, keys, old_value)
  note_copied_fields(object, keys, old_value)
  for _, key in next, keys do
    local is_there = history.or_nil((history.new_value(object, key))) ~= NIL
    if type(key) == "string" and is_there ~= (get(object, key) ~= NIL) and is_there ~= (old_value(key) ~= NIL)
      and homes.has_left_queue(object) then
      homes.note(object, key, "this field " .. (is_there and "comes" or "goes") .. ", but the library that took the "
        .. "object from its queue has sorted it already; if a filter tests the field, give it to the library again")
    end
  end
end

--- Whether the game has sorted some of the objects of `home` into a list that `member` has.
---@param member any
---@param home table
---@return boolean
local function has_been_filled(member, home)
  for _, list in next, type(member) == "table" and records.births[member] and member or EMPTY do
    local first = type(list) == "table" and get(list, 1)
    if type(first) == "table" and first ~= NIL and is_games(list, 1) and homes.is_indexed(first, home) then
      return true
    end
  end
  return false
end

--- Reports the new members of a list, such as the systems of a world, if the game has handed objects to the others.
---@param list table
---@param news any[] its items in the new text
---@param lives any[] those in the game
function queues.note_newcomers(list, news, lives)
  local home, newcomers = homes.holder_of(list), {}
  for at = 1, type(home) == "table" and records.births[home] and #news or 0 do
    if type(news[at]) == "table" and history.fresh[news[at]] then newcomers[#newcomers + 1] = at end
  end
  for at = 1, newcomers[1] and #lives or 0 do
    if has_been_filled(lives[at], home) then
      for _, position in next, newcomers do
        homes.note(list, position, "this is new, so it lacks the objects that the game has already sorted into "
          .. "the others; give those to the library again")
      end
      return
    end
  end
end

return queues
