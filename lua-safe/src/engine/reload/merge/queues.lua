-- An entity library takes what it is given into a queue, and moves it into its other tables in the next frame. If the
-- text no longer gives it an object, that is taken out of those.

---@type Core, Modules
local core, modules = ...
local records, history, homes = modules.records, modules.history, modules.homes

local next, rawequal, type = core.next, core.rawequal, core.type
local NIL, get, set = records.NIL, records.get, records.set

local queues = {}

--- The tables that top levels have made, and that `home` leads to by way of such tables.
---@param home table
---@return table[]
local function parts_of(home)
  local parts, is_listed, at = { home }, { [home] = true }, 1
  while parts[at] do
    for _, value in next, parts[at] do
      if type(value) == "table" and records.births[value] and not is_listed[value] then
        parts[#parts + 1], is_listed[value] = value, true
      end
    end
    at = at + 1
  end
  return parts
end

--- Whether it was the game that put a value into a place.
---@param holder table
---@param key any
---@return boolean
local function is_games(holder, key)
  return history.old_value(holder, key) == nil and history.new_value(holder, key) == nil
end

--- Takes the item at `position` out of a list. Items that know their positions, in one of `maps` or in a field of
--- their own, go on doing so.
---@param list table
---@param position integer
---@param maps table[]
local function remove_item(list, position, maps)
  local item, count, places = get(list, position), #list, {}
  for at = 1, #maps do places[at] = function(other) return maps[at], other end end
  for field, value in next, type(item) == "table" and item or {} do
    if value == position then places[#places + 1] = function(other) return other, field end end
  end
  for _, place_of in next, places do
    local holds = true
    for at = 1, count do holds = holds and get(place_of(get(list, at))) == at end
    for at = position + 1, holds and count or 0 do
      local holder, key = place_of(get(list, at))
      set(holder, key, at - 1)
    end
  end
  for at = position, count do set(list, at, get(list, at + 1)) end
end

--- Takes objects out of the tables that belong with a queue. Gives those that were in any.
---@param queue table
---@param objects table<any, true>
---@return table<any, true>
function queues.withdraw(queue, objects)
  local home, found = homes.holder_of(queue), {}
  if type(home) ~= "table" or not records.births[home] then return found end
  local parts, maps, lists = parts_of(home), {}, {}
  for _, part in next, parts do
    for key, value in next, part do
      if objects[key] and is_games(part, key) then records.append(maps, key, part) end
      if objects[value] and type(key) == "number" and not rawequal(history.new_value(part, key), value) then
        records.append(lists, value, part)
      end
    end
  end
  for object, holders in next, lists do
    for _, list in next, holders do
      for at = #list, 1, -1 do
        if rawequal(get(list, at), object) then remove_item(list, at, maps[object] or {}) end
      end
    end
    for _, map in next, maps[object] or {} do set(map, object, NIL) end
    found[object] = true
  end
  return found
end

return queues
