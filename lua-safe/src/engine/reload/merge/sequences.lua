-- Merges an edit of a list with what the game has done to it. Items are followed by what they are, not by where.

---@type Core, Modules
local core, modules = ...
local records, history, align = modules.records, modules.history, modules.align
local homes, members, counts, queues = modules.homes, modules.members, modules.counts, modules.queues

local next, rawequal, sort, type = core.next, core.rawequal, core.sort, core.type
local NIL, get, set, same, is_object = records.NIL, records.get, records.set, records.same, records.is_object

local EMPTY = {}
local NAN = {}
local sequences = {}

---@param holder table
---@return boolean whether some top level has asked for its length and then written to it
local function is_appended_to(holder)
  for _, writers in next, { history.writers(holder) } do
    for at = 1, #writers do
      local reads = writers[at].reads and writers[at].reads[holder]
      if reads and reads[records.LENGTH] then return true end
    end
  end
  return false
end

---@param positions number[]
---@param value_of fun(key: any): any
---@return any[], boolean the values that are there, and whether those are at 1, 2 and so on
local function items_at(positions, value_of)
  local items, is_whole = {}, true
  for at = 1, #positions do
    local value = value_of(positions[at])
    if value ~= nil and value ~= NIL then
      items[#items + 1] = value
      is_whole = is_whole and positions[at] == #items
    end
  end
  return items, is_whole
end

---@param list table
---@return any[]? nothing if it has gaps
local function live_items(list)
  local items, count = {}, 0
  for key, value in next, list do
    if type(key) == "number" then items[key], count = value, count + 1 end
  end
  for at = 1, count do
    if items[at] == nil then return nil end
  end
  return items
end

---@param olds any[]
---@param news any[]
---@return Alignment
local function match(olds, news)
  local is_tuple, keys = #olds == #news, {}
  for side, items in next, { olds, news } do
    keys[side] = {}
    for at = 1, #items do
      local item = items[at]
      keys[side][at] = item
      if not rawequal(item, item) then keys[side][at] = NAN end
      is_tuple = is_tuple and type(item) ~= "string" and not is_object(item)
    end
  end
  local alignment = is_tuple and { to = {}, from = {} } or align.equal(keys[1], keys[2])
  align.by_position(alignment, #olds, #news, function(old, new)
    return not is_object(olds[old]) and not is_object(news[new])
  end)
  return alignment
end

--- A way in which the items of a list know their positions: as keys of `map`, or in their own `field`.
---@class Index
---@field map table?
---@field field any

---@param index Index
---@param item any
---@return any, any
local function place_of(index, item)
  if index.map then return index.map, item end
  return item, index.field
end

--- The ways that hold in the text and in the game.
---@param holder table
---@param list table what the game has for the holder
---@param edit ListEdit
---@param lives any[]
---@return Index[]
local function find_indices(holder, list, edit, lives)
  local items, value_of, maps_with = edit.news, history.new_value, members.new
  if #items == 0 then items, value_of, maps_with = edit.olds, history.old_value, members.old end
  local first, candidates, found = items[1], { { map = holder } }, {}
  if not is_object(first) then return found end
  -- Among so few, a number elsewhere may be a position by chance.
  if type(first) == "table" and #items + #lives >= 3 then
    for map in next, maps_with[first] or EMPTY do
      if not rawequal(map, holder) then candidates[#candidates + 1] = { map = map } end
    end
    for field in next, history.keys(first) do candidates[#candidates + 1] = { field = field } end
  end
  for _, index in next, candidates do
    local holds = true
    for at = 1, #items do holds = holds and value_of(place_of(index, items[at])) == at end
    if rawequal(index.map, holder) then index.map = list end
    for at = 1, #lives do holds = holds and get(place_of(index, lives[at])) == at end
    if holds then found[#found + 1] = index end
  end
  return found
end

---@class ListEdit
---@field olds any[]
---@field news any[]
---@field is_appended_to boolean

--- The list of a holder in both orders, if it is used as one.
---@param holder table
---@param old_value fun(key: any): any
---@return ListEdit?
function sequences.edit_of(holder, old_value)
  if records.sparse[holder] then return nil end
  local positions = {}
  for key in next, history.keys(holder) do
    if type(key) == "number" then positions[#positions + 1] = key end
  end
  sort(positions)
  local olds, was_whole = items_at(positions, old_value)
  local news, is_whole = items_at(positions, function(key) return (history.new_value(holder, key)) end)
  local appended = is_appended_to(holder)
  if appended or (was_whole and is_whole and history.new_image(holder)) then
    return { olds = olds, news = news, is_appended_to = appended }
  end
end

--- What becomes of the game's list: which of its items go, and which new ones come after each. Also gives the
--- objects that the text drops, and that the game has taken out already.
---@param edit ListEdit
---@param lives any[] gets the edited items
---@param comes_last boolean whether what the text adds at its end goes after what the game has added
---@param note fun(position: integer, message: string)
---@return table<integer, true>, table<integer, any[]>, table<any, integer>
local function plan(edit, lives, comes_last, note)
  local olds, news = edit.olds, edit.news
  local to_new, to_live = match(olds, news), match(olds, lives)
  local leaves, comes, taken, waiting, anchor, last, is_there = {}, {}, {}, {}, nil, 0, {}
  for at = 1, #lives do
    if is_object(lives[at]) then is_there[lives[at]] = true end
  end
  local function flush(position)
    for at = 1, #waiting do records.append(comes, position, waiting[at]) end
    waiting = {}
  end
  for new = 1, #news do
    local item, old = news[new], to_new.from[new]
    local live, is_edited = old and to_live.to[old], not old or not same(olds[old], item)
    if live and is_edited then lives[live] = item end
    if live and old > last then
      flush(anchor or live - 1)
      anchor, last = live, old
    elseif live then
      leaves[live], waiting[#waiting + 1] = true, lives[live]
    elseif is_edited and not (is_object(item) and (members.held[item] or (is_there[item] and not old))) then
      waiting[#waiting + 1] = item
    end
  end
  flush(comes_last and #lives or anchor or 0)
  for old = 1, #olds do
    local live = to_live.to[old]
    if not to_new.to[old] and not members.held[olds[old]] then
      if live and same(lives[live], olds[old]) then
        leaves[live] = true
      elseif live then
        note(old, "the text no longer has this item, but the game has changed it, so it stays")
      elseif is_object(olds[old]) and not sequences.has_ended(olds[old]) then
        taken[olds[old]] = old
      end
    end
  end
  return leaves, comes, taken
end

--- Replaces the copies that a restore has made by the text's own items, and gives the copy of each.
---@param items any[]
---@return table<table, table>
local function to_originals(items)
  local copy_of = {}
  for at = 1, #items do
    local original = records.originals[items[at]]
    if original then copy_of[original], items[at] = items[at], original end
  end
  return copy_of
end

--- Whether something is a script object that has been destroyed. Set by `creations.lua`.
---@type fun(value: any): boolean
function sequences.has_ended() return false end

--- Works out the merge, and gives two functions: one that makes it, and one to call after all other edits. Gives
--- nothing if what the game has is no list.
---@param holder table
---@param list table what the game has for the holder
---@param edit ListEdit
---@return function?, function?
function sequences.merge(holder, list, edit)
  local lives = live_items(list)
  if not lives then return nil end
  local indices = find_indices(holder, list, edit, lives)
  local comes_last = edit.is_appended_to or #indices > 0
  local function note(position, message) homes.note(holder, position, message) end
  local copy_of = to_originals(lives)
  local leaves, comes, taken = plan(edit, lives, comes_last, note)
  local items = records.add_all({}, comes[0])
  for at = 1, #lives do
    if not leaves[at] then items[#items + 1] = lives[at] end
    for index = 1, comes[at] and #comes[at] or 0 do items[#items + 1] = comes[at][index] end
  end
  for at = 1, next(copy_of) and #items or 0 do items[at] = copy_of[items[at]] or items[at] end
  if #items ~= #lives or #edit.olds ~= #edit.news then
    local home = homes.holder_of(holder)
    counts.follow_length(holder, list, list, #edit.olds, #edit.news)
    counts.follow_length(home, homes.found_for(home), list, #edit.olds, #edit.news)
  end
  queues.note_newcomers(holder, edit.news, lives)
  local function store()
    for at = 1, #items do set(list, at, items[at]) end
    for at = #lives, #items + 1, -1 do set(list, at, NIL) end
  end
  local function complete()
    for _, index in next, indices do
      for _, texts in next, index.map and { edit.olds, edit.news } or EMPTY do
        for at = 1, #texts do
          set(index.map, texts[at], NIL)
          homes.retract(rawequal(index.map, list) and holder or index.map, texts[at])
        end
      end
      for at = 1, #items do
        local place, key = place_of(index, items[at])
        set(place, key, at)
      end
    end
    if next(taken) then records.add_all(members.withdrawn, queues.withdraw(holder, taken)) end
    for object, position in next, taken do
      if members.withdrawn[object] then
        queues.note_filed(object, holder, position)
      else
        note(position, "the text no longer has this item, but the game has taken it, and may have it elsewhere")
      end
    end
  end
  return store, complete
end

return sequences
