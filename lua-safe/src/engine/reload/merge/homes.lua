-- Where the former runs have put each object. That gives an edit its path, and tells whether the game still has the
-- table that it is for.

---@type Core, Modules
local core, modules = ...
local records, history = modules.records, modules.history

local concat, find, next, rawequal, type = core.concat, core.find, core.next, core.rawequal, core.type
local NIL, get, names, is_object = records.NIL, records.get, records.names, records.is_object

local EMPTY = {}
--- In the place of a key: the object is itself a key of the holder, or is part of it for good.
local AS_KEY, AS_PART = {}, {}
--- A path is cut to this many steps.
local LONGEST_PATH = 24

local homes = {}

--- For each object its home, which is a holder and a key; its other places, as a list of both; and the name that it
--- has as a variable of a file. They are worked out when they are first needed.
---@type table<any, any>, table<any, any>, table<any, any[]>, table<any, string>
local holders, keys, others, variables
---@type Stretch[], Outcome?, table<any, any>, table<table, table>
local stretches, outcome, located, members
--- For a table that the game has swapped with another, that one; and what is to be said of each place.
---@type table<table, table>, { holder: any, key: any, message: string }[], Places
local swapped, notes, retracted
--- The stretches that are not involved, and that the path of a note may lead through.
---@type table<Stretch, true>
local witnesses

---@param involved Stretch[] those that have been replaced, and then the new ones
---@param environments table<table, true>
---@param replayed Outcome?
function homes.begin(involved, environments, replayed)
  holders, keys, others, variables = EMPTY, {}, {}, {}
  stretches, outcome, located, members, swapped, notes, retracted = involved, replayed, {}, {}, {}, {}, {}
  witnesses = {}
  for environment in next, environments do variables[environment] = "" end
end

--- How good a home this key makes.
---@param object any
---@param key any
---@return integer
local function rank(object, key)
  if type(key) == "string" then return key == names[object] and 3 or 2 end
  return key == AS_KEY and 0 or 1
end

---@param object any
---@param holder any
---@param key any
local function add_place(object, holder, key)
  if not is_object(object) or rawequal(object, holder) then return end
  local first, first_key = holders[object], keys[object]
  if first and rawequal(first, holder) and rawequal(first_key, key) then return end
  if first == nil or rank(object, key) > rank(object, first_key) then
    holders[object], keys[object], holder, key = holder, key, first, first_key
  end
  if holder == nil then return end
  records.append(others, object, holder)
  records.append(others, object, key)
end

--- Whether a later top level has put something else there. The items of a list may only have moved.
---@param holder any
---@param key any
---@param value any
---@return boolean
local function is_overwritten(holder, key, value)
  local last = history.old_value(holder, key)
  local is_item = type(key) == "number" and type(holder) == "table"
  return value == NIL or (last ~= nil and not is_item and not records.same(last, value))
end

---@param places Places?
local function add_places(places)
  for holder, values in next, places or EMPTY do
    for key, value in next, type(holder) ~= "userdata" and not records.virtual[holder] and values or EMPTY do
      if is_object(value) and not is_overwritten(holder, key, value) then add_place(value, holder, key) end
      if is_object(key) and not records.is_mark[key] and not is_overwritten(holder, key, value) then
        add_place(key, holder, AS_KEY)
      end
    end
  end
end

---@param stretch Stretch
local function add_parts(stretch)
  for body in next, stretch.functions or EMPTY do
    local upvalues = core.code_of(body) and core.upvalue_names(body) or EMPTY
    for index = 1, #upvalues do
      local cell = core.cell(body, index)
      if not variables[cell] and not holders[cell] then
        holders[cell], keys[cell], names[cell] = body, AS_PART, upvalues[index]
      end
    end
  end
  for object in next, stretch.born or EMPTY do
    if type(object) == "userdata" then add_place(core.get(object, records.METATABLE), object, AS_PART) end
  end
end

