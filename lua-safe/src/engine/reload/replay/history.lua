-- During a reload: what value each place had in the old order of stretches, and what it has so far in the new one.
--
-- A stretch is *passed* once it has its position in the new order: either as it was, or as the result of running its
-- file again. All records name an object by its *kept* version, which is the one that the game has. While a file
-- runs again, it works on *fresh* objects, and `pairing.lua` finds out which kept one each of them stands for.

---@type Core, Modules
local core, modules = ...
local records, inputs = modules.records, modules.inputs

local next, type = core.next, core.type
local NIL, births, same, append = records.NIL, records.births, records.same, records.append

local EMPTY = {}

---@class History
---@field old Stretch[] in the old order
---@field number table<Stretch, integer> the position in that
---@field line Stretch[] the passed ones, in order
---@field passed table<Stretch, integer>
---@field replaced table<Stretch, true> those whose run is run again
---@field ghosts table<Stretch, true>
---@field fresh table<any, true>
---@field kept table<any, any> for each fresh object that has been paired
---@field alias table<any, any> the reverse
---@field first_births table<any, Stretch> where each kept object was born before it was paired
---@field recoded table<function, true> the kept functions whose code has changed
---@field affected table<any, true> the holders whose history may differ
local history = {}

--- By holder: the old stretches and the passed ones that write to it, and what has been worked out from those.
---@type table<any, Stretch[]>, table<any, Stretch[]>, table<any, table>, Places, Places
local old_writers, new_writers, latest, finals, firsts

