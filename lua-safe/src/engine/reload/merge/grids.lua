-- Reports an edit that changes under which keys a *grid* files objects, such as the size of its cells. What top levels
-- have filed is filed anew, but what the game has stays under the former keys, and only the library could move it.
--
-- A grid is a table with computed keys, which leads through more of those to *buckets*: sets or lists of objects, or
-- cells that have such a set.

---@type Core, Modules
local core, modules = ...
local records, history, homes = modules.records, modules.history, modules.homes
local members, methods = modules.members, modules.methods

local next, rawequal, type = core.next, core.rawequal, core.type
local NIL, get, same = records.NIL, records.get, records.same

local EMPTY = {}
--- A bucket is at most this many keys below its grid.
local DEEPEST = 3
local ADVICE = "stays where it is, and may not be found; take the edit back, or start the game anew"

local grids = {}

---@param value any
---@return boolean
local function is_table(value) return type(value) == "table" and value ~= NIL end

--- A number, or a text such as "3,-4".
---@param key any
---@return boolean
local function is_computed(key)
  return type(key) == "number" or (type(key) == "string" and core.find(key, "^%-?%d") ~= nil)
end

---@param value any
---@return boolean
local function is_level(value)
  if not is_table(value) or methods.class_of(value) then return false end
  local key, inner = next(value)
  return is_computed(key) and is_table(inner)
end

---@param value any
---@return boolean
local function is_set(value) return is_table(value) and is_table((next(value))) end

---@param level table
---@return boolean
local function is_list(level)
  local length = #level
  for key in next, level do
    if type(key) ~= "number" or key < 1 or key > length then return false end
  end
  return true
end

---@param bucket table
---@return boolean
local function has_games_entry(bucket)
  for key, value in next, bucket do
    if not same(history.old_value(bucket, key), value) then return true end
  end
  return false
end

--- The set among these that has an object.
---@param sets table[]
---@param object any
---@return table?
local function set_with(sets, object)
  for at = 1, #sets do
    if get(sets[at], object) ~= NIL then return sets[at] end
  end
end

--- Judges a table that has named fields. It is a cell if it has a set of objects that the grid's holder knows, and is
--- not one of those itself.
---@param cell table
---@param sets table[] those of the grid's holder
---@return boolean? whether the game has filed an object in it, or nothing if it is no cell
local function search_cell(cell, sets)
  local may_be_cell
  for _, bucket in next, sets[1] and not methods.class_of(cell) and cell or EMPTY do
    local known = is_set(bucket) and set_with(sets, (next(bucket)))
    if known and get(known, cell) == NIL then return has_games_entry(bucket) end
    if is_table(bucket) and next(bucket) == nil then may_be_cell = false end
  end
  return may_be_cell
end

--- Gives up at the first part that no grid has, so a large table of other things costs nothing.
---@param level table
---@param sets table[] those of the grid's holder
---@param depth integer
---@return boolean? whether the game has filed an object below it, or nothing if it is no part of a grid
local function search(level, sets, depth)
  local has_gaps
  for key, inner in next, level do
    if not (is_computed(key) and is_table(inner)) then return nil end
    local found
    if next(inner) == nil then
      found = false
    elseif is_set(inner) then
      found = has_games_entry(inner)
    elseif not is_level(inner) then
      found = search_cell(inner, sets)
    else
      if depth < DEEPEST then found = search(inner, sets, depth + 1) end
      -- A list of objects is no row of a map if the holder knows them, or if the keys above it have gaps.
      if found == nil and is_list(inner) then
        if has_gaps == nil then has_gaps = not is_list(level) end
        if has_gaps or set_with(sets, get(inner, 1)) then found = has_games_entry(inner) end
      end
    end
    if found ~= false then return found end
  end
  return false
end

--- The name of a holder's field with a grid in which the game has filed an object.
---@param holder table
---@return string?
local function played_grid(holder)
  local sets = {}
  for name, value in next, holder do
    if type(name) == "string" and is_set(value) then sets[#sets + 1] = value end
  end
  for name, value in next, holder do
    if type(name) == "string" and is_level(value) and search(value, sets, 1) then return name end
  end
end

--- Whether the text files other objects under a table than before, or under other keys.
---@param level table
---@param edited Places
---@param depth integer
---@return boolean
local function is_refiled(level, edited, depth)
  if edited[level] then return true end
  for key, inner in next, depth <= DEEPEST + 1 and history.keys(level) or EMPTY do
    if key ~= records.METATABLE and is_table(inner) and is_refiled(inner, edited, depth + 1) then return true end
  end
  return false
end

--- Whether the text shows that the edited numbers are not what a grid goes by: it files objects there itself, those
--- stay where they are, and the holder has another number that may be the one.
---@param holder table
---@param grid table
---@param edited Places
---@return boolean
local function goes_by_another(holder, grid, edited)
  local has_other, has_texts = false, false
  for key, value in next, holder do
    has_other = has_other or (type(key) == "string" and type(value) == "number" and not edited[holder][key])
  end
  for key in next, history.keys(grid) do has_texts = has_texts or is_computed(key) end
  return has_other and has_texts and not is_refiled(grid, edited, 1)
end

--- Notes the edited numbers of a holder that has a grid. Gives whether there were any.
---@param holder table
---@param edited Places
---@return boolean
local function note_settings(holder, edited)
  local settings = {}
  for key in next, edited[holder] do
    local old = type(key) == "string" and history.old_value(holder, key)
    if type(old) == "number" and same(get(holder, key), old) and type(history.new_value(holder, key)) == "number" then
      settings[#settings + 1] = key
    end
  end
  local name = settings[1] and played_grid(holder)
  if not name or goes_by_another(holder, get(holder, name), edited) then return false end
  local is_noted = false
  for _, key in next, settings do
    if methods.use(holder, key) ~= false then
      homes.note(holder, key, "this has changed, but what the game has filed in `" .. name .. "` " .. ADVICE)
      is_noted = true
    end
  end
  return is_noted
end

--- If the text now files an object elsewhere, although neither it nor its box has changed: the table of the boxes.
---@param object any
---@param edited Places
---@return table?
local function boxes_if_refiled(object, edited)
  local old, new, boxes, has_moved = members.old[object], members.new[object] or EMPTY, nil, false
  for holder in next, edited[object] and EMPTY or old do
    local box = history.old_value(holder, object)
    if is_table(box) and not rawequal(box, object) then
      if edited[box] or not rawequal((history.new_value(holder, object)), box) then return nil end
      boxes = holder
    end
    has_moved = has_moved or not new[holder]
  end
  for holder in next, new do has_moved = has_moved or not old[holder] end
  return has_moved and boxes or nil
end

--- Comes after `members.judge`, and before anything is changed.
---@param edited Places the edited keys of each holder
function grids.note(edited)
  local is_done = {}
  for holder in next, edited do
    is_done[holder] = type(holder) == "table" and history.old_birth(holder) and note_settings(holder, edited) or nil
  end
  -- The size may also be in a variable, or in the code.
  for object in next, members.old do
    local boxes = boxes_if_refiled(object, edited)
    local holder = boxes and homes.holder_of(boxes)
    if holder and is_table(holder) and not is_done[holder] then
      local name = played_grid(holder)
      is_done[holder] = true
      if name then
        homes.note(holder, name, "the text now files its objects differently, but what the game has filed " .. ADVICE)
      end
    end
  end
end

return grids