--- Objects that refer to each other, as a world and its systems do, may have become each other's homes. This moves
--- them to places that lead to a variable.
local function break_circles()
  local inhabitants, guests, is_settled, settled = {}, {}, {}, {}
  local function settle(object)
    if not is_settled[object] then is_settled[object], settled[#settled + 1] = true, object end
  end
  for object in next, variables do settle(object) end
  for object, holder in next, holders do
    records.append(inhabitants, holder, object)
    if not holders[holder] then settle(holder) end
  end
  for object, places in next, others do
    for at = 1, #places, 2 do
      records.append(guests, places[at], { object, at })
      if not holders[places[at]] then settle(places[at]) end
    end
  end
  local followed, searched = 0, 0
  while searched < #settled do
    while followed < #settled do
      followed = followed + 1
      for _, object in next, inhabitants[settled[followed]] or EMPTY do settle(object) end
    end
    searched = searched + 1
    for _, guest in next, guests[settled[searched]] or EMPTY do
      local object, at, places = guest[1], guest[2], others[guest[1]]
      if not is_settled[object] then
        holders[object], places[at] = places[at], holders[object]
        keys[object], places[at + 1] = places[at + 1], keys[object]
        settle(object)
      end
    end
  end
end

local function look()
  if holders ~= EMPTY then return end
  holders = {}
  for at = 1, #stretches do
    for name, cell in next, stretches[at].cells or EMPTY do
      if cell then variables[cell] = name end
    end
  end
  for at = 1, #stretches do
    local stretch = stretches[at]
    add_places(stretch.reads)
    if history.number[stretch] then
      add_places(stretch.images)
      add_places(stretch.after)
      add_parts(stretch)
    end
  end
  break_circles()
end

local path

---@param holder any
---@param key any
---@param is_inner boolean? whether this is part of the path of a key
---@return string
local function step(holder, key, is_inner)
  if type(holder) == "function" or key == AS_PART then return "" end
  if key == records.METATABLE then return "(metatable)" end
  if type(key) == "string" then return find(key, "^[%a_][%w_]*$") and "." .. key or '["' .. key .. '"]' end
  if type(key) == "number" then return "[" .. key .. "]" end
  if type(key) == "boolean" then return key and "[true]" or "[false]" end
  local name = names[key] or (type(keys[key]) == "string" and keys[key])
  if not (name or is_inner) and holders[key] and keys[key] ~= AS_KEY then name = path(key, nil, true) end
  return "[" .. (name or (key == AS_KEY and "key") or type(key)) .. "]"
end

--- What a path starts with.
---@param object any
---@return string?
local function name_of(object)
  if variables[object] or names[object] then return variables[object] or names[object] end
  for name, cell in next, (records.births[object] or EMPTY).cells or EMPTY do
    if rawequal(cell, object) then return name end
  end
  if not outcome or type(object) ~= "table" then return nil end
  for _, run in next, outcome.formers do
    if rawequal(run.loaded, object) then return "package.loaded" end
    if run.kind == "object" and run.line and rawequal(run.made, object) then
      return "(" .. run.name .. " of " .. outcome.file_of[run].label .. ":" .. run.line .. ")"
    end
  end
end

--- The path of a place as a script would write it, or with no key that of the holder.
---@param holder any
---@param key any
---@param is_inner boolean?
---@return string
function path(holder, key, is_inner)
  look()
  local steps = { key ~= nil and step(holder, key) or "" }
  while not variables[holder] and holders[holder] and #steps < LONGEST_PATH do
    if keys[holder] == AS_KEY and names[holder] then break end
    local is_cell = type(holder) == "function" and keys[holder] == AS_PART
    steps[#steps + 1] = is_cell and "(upvalue " .. names[holder] .. ")" or step(holders[holder], keys[holder], is_inner)
    holder = holders[holder]
  end
  local parts = { name_of(holder) or "?" }
  for at = #steps, 1, -1 do parts[#parts + 1] = steps[at] end
  return (core.gsub(concat(parts), "^%.", ""))
end

---@param holder any
---@param key any
---@param message string
function homes.note(holder, key, message) notes[#notes + 1] = { holder = holder, key = key, message = message } end

--- Takes back what has been noted of a place.
---@param holder any
---@param key any
function homes.retract(holder, key) records.open(retracted, holder)[key] = true end

--- Lets the paths of the notes lead through what these stretches have made.
---@param set table<Stretch, true>
function homes.add_witnesses(set) records.add_all(witnesses, set) end

local function look_with_witnesses()
  local all = records.add_all({}, stretches)
  for at = 1, #all do witnesses[all[at]] = nil end
  if not next(witnesses) then return end
  for _, stretch in next, history.old do all[#all + 1] = witnesses[stretch] and stretch or nil end
  stretches, holders, keys, others = all, EMPTY, {}, {}
end

--- Comes last.
---@param list table[] gets the notes
function homes.write_notes(list)
  look_with_witnesses()
  for _, note in next, notes do
    if not (retracted[note.holder] or EMPTY)[note.key] then
      list[#list + 1] = { path = path(note.holder, note.key), message = note.message }
    end
  end
end

--- The holder in which the former runs have put an object, if any.
---@param object any
---@return any
function homes.holder_of(object)
  look()
  return holders[object]
end

--- The items of a list, each by itself and by the table that it is a restored copy of.
---@param list table
---@return table<any, any>
local function members_of(list)
  if not members[list] then
    members[list] = {}
    for _, item in next, list do
      if is_object(item) then members[list][item] = item end
    end
    for _, item in next, list do
      local original = records.originals[item]
      if original then members[list][original] = members[list][original] or item end
    end
  end
  return members[list]
end

--- Whether the game has an object in a place, or for an item of a list anywhere in that list.
---@param object any
---@param holder any
---@param key any
---@return boolean
local function is_at(object, holder, key)
  if key == AS_PART then return true elseif key == AS_KEY then return get(holder, object) ~= NIL end
  if rawequal(get(holder, key), object) then return true end
  if type(key) ~= "number" or type(holder) ~= "table" then return false end
  return rawequal(members_of(holder)[object], object)
end

---@param object any
---@return boolean
local function is_elsewhere(object)
  local places = others[object] or EMPTY
  for at = 1, #places, 2 do
    if is_at(object, places[at], places[at + 1]) then return true end
  end
  return false
end

--- Whether the game has taken an object out of every place that the text has put it in.
---@param object any
---@return boolean
function homes.is_displaced(object)
  look()
  return holders[object] ~= nil and not is_at(object, holders[object], keys[object]) and not is_elsewhere(object)
end

--- Whether the game has made an object a key of one of the tables that `home` has.
---@param object any
---@param home any
---@return boolean
function homes.is_indexed(object, home)
  for _, part in next, type(home) == "table" and records.births[home] and home or EMPTY do
    if type(part) == "table" and get(part, object) ~= NIL and history.old_value(part, object) == nil then
      return true
    end
  end
  return false
end

--- Whether the game has moved an object from a list that the text has put it in, to a set beside that list.
---@param object any
---@return boolean
function homes.has_left_queue(object)
  look()
  local places = records.add_all({}, others[object])
  places[#places + 1], places[#places + 2] = holders[object], keys[object]
  for at = 1, #places, 2 do
    local list, key = places[at], places[at + 1]
    if type(key) == "number" and type(list) == "table" and not is_at(object, list, key)
      and homes.is_indexed(object, holders[list]) then
      return true
    end
  end
  return false
end

--- Whether the game has two tables in each other's places.
---@param home any
---@param holder any what the game has for the home
---@param object any
---@param other any
---@return boolean
local function are_swapped(home, holder, object, other)
  for key, value in next, type(holder) == "table" and type(other) == "table" and holder or EMPTY do
    if rawequal(value, object) and rawequal(history.old_value(home, key), other) then return true end
  end
  return false
end

---@param object any
---@param put_back fun(holder: any, key: any, object: any)
---@return any
local function locate_one(object, put_back)
  local home, key = holders[object], keys[object]
  local holder = located[home]
  if not holder then return false elseif is_at(object, holder, key) then return object end
  local live = key ~= AS_KEY and get(holder, key)
  local is_variable = type(key) == "string" or type(home) == "function"
  if not is_variable then
    return type(holder) == "table" and members_of(holder)[object] or homes.has_left_queue(object) and object
  end
  if type(object) == "table" and live ~= NIL and are_swapped(home, holder, object, live) then
    swapped[object] = live --[[@as table]]
    return object
  end
  if type(object) == "table" and type(live) == "table" and live ~= NIL and not records.births[live]
    and rawequal(core.get(live, records.METATABLE), core.get(object, records.METATABLE)) then
    return live
  end
  if not history.alias[object] or live == NIL then return false end
  put_back(holder, key, object)
  return object
end

--- Finds what an edit to a holder is for. That is the holder, or the table that the game has made to take its place.
--- If a variable has something else now, the edit wins as it does for any value, and `put_back` is called. Gives
--- `false` if the game has taken the holder out of a list or a set, or has cleared its place.
---@param holder any
---@param put_back fun(holder: any, key: any, object: any)
---@return any
function homes.locate(holder, put_back)
  look()
  local chain, object = {}, holder
  while located[object] == nil do
    located[object] = object
    if variables[object] or not holders[object] or is_elsewhere(object) then break end
    chain[#chain + 1], object = object, holders[object]
  end
  for at = #chain, 1, -1 do located[chain[at]] = locate_one(chain[at], put_back) end
  return located[holder]
end

--- What `locate` has found for a holder on its way, or else the holder.
---@param holder any
---@return any
function homes.found_for(holder) return located[holder] or holder end

--- The table that `locate` has found in the place of this one, if the game has swapped the two, as it does buffers.
---@param holder any
---@return table?
function homes.swapped_with(holder) return swapped[holder] end

return homes
