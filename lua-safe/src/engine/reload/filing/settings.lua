-- Reports an edited *filter*: what a library asks a member of its own, such as a system, to decide which objects that
-- member gets. The answers that it has had during play stand, and only the library could ask again.
--
-- A filter is a function that does nothing but answer, or a list of names. It is in a field that the code of a *world*
-- uses, of a table which that world lists and which has a collection of its own.

---@type Core, Modules
local core, modules = ...
local records, history, homes, methods = modules.records, modules.history, modules.homes, modules.methods

local next, rawequal, type = core.next, core.rawequal, core.type
local NIL, get, append = records.NIL, records.get, records.append

local EMPTY = {}
local MESSAGE = "this has changed, but the objects that the game has sorted by it stay where they are; give those to "
  .. "the library again"

--- What is known of one merge.
---@class FilterSearch
---@field edited Places
---@field changed any[] the filters that would now answer differently, wherever they are
---@field has_changed table<any, boolean>
---@field places table<any, any[]> for each object, the holders and keys that it has been seen under
---@field is_scanned table<Stretch, true>
---@field is_located table<any, true>
---@field readers table<any, Stretch[]>? the old stretches that have read each object
---@field uses Places what `methods.use` has said

local filters = {}

---@param value any
---@return boolean
local function is_table(value) return type(value) == "table" and value ~= NIL end

---@param value any
---@return boolean
local function is_filter(value)
  if core.code_of(value) then return core.only_answers(value) end
  return is_table(value) and type(get(value, 1)) == "string"
end

-- Which have changed ------------------------------------------------------------------------------------------------

---@param body function
---@param keys table? the edited ones of a table that it can reach
---@return boolean
local function uses_any(body, keys)
  for key in next, keys or EMPTY do
    if type(key) == "number" or (type(key) == "string" and core.uses_name(body, key)) then return true end
  end
  return false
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
    found = found or edited[cell] ~= nil or (is_table(value) and uses_any(body, edited[value]))
      or (depth > 0 and core.code_of(value) ~= nil and has_changed(search, value, depth - 1))
  end
  search.has_changed[body] = found
  return found
end

---@param search FilterSearch
---@param stretch Stretch
local function add_changed(search, stretch)
  for body in next, stretch.functions or EMPTY do
    if is_filter(body) and core.code_of(body) ~= core.code_of(core.model_cell) and has_changed(search, body, 8) then
      append(search, "changed", body)
    end
  end
end

-- Where they are ----------------------------------------------------------------------------------------------------

---@param search FilterSearch
---@param stretch Stretch
local function scan(search, stretch)
  if search.is_scanned[stretch] then return end
  search.is_scanned[stretch] = true
  for _, field in next, { "reads", "images", "after" } do
    for holder, values in next, stretch[field] or EMPTY do
      for key, value in next, type(holder) == "table" and not records.virtual[holder] and values or EMPTY do
        if records.is_object(value) then
          append(search.places, value, holder)
          append(search.places, value, key)
        end
      end
    end
  end
end

--- The holders and keys under which top levels have had an object.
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
  for _, stretch in next, not search.is_located[object] and search.readers[object] or EMPTY do
    if not search.is_scanned[stretch] then add_changed(search, stretch) end
    scan(search, stretch)
  end
  search.is_located[object] = true
  return search.places[object] or EMPTY
end

-- What the game has sorted by them ----------------------------------------------------------------------------------

--- Whether this is a list or a set of tables, or an empty table.
---@param value any
---@return boolean
local function is_collection(value)
  if not is_table(value) or methods.class_of(value) then return false end
  local key, item = next(value)
  return key == nil or is_table(key) or (type(key) == "number" and is_table(item))
end

---@param holder table
---@param test fun(collection: table, argument: any): boolean
---@param argument any
---@return boolean
local function has_collection(holder, test, argument)
  for name, value in next, holder do
    if type(name) == "string" and is_collection(value) and test(value, argument) then return true end
  end
  return false
end

