-- Reports an edit that changes under which keys a *grid* files objects, such as the size of its cells. What top levels
-- have filed is filed anew, but what the game has stays under the former keys, and only the library could move it.
--
-- The shape of a table proves nothing. So the records must show that the text now files one of its own objects under
-- other keys, and a method that uses the grid must use what was edited.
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
--- Sums of digests are kept below this, where they are exact.
local MODULUS = 2 ^ 44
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

--- Adds up, for each object that the text has below a table, a digest of the computed keys that lead to its bucket.
---@param level table
---@param value_of fun(holder: any, key: any): any
---@param path number
---@param depth integer
---@param found table<table, number>
---@return table<table, number>
local function filings(level, value_of, path, depth, found)
  for key in next, depth <= DEEPEST + 1 and history.keys(level) or EMPTY do
    local value = history.or_nil((value_of(level, key)))
    if is_table(key) then
      if value ~= NIL and key ~= records.METATABLE then found[key] = ((found[key] or 0) + path) % MODULUS end
    elseif is_table(value) then
      if type(key) == "number" then found[value] = ((found[value] or 0) + path) % MODULUS end
      filings(value, value_of, is_computed(key) and core.digest(path, key) or path, depth + 1, found)
    end
  end
  return found
end

--- An object that only its bucket holds is not paired if it moves. So this counts those that `other` lacks, and adds
--- up their paths, by a digest of their fields.
---@param own table<table, number>
---@param other table<table, number>
---@param value_of fun(holder: any, key: any): any
---@return table<number, integer>, table<number, number>
local function tally_unpaired(own, other, value_of)
  local counts, sums = {}, {}
  for object, paths in next, own do
    if not other[object] then
      local fields = 0
      for key in next, history.keys(object) do
        if type(key) == "string" then fields = (fields + core.digest(key, (value_of(object, key)))) % MODULUS end
      end
      counts[fields], sums[fields] = (counts[fields] or 0) + 1, ((sums[fields] or 0) + paths) % MODULUS
    end
  end
  return counts, sums
end

--- Whether an object that both texts file in a grid is now under other keys.
---@param grid table
---@return boolean
local function is_refiled(grid)
  local old, new = filings(grid, history.old_value, 0, 1, {}), filings(grid, history.new_value, 0, 1, {})
  for object, paths in next, old do
    if (new[object] or paths) ~= paths then return true end
  end
  local old_counts, old_sums = tally_unpaired(old, new, history.old_value)
  local new_counts, new_sums = tally_unpaired(new, old, history.new_value)
  for fields, count in next, old_counts do
    if new_counts[fields] == count and new_sums[fields] ~= old_sums[fields] then return true end
  end
  return false
end

--- The name of a holder's field with a grid in which the game has filed an object and the text has moved one, if a
--- method that uses the field also passes a test.
---@param holder table
---@param test fun(body: function, argument: any): boolean
---@param argument any
---@return string?
local function stale_grid(holder, test, argument)
  local sets = {}
  for name, value in next, holder do
    if type(name) == "string" and is_set(value) then sets[#sets + 1] = value end
  end
  for name, value in next, holder do
    local is_played = type(name) == "string" and is_level(value) and search(value, sets, 1)
    for _, body in next, is_played and is_refiled(value) and methods.list(holder) or EMPTY do
      if methods.reach({ body }, core.uses_name, name) and methods.reach({ body }, test, argument) then return name end
    end
  end
end

--- Notes the edited numbers of a holder that its grid goes by. Gives whether there were any.
---@param holder table
---@param edited Places
---@return boolean
local function note_settings(holder, edited)
  local is_noted = false
  for key in next, edited[holder] do
    local old = type(key) == "string" and history.old_value(holder, key)
    local name = type(old) == "number" and same(get(holder, key), old)
      and type(history.new_value(holder, key)) == "number" and stale_grid(holder, core.uses_name, key)
    if name then
      homes.note(holder, key, "this has changed, but what the game has filed in `" .. name .. "` " .. ADVICE)
      is_noted = true
    end
  end
  return is_noted
end

--- Whether a function has new code, or has captured a variable that is edited.
---@param body function
---@param edited Places
---@return boolean
local function is_edited(body, edited)
  for index = 1, #core.upvalue_names(body) do
    if edited[core.cell(body, index)] then return true end
  end
  return history.recoded[body] or false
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
      local name = stale_grid(holder, is_edited, edited)
      is_done[holder] = true
      if name then
        homes.note(holder, name, "the text now files its objects differently, but what the game has filed " .. ADVICE)
      end
    end
  end
end

return grids
