-- What is remembered of the files that have run. All of it is plain data and scripts' values, so that a snapshot can
-- hold it. `docs/reloading.md` explains the model.

---@type Core
local core = ...

local next, rawequal, type, weak = core.next, core.rawequal, core.type, core.weak
local get, set = core.get, core.set

--- By holder, and then by key.
---@alias Places table<any, table<any, any>>

--- A piece of a run, with what it has read, written and made: see `seal.c`.
---@class Stretch
---@field reads Places?
---@field before Places?
---@field after Places?
---@field steps Places?
---@field defaults Places?
---@field images Places?
---@field inputs Places? the checksums of the data files that it has read, by environment and name
---@field functions table<function, table>?
---@field calls table<function, true>?
---@field locals table<string, any>?
---@field cells table<string, function|false>?
---@field born table<any, number>?
---@field entries any[]? for each hook or subscription that it adds or removes: the holder, the key, and which it is
---@field page userdata? on which the host has noted what it has done to the host's own data

--- A run of a file's top level, or of a call that a top level makes only once, such as an object's `Start`.
---@class Run
---@field kind string "file", "object", "task" and so on
---@field parts (Stretch|Run)[]
---@field values table what a file has returned, or the arguments of a call; `records.NIL` for `nil`. Under
--- `source`, a call has the table that its outermost loop goes through
---@field file File?
---@field serial integer? orders the runs of files
---@field group integer? the `serial` of the run that first caused it, and that no other had caused
---@field chunk function?
---@field loaded table? for a module, the `package.loaded` that has it under `module`
---@field module string?
---@field has_failed boolean? whether it has not come to its end
---@field is_forgotten boolean? whether the file has been run anew since
---@field ghost Stretch? what the last reload has dropped, in case the next brings it back
---@field times number[]? what it has read from clocks
---@field name string? tells calls of one kind apart, as the class does for objects
---@field label string? the text of a call
---@field line integer?
---@field rounds any[]? of the loops around a call: see `loops.lua`
---@field digest number? of a call's arguments
---@field made any what a call gave
---@field calls_host boolean? whether a `Start` has done something to the host

---@class File
---@field name string of the resource, or the path of a raw file
---@field is_raw boolean
---@field label string the chunk's name
---@field text string
---@field environment table

--- The runs in one environment.
---@class Files
---@field environment table
---@field runs Run[] those that no other run has caused
---@field latest table<string, Run[]> by name, those that a change of the file concerns

local records = {
  --- Stands for `nil` as the value of a place.
  NIL = {},
  --- The key of a table's metatable, and those under which it is noted that its length, its list or all is read.
  METATABLE = {}, LENGTH = {}, ITEMS = {}, WHOLE = {},
  --- These six are described in `recorder.c`.
  births = weak("kv"), names = weak("k"), sparse = weak("k"), lazy = weak("k"), made_by = weak("k"),
  contents = weak("k"),
  --- The holders that stand for something that is no table, each with its key in `kinds`.
  ---@type table<table, string>
  virtual = weak("k"),
  --- The functions of calls that wait in older code.
  stale = weak("k"),
  --- For each script object that a top level has created, whether a restore has replaced it.
  ---@type table<table, boolean>
  restored = weak("k"),
  --- For each table that a restore has put in the place of one of a top level's, that one.
  ---@type table<table, table>
  originals = weak("k"),
  --- The closures that only stand for code, and those whose code a kept one has taken. They are garbage, but the core
  --- finds them until they are collected.
  spare = weak("k"),
  --- By its owner's id, the holder whose one place is the state of a random generator.
  generators = weak("v"),
  serial = 0,
}
local NIL, virtual = records.NIL, records.virtual

records.is_mark = { [records.LENGTH] = true, [records.ITEMS] = true, [records.WHOLE] = true }

---@class Access
---@field get fun(holder: table, key: any): any
---@field set fun(holder: table, key: any, value: any)
---@field forget fun(value: any)? is told of a handler that the text no longer sets

---@type table<string, Access>
local kinds = {
  generator = {
    get = function(holder) return (core.random_state(holder[1])) end,
    set = function(holder, _, state) core.random_state(holder[1], state) end,
  },
}
records.kinds = kinds

--- The value of a place, or `NIL`. It runs no script.
---@param holder any
---@param key any
---@return any
function records.get(holder, key)
  local value
  if virtual[holder] then value = kinds[virtual[holder]].get(holder, key) else value = get(holder, key) end
  if value == nil then return NIL end
  return value
end

---@param holder any
---@param key any
---@param value any
function records.set(holder, key, value)
  if value == NIL then value = nil end
  if virtual[holder] then kinds[virtual[holder]].set(holder, key, value) else set(holder, key, value) end
end

--- `rawequal`, except that NaN is itself.
---@return boolean
function records.same(a, b)
  return rawequal(a, b) or (type(a) == "number" and type(b) == "number" and a ~= a and b ~= b)
end

local IS_OBJECT = { table = true, ["function"] = true, userdata = true, thread = true }

---@param value any
---@return boolean
function records.is_object(value)
  return IS_OBJECT[type(value)] and value ~= NIL and value ~= records.METATABLE or false
end

--- The table that a map has under a key, made if it is missing.
---@param map table
---@param key any
---@return table
local function open(map, key)
  local inner = map[key]
  if not inner then
    inner = {}
    map[key] = inner
  end
  return inner
end
records.open = open

--- Adds an item to the list that a map has under a key.
---@param map table
---@param key any
---@param item any
function records.append(map, key, item)
  local list = open(map, key)
  list[#list + 1] = item
end

--- Copies the entries of `source`, if there is one, into `target`, and gives that.
---@param target table
---@param source table?
---@return table
function records.add_all(target, source)
  if source then
    for key, value in next, source do target[key] = value end
  end
  return target
end

--- Calls `visit` with a run and with all that it has caused, in the order in which they began.
---@param run Run
---@param visit fun(part: Stretch|Run, parent: Run?)
---@param parent Run?
function records.each_part(run, visit, parent)
  visit(run, parent)
  local parts = run.parts
  for at = 1, #parts do
    local part = parts[at]
    if part.kind then records.each_part(part --[[@as Run]], visit, run) else visit(part, run) end
  end
end

--- Works out the `latest` of each environment from the runs.
---@param all Files[]
function records.list_files(all)
  local by_environment = {}
  for at = 1, #all do by_environment[all[at].environment], all[at].latest = all[at], {} end
  local function add(part)
    local files = part.file and not part.is_forgotten and by_environment[part.file.environment]
    if files then records.append(files.latest, part.file.name, part) end
  end
  for at = 1, #all do
    for _, run in next, all[at].runs do records.each_part(run, add) end
  end
end

return records