---@param collection table
---@param object any
---@return boolean
local function includes(collection, object)
  for key, item in next, collection do
    if rawequal(item, object) or rawequal(key, object) then return true end
  end
  return false
end

--- Whether the game has put something into a collection, which is not the one that has `member`.
---@param collection table
---@param member table
---@return boolean
local function is_played(collection, member)
  for key, item in next, collection do
    if not records.same(history.old_value(collection, key), item) then return not includes(collection, member) end
  end
  return false
end

---@param search FilterSearch
---@param world any
---@param member table
---@param name string
---@param is_listed boolean whether a top level has put the member into one of the world's lists
---@return boolean
local function has_sorted(search, world, member, name, is_listed)
  if not is_table(world) or rawequal(world, member) or not history.old_birth(world) then return false end
  local known = records.open(search.uses, world)
  known[name] = known[name] or { methods.use(world, name) }
  local is_used = known[name][1]
  -- A world with no methods tells nothing of the field, so more has to show that it sorts.
  if is_used == nil then
    return is_listed and has_collection(member, is_played, member) and has_collection(world, is_played, member)
  end
  return is_used and has_collection(world, includes, member)
    and (has_collection(member, is_played, member) or has_collection(world, is_played, member))
end

---@param search FilterSearch
---@param member table
---@param name string
---@return boolean
local function is_sorted_into(search, member, name)
  if not has_collection(member, is_collection) then return false end
  for _, value in next, member do
    if has_sorted(search, value, member, name, false) then return true end
  end
  local places = places_of(search, member)
  for at = 1, #places, 2 do
    local homes_of_list = type(places[at + 1]) == "number" and search.places[places[at]] or EMPTY
    for index = 1, #homes_of_list, 2 do
      if has_sorted(search, homes_of_list[index], member, name, true) then return true end
    end
  end
  return false
end

--- Notes a field whose filter has changed, if it is one of the holder's, or of a table that inherits it.
---@param search FilterSearch
---@param holder table
---@param name string
local function judge(search, holder, name)
  local heirs, is_heir, at = { holder }, { [holder] = true }, 1
  while heirs[at] do
    local heir = heirs[at]
    if is_sorted_into(search, heir, name) then
      homes.add_witnesses(search.is_scanned)
      return homes.note(holder, name, MESSAGE)
    end
    local places = places_of(search, heir)
    for index = 1, #places, 2 do
      local other, key = places[index], places[index + 1]
      if (key == records.METATABLE or key == "__index") and not is_heir[other] then
        local own = get(other, name)
        if own == NIL or rawequal(own, get(holder, name)) then heirs[#heirs + 1], is_heir[other] = other, true end
      end
    end
    at = at + 1
  end
end

--- Comes before anything is changed.
---@param gone Stretch[]
---@param edited Places the edited keys of each holder
function filters.note(gone, edited)
  ---@type FilterSearch
  local search = {
    edited = edited, changed = {}, has_changed = {}, places = {}, is_scanned = {}, is_located = {}, uses = {},
  }
  local fields = {}
  for at = 1, #gone do add_changed(search, gone[at]) end
  for holder, keys in next, edited do
    for key in next, type(holder) == "table" and keys or EMPTY do
      local new = history.new_value(holder, key)
      if type(key) == "number" and (type(new) == "string" or type(get(holder, key)) == "string") then
        append(search, "changed", holder)
        break
      elseif type(key) == "string" and (is_filter(get(holder, key)) or is_filter(new)) then
        records.open(fields, holder)[key] = true
      end
    end
  end
  if not (search.changed[1] or next(fields)) then return end
  for at = 1, #gone do scan(search, gone[at]) end

  local at = 1
  while search.changed[at] do
    local filter = search.changed[at]
    local places = places_of(search, filter)
    for index = 1, #places, 2 do
      local holder, key = places[index], places[index + 1]
      if type(key) == "string" and rawequal(get(holder, key), filter) then records.open(fields, holder)[key] = true end
    end
    at = at + 1
  end
  for holder, names in next, fields do
    for name in next, history.old_birth(holder) and names or EMPTY do judge(search, holder, name) end
  end
end

return filters