---@param roots Run[]
function history.begin(roots)
  local old, number, ghosts = {}, {}, {}
  old_writers, new_writers, latest, finals, firsts = {}, {}, {}, {}, {}
  history.old, history.number, history.ghosts, history.line, history.passed = old, number, ghosts, {}, {}
  history.replaced, history.kept, history.alias, history.first_births = {}, {}, {}, {}
  history.fresh, history.recoded, history.affected = core.weak("k"), {}, {}
  ---@param part Stretch|Run
  local function add(part)
    if part.ghost then ghosts[part.ghost] = true end
    if part.kind then return end
    old[#old + 1] = part
    number[part] = #old
    for holder in next, part.after or EMPTY do append(old_writers, holder, part) end
  end
  for at = 1, #roots do records.each_part(roots[at], add) end
end

function history.finish() history.begin(EMPTY) end

---@param stretch Stretch
function history.pass(stretch)
  local line = history.line
  line[#line + 1] = stretch
  history.passed[stretch] = #line
  for holder in next, stretch.after or EMPTY do append(new_writers, holder, stretch) end
end

--- Takes back all but the first `count` passed stretches, and gives those.
---@param count integer
---@return Stretch[]
function history.take_back(count)
  local line, taken = history.line, {}
  for at = #line, count + 1, -1 do
    local stretch = line[at]
    line[at], history.passed[stretch], taken[#taken + 1] = nil, nil, stretch
    for holder in next, stretch.after or EMPTY do
      local writers = new_writers[holder]
      writers[#writers], latest[holder] = nil, nil
    end
  end
  return taken
end

---@param stretch Stretch
function history.mark_affected(stretch)
  for holder in next, stretch.after or EMPTY do history.affected[holder] = true end
end

--- The stretch in which an object was born in the old order, if it was.
---@param object any
---@return Stretch?
local function old_birth(object)
  local birth = history.first_births[object] or births[object]
  return birth and (history.first_births[object] or history.number[birth] or history.ghosts[birth]) and birth or nil
end
history.old_birth = old_birth

--- Whether an old stretch has made an object, and the new order does not.
---@param object any
---@return boolean
function history.is_dropped(object)
  local birth = births[object]
  return birth and history.number[birth] and not history.passed[birth] or false
end

--- What a holder had at the end of the stretch of its birth, in the old order.
---@param holder any
---@return table?
local function old_image(holder)
  local birth = old_birth(holder)
  return birth and birth.images and birth.images[holder]
end
history.old_image = old_image

--- The same in the new order, once it has come that far.
---@param holder any
---@return table?
local function new_image(holder)
  local birth = births[holder]
  return birth and history.passed[birth] and birth.images and birth.images[holder]
end
history.new_image = new_image

--- The last value that a passed stretch has written to each key.
---@param holder any
---@return table
local function new_writes(holder)
  local writers = new_writers[holder]
  if not writers then return EMPTY end
  local known = latest[holder] or { count = 0, values = {} }
  for at = known.count + 1, #writers do records.add_all(known.values, writers[at].after[holder]) end
  latest[holder], known.count = known, #writers
  return known.values
end
history.new_writes = new_writes

--- The same for all of the old order.
---@param holder any
---@return table
local function old_writes(holder)
  local writers = old_writers[holder]
  if not writers then return EMPTY end
  if #writers == 1 then return writers[1].after[holder] end
  if not finals[holder] then
    local values = {}
    for at = 1, #writers do records.add_all(values, writers[at].after[holder]) end
    finals[holder] = values
  end
  return finals[holder]
end
history.old_writes = old_writes

--- What each key had before the first of these stretches wrote to it.
---@param holder any
---@param writers Stretch[]?
---@return table
local function values_before(holder, writers)
  local values = {}
  writers = writers or EMPTY
  for at = #writers, 1, -1 do
    local before = writers[at].before
    records.add_all(values, before and before[holder])
  end
  return values
end

---@param holder any
---@return table
local function untouched(holder)
  if not old_writers[holder] then return EMPTY end
  firsts[holder] = firsts[holder] or values_before(holder, old_writers[holder])
  return firsts[holder]
end

--- What the keys had that the passed stretches have written to.
---@param holder any
---@return table
function history.before_new_writes(holder) return values_before(holder, new_writers[holder]) end

--- The stretches of both orders that write to a holder.
---@param holder any
---@return Stretch[], Stretch[]
function history.writers(holder) return old_writers[holder] or EMPTY, new_writers[holder] or EMPTY end

--- The value of a place in the new order so far, or nothing if no top level has a say in it. The second result is
--- whether a passed stretch has put it there.
---@param holder any
---@param key any
---@return any, boolean?
local function new_value(holder, key)
  local value = new_writes(holder)[key]
  if value ~= nil then return value, true end
  local image, former = new_image(holder), old_image(holder)
  if image and image[key] ~= nil then return image[key], true end
  if former and former[key] ~= nil then
    if image then return NIL end
    return former[key]
  end
  return untouched(holder)[key]
end
history.new_value = new_value

--- Whether the new order only gives a place a default: by a line such as `x = x or 0`, or in the table of such a line.
---@param holder any
---@param key any
---@return boolean
function history.is_default(holder, key)
  local last = births[holder]
  for _, stretch in next, new_writers[holder] or EMPTY do
    if stretch.after[holder][key] ~= nil then last = stretch end
  end
  local marks = ((last or EMPTY).defaults or EMPTY)[holder] or EMPTY
  return marks[key] or (marks[key] == nil and marks[records.WHOLE]) or false
end

--- The value of a place in the old order: before the stretch at `position`, or else at its end.
---@param holder any
---@param key any
---@param position integer?
---@return any
local function old_value(holder, key, position)
  local value, writers, number = old_writes(holder)[key], old_writers[holder], history.number
  if value ~= nil and not position then return value end
  if value ~= nil then
    local low, high = 0, #writers
    while low < high do
      local middle = (low + high + 1 - (low + high + 1) % 2) / 2
      if number[writers[middle]] < position then low = middle else high = middle - 1 end
    end
    for at = low, 1, -1 do
      value = writers[at].after[holder][key]
      if value ~= nil then return value end
    end
  end
  local image = old_image(holder)
  if image and image[key] ~= nil then return image[key] end
  return untouched(holder)[key]
end
history.old_value = old_value

--- All keys of a holder in which some top level has a say, each with one of its values.
---@param holder any
---@return table
function history.keys(holder)
  local add_all = records.add_all
  local keys = add_all(add_all({}, old_image(holder)), new_image(holder))
  return add_all(add_all(keys, old_writes(holder)), new_writes(holder))
end

---@param value any
---@return any
local function or_nil(value)
  if value == nil then return NIL end
  return value
end
history.or_nil = or_nil

--- Whether the new order differs from the old one in a place that a stretch has read as `seen`. If the two agree and
--- `seen` is something else, it was the game that had changed it.
---@param stretch Stretch
---@param holder any
---@param key any
---@param seen any
---@param compare fun(a: any, b: any): boolean
---@return boolean
local function differs(stretch, holder, key, seen, compare)
  local value, position = new_value(holder, key), history.number[stretch]
  if value == nil and type(holder) ~= "userdata" then return false end
  if type(holder) ~= "userdata" and compare(value, seen) then return false end
  return not position or not compare(or_nil(value), or_nil(old_value(holder, key, position)))
end
history.differs = differs

---@return boolean
local function are_both_there(a, b) return (a == NIL) == (b == NIL) end

---@param stretch Stretch
---@param holder any
---@param reads table
---@return boolean
local function has_changed(stretch, holder, reads)
  for key, seen in next, reads do
    if not records.is_mark[key] and differs(stretch, holder, key, seen, same) then return true end
  end
  local length = reads[records.LENGTH]
  if length and (differs(stretch, holder, length + 1, NIL, are_both_there)
    or (length > 0 and differs(stretch, holder, length, true, are_both_there))) then
    return true
  end
  for key in next, reads[records.WHOLE] and history.keys(holder) or EMPTY do
    if reads[key] == nil and key ~= records.METATABLE and differs(stretch, holder, key, NIL, same) then return true end
  end
  return false
end

--- Whether a stretch would find something else, if it ran now.
---@param stretch Stretch
---@return boolean
function history.is_stale(stretch)
  if inputs.have_changed(stretch) then return true end
  if not (next(history.affected) or next(history.alias)) then return false end
  for body in next, stretch.calls or EMPTY do
    if history.recoded[body] then return true end
  end
  for holder, reads in next, stretch.reads or EMPTY do
    if (history.affected[holder] or history.alias[holder]) and has_changed(stretch, holder, reads) then return true end
  end
  return false
end

local FIELDS_OF_PLACES = { "reads", "before", "after", "steps", "defaults", "images" }
local OTHER_FIELDS = { "functions", "calls", "locals", "cells", "born", "entries" }

--- Makes the records of a stretch name the kept objects.
---@param stretch Stretch
function history.translate(stretch)
  local kept = history.kept
  if not next(kept) then return end
  for at = 1, #FIELDS_OF_PLACES do
    local places = stretch[FIELDS_OF_PLACES[at]] or EMPTY
    for holder, values in next, places do
      core.translate(values, kept)
      -- The stretch has come by the object in both versions.
      if places[kept[holder]] then
        records.add_all(places[kept[holder]], values)
        places[holder] = nil
      end
    end
    core.translate(places, kept)
  end
  for at = 1, #OTHER_FIELDS do core.translate(stretch[OTHER_FIELDS[at]], kept) end
end

--- The same for the passed stretches from `first` on, after some of their objects have been paired.
---@param first integer
function history.translate_passed(first)
  local taken = history.take_back(first - 1)
  for at = #taken, 1, -1 do
    if not history.number[taken[at]] then
      history.translate(taken[at])
      history.mark_affected(taken[at])
    end
    history.pass(taken[at])
  end
end

return history
