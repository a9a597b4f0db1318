-- Lists the edits that a library may have filed the game's objects by. A *setting* is a number, or a *filter*: a
-- field with a function that does nothing but answer, or with a list of names.

---@type Core, Modules
local core, modules = ...
local records, history = modules.records, modules.history

local next, rawequal, type = core.next, core.rawequal, core.type
local NIL, get, append, open = records.NIL, records.get, records.append, records.open

local EMPTY = {}
--- A filter counts as changed if one of the functions behind it has, down to this depth.
local DEEPEST = 8

--- With no key, it is a number in the code of its holder.
---@class Setting
---@field holder any
---@field key any
---@field is_filter boolean

---@class Settings
---@field by_place table<any, table<any, Setting>> by holder and key
---@field by_name table<string, Setting[]> those that are fields
---@field by_code table<function, table<number, Setting>> the numbers that a function's new code lacks
---@field signs table<any, true> the names and cells, one of which a function has if it uses a setting
---@field witnesses table<Stretch, true> the stretches in which the places of filters were looked for

--- What is known while filters are looked for.
---@class FilterSearch
---@field edited Places
---@field changed any[]
---@field has_changed table<any, boolean>
---@field places table<any, any[]> for each object, the holders and keys that it has been seen under
---@field is_scanned table<Stretch, true>
---@field readers table<any, Stretch[]>? the old stretches that have read each object

local settings = {}

---@param value any
---@return boolean
local function is_filter(value)
  if core.code_of(value) then return core.only_answers(value) end
  return type(value) == "table" and type(get(value, 1)) == "string"
end

---@param body function
---@param keys table? the edited ones of a table that it can reach
---@return boolean
local function uses_any(body, keys)
  if not keys then return false end
  for key in next, keys do
    if type(key) == "number" then return true end
  end
  return core.uses_any(body, keys)
end

--- Whether a function has new code, or an edit has changed something that it has captured.
---@param search FilterSearch
---@param body function
---@param depth integer how many more functions to follow
---@return boolean
local function has_changed(search, body, depth)
  if search.has_changed[body] ~= nil then return search.has_changed[body] end
  search.has_changed[body] = false
  local edited = search.edited
  local found = history.recoded[body] or uses_any(body, edited[core.environment(body)])
  for index = 1, found and 0 or #core.upvalue_names(body) do
    local cell = core.cell(body, index)
    local value = core.get(cell, 1)
    found = found or edited[cell] ~= nil or (type(value) == "table" and uses_any(body, edited[value]))
      or (depth > 0 and core.code_of(value) ~= nil and has_changed(search, value, depth - 1))
  end
  search.has_changed[body] = found
  return found
end

---@param search FilterSearch
---@param stretch Stretch
local function add_changed(search, stretch)
  for body in next, stretch.functions or EMPTY do
    local is_cell = core.code_of(body) == core.code_of(core.model_cell)
    if not is_cell and is_filter(body) and has_changed(search, body, DEEPEST) then append(search, "changed", body) end
  end
end

---@param search FilterSearch
---@param stretch Stretch
local function scan(search, stretch)
  search.is_scanned[stretch] = true
  for _, field in next, { "reads", "images", "after" } do
    for holder, values in next, stretch[field] or EMPTY do
      for key, value in next, type(holder) == "table" and not records.virtual[holder] and values or EMPTY do
        if type(key) == "string" and records.is_object(value) then
          append(search.places, value, holder)
          append(search.places, value, key)
        end
      end
    end
  end
end

--- The holders and names under which top levels have had an object.
---@param search FilterSearch
---@param object any
---@return any[]
local function places_of(search, object)
  if not search.readers then
    search.readers = {}
    for _, stretch in next, history.old do
      for _, values in next, stretch.reads or EMPTY do
        for _, value in next, values do
          if records.is_object(value) then append(search.readers, value, stretch) end
        end
      end
    end
  end
  for _, stretch in next, search.readers[object] or EMPTY do
    if not search.is_scanned[stretch] then
      add_changed(search, stretch)
      scan(search, stretch)
    end
  end
  return search.places[object] or EMPTY
end

---@param found Settings
---@param holder any
---@param key any
---@param is_a_filter boolean
local function add_place(found, holder, key, is_a_filter)
  if open(found.by_place, holder)[key] then return end
  local setting, is_field = { holder = holder, key = key, is_filter = is_a_filter }, type(holder) == "table"
  found.by_place[holder][key], found.signs[is_field and key or holder] = setting, true
  if is_field then append(found.by_name, key, setting) end
end

---@param found Settings
---@param search FilterSearch
---@param holder any
---@param keys table
local function add_edits(found, search, holder, keys)
  local has_other_names = false
  for key in next, keys do
    local live, new = get(holder, key), history.new_value(holder, key)
    if type(holder) == "table" and type(key) ~= "string" then
      has_other_names = has_other_names or (type(key) == "number" and (type(new) == "string" or type(live) == "string"))
    elseif type(live) == "number" and type(new) == "number" then
      if live ~= new then add_place(found, holder, key, false) end
    elseif type(holder) == "table" and ((live ~= NIL and is_filter(live)) or is_filter(new)) then
      add_place(found, holder, key, true)
    end
  end
  if has_other_names then append(search, "changed", holder) end
end

---@param found Settings
---@param body function
local function add_lost_numbers(found, body)
  local new, has = history.alias[body], {}
  if not (core.code_of(body) and core.code_of(new)) then return end
  local _, constants = core.instructions(new)
  for _, constant in next, constants do
    if type(constant) == "number" and constant == constant then has[constant] = true end
  end
  local setting = { holder = body, is_filter = false }
  _, constants = core.instructions(body)
  for _, constant in next, constants do
    if type(constant) == "number" and constant == constant and not has[constant] then
      open(found.by_code, body)[constant] = setting
    end
  end
end

--- Comes before anything is changed.
---@param gone Stretch[]
---@param edited Places the edited keys of each holder
---@return Settings
function settings.list(gone, edited)
  ---@type FilterSearch
  local search = { edited = edited, changed = {}, has_changed = {}, places = {}, is_scanned = {} }
  ---@type Settings
  local found = { by_place = {}, by_name = {}, by_code = {}, signs = {}, witnesses = search.is_scanned }
  for at = 1, #gone do add_changed(search, gone[at]) end
  for holder, keys in next, edited do add_edits(found, search, holder, keys) end
  for body in next, history.recoded do add_lost_numbers(found, body) end
  for at = 1, search.changed[1] and #gone or 0 do scan(search, gone[at]) end

  local at = 1
  while search.changed[at] do
    local filter = search.changed[at]
    local places = places_of(search, filter)
    for index = 1, #places, 2 do
      local holder, key = places[index], places[index + 1]
      if rawequal(get(holder, key), filter) then add_place(found, holder, key, true) end
    end
    at = at + 1
  end
  return found
end

return settings
