-- Reports an edited setting by which the game has *filed* objects, such as the size of a grid's cells or the filter of
-- an entity system. What top levels have filed is filed anew, but only the library could move what the game has.
--
-- Two facts are needed: the code has a store that goes by the setting, and the table that it stores in has an entry
-- which no top level has put there.

---@type Core, Modules
local core, modules = ...
local records, history, homes = modules.records, modules.history, modules.homes
local methods, settings, flow = modules.methods, modules.settings, modules.flow

local next, rawequal, rawget, type = core.next, core.rawequal, core.rawget, core.type

local EMPTY = {}
--- A setting is followed out of this many functions into their callers.
local ROUNDS = 4
--- So many closures of one code are followed, and so many functions for a method that is known only by its name.
local MOST_CLOSURES, MOST_NAMESAKES = 8, 32
--- So many stores of one setting in fields of one name are looked into.
local MOST_TRIES = 8
--- An entry is at most this many keys below the table that it is filed in.
local DEEPEST = 4

local SORTED = "this has changed, but the objects that the game has sorted by it stay where they are; give those to "
  .. "the library again"
local FILED = "stays where it is, and is found only with the value that it was filed by"

local filing = {}

-- The stores --------------------------------------------------------------------------------------------------------

--- Those of the top levels, and the methods of the objects that have a setting.
---@param found Settings
---@return table<function, true>
local function list_functions(found)
  local all = {}
  for holder in next, found.by_place do
    if type(holder) == "table" then methods.add_all(holder, all) end
  end
  for _, stretch in next, history.old do
    for body in next, stretch.functions or EMPTY do all[body] = core.code_of(body) and true end
  end
  return all
end

---@param all table<function, true>
---@return fun(name: string): function[]
local function finder_by_name(all)
  local by_name
  return function(name)
    if not by_name then
      by_name = {}
      for body in next, all do
        local list = type(records.names[body]) == "string" and records.open(by_name, records.names[body])
        if list and #list < MOST_NAMESAKES then list[#list + 1] = body end
      end
    end
    return by_name[name] or EMPTY
  end
end

---@param found Settings
---@return Store[]
local function find_stores(found)
  local all, signs = list_functions(found), found.signs
  ---@type StoreSearch
  local search = {
    settings = found, named = finder_by_name(all), telling = {}, stores = {}, running = {}, renewed = {}, visits = {},
    steps = 0,
  }
  for round = 0, ROUNDS do
    local telling, closures = {}, { [core.code_of(core.model_cell)] = MOST_CLOSURES }
    for body in next, all do
      local code = core.code_of(body) --[[@as lightuserdata]]
      local may_use = core.uses_any(body, signs) or (round == 0 and found.by_code[body])
      if may_use and (closures[code] or 0) < MOST_CLOSURES then
        closures[code] = (closures[code] or 0) + 1
        if flow.follow(search, body) and not search.telling[body] then telling[body] = true end
      end
    end
    if not next(telling) then break end
    signs = records.add_all({}, telling)
    for body in next, telling do search.telling[body], signs[records.names[body] or body] = true, true end
  end
  return search.stores
end

-- What the game has stored ------------------------------------------------------------------------------------------

--- Whether the game has put an object into a table, or into those that top levels have put there.
---@param collection table
---@param depth integer
---@param seen table<table, true>
---@return boolean
local function is_played(collection, depth, seen)
  if seen[collection] or history.fresh[collection] then return false end
  seen[collection] = true
  for key, value in next, collection do
    if not records.same(history.old_value(collection, key), value) then
      if records.is_object(key) or records.is_object(value) then return true end
    elseif depth < DEEPEST and type(value) == "table" and is_played(value, depth + 1, seen) then
      return true
    end
  end
  return false
end

--- What has been looked up in the heap.
---@class Heap
---@field is_collected boolean?
---@field with table<string, table[]> the tables that have each field
---@field played table<table, boolean>

--- Whether the game has filled a field, in an object that passes a test.
---@param heap Heap
---@param field Value
---@param test fun(object: table): any
---@param may_be_empty boolean? whether it is enough that there is such an object
---@return boolean
local function has_filled(heap, field, test, may_be_empty)
  local name = field.name --[[@as string]]
  if field.object then return may_be_empty or is_played(field.object, 1, {}) end
  if not heap.is_collected then core.collect() end
  heap.is_collected, heap.with[name] = true, heap.with[name] or core.tables_with(name)
  for _, object in next, heap.with[name] do
    local collection = rawget(object, name)
    if heap.played[collection] == nil then heap.played[collection] = is_played(collection, 1, {}) end
    if (may_be_empty or heap.played[collection]) and not history.fresh[object] and test(object) then return true end
  end
  return false
end

---@param object any
---@param bodies table<function, true>
---@return boolean
local function has_method_among(object, bodies)
  for body in next, methods.add_all(object, {}) do
    if bodies[body] then return true end
  end
  return false
end

---@param heap Heap
---@param store Store
---@param setting Setting
---@return boolean
local function has_filed(heap, store, setting)
  local field, base, holder = store.field, store.reading.base, setting.holder
  local function has_setting(object) return rawequal(methods.provider(object, setting.key, holder), holder) end
  local function runs_store(object) return history.old_birth(object) or has_method_among(object, store.bodies) end

  if base and base == field.owner then
    if has_filled(heap, field, has_setting) then return true end
    -- A filter may have let nothing in.
    if not (store.subject and has_filled(heap, field, has_setting, true)) then return false end
    for _, other in next, records.add_all({ source = store.subject.field }, store.subject.stored) do
      if has_filled(heap, other, runs_store) then return true end
    end
    return false
  elseif base and base.name and base.owner == field.owner then
    return has_filled(heap, field, function(object) return has_setting(rawget(object, base.name)) end)
  end
  local may_be_its = not base or has_method_among(holder, { [store.reading.body] = true })
  return may_be_its and has_filled(heap, field, runs_store)
end

--- Comes before anything is changed.
---@param gone Stretch[]
---@param edited Places the edited keys of each holder
function filing.note(gone, edited)
  local found = settings.list(gone, edited)
  if not (next(found.signs) or next(found.by_code)) then return end
  local heap, is_noted, tried = { with = {}, played = {} }, {}, {}
  for _, store in next, find_stores(found) do
    for _, setting in next, store.reading.settings do
      local tries = records.open(tried, setting)
      tries[store.field.name] = (tries[store.field.name] or 0) + 1
      if not is_noted[setting] and tries[store.field.name] <= MOST_TRIES and has_filed(heap, store, setting) then
        local filed = "this has changed, but what the game has filed in `" .. store.field.name .. "` " .. FILED
        is_noted[setting] = true
        homes.add_witnesses(found.witnesses)
        homes.note(setting.holder, setting.key, setting.is_filter and SORTED or filed)
      end
    end
  end
end

return filing
