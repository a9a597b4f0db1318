-- The records in a snapshot as bytes, so that a saved game can be brought up to patched files.
--
-- They are written as they are. Whoever has edited a snapshot chooses what is in them, and may hold them afterwards,
-- so reading copies every table of the records, and checks the type of every field.

---@type Core, Modules
local core, modules = ...
local records = modules.records

local error, next, rawget, type = core.error, core.next, core.rawget, core.type

local records_snapshot = {
  --- Takes the channel that an import has made, and gives the one to use. Set by `channels.lua`.
  ---@type (fun(kind: string, channel: table): table)|false
  intern = false,
}

local MARKS = { "NIL", "METATABLE", "LENGTH", "ITEMS", "WHOLE" }
--- The maps from objects, with the type of their values.
local MAPS = {
  names = "string", sparse = "boolean", lazy = "boolean", made_by = "number", contents = "number", stale = "boolean",
  restored = "boolean", originals = "table",
}

local FILE = { name = "string", is_raw = "boolean", label = "string", text = "string", environment = "table" }
local RUN = {
  kind = "string", serial = "number", chunk = "function", loaded = "table", module = "string", has_failed = "boolean",
  is_forgotten = "boolean", name = "string", label = "string", line = "number", digest = "number",
  calls_host = "boolean", group = "number",
}
local CHANNEL = { on = "table", name = "string", environment = "table", caller = "table" }
local PLACES = { "reads", "before", "after", "steps", "defaults", "images", "inputs" }
local OTHERS = { "functions", "calls", "locals", "cells", "born", "entries" }
--- Runs cannot cause each other deeper than Lua lets calls nest.
local DEEPEST = 250

---@param all Files[]
---@return table
function records_snapshot.export(all)
  local root = { files = {}, serial = records.serial, virtual = records.virtual }
  for at = 1, #all do root.files[at] = { environment = all[at].environment, runs = all[at].runs } end
  for _, name in next, MARKS do root[name] = records[name] end
  for name in next, MAPS do root[name] = records[name] end
  return root
end

---@param value any
---@param kind string
---@return any
local function checked(value, kind)
  if type(value) ~= kind then error("the records for reloading are damaged: a " .. kind .. " is missing", 0) end
  return value
end

--- Copies the fields that `types` lists, as far as they are there.
---@param source any
---@param types table<string, string>
---@return table
local function copy_fields(source, types)
  local copy = {}
  for field, kind in next, types do
    if rawget(checked(source, "table"), field) ~= nil then copy[field] = checked(rawget(source, field), kind) end
  end
  return copy
end

--- While records are read: this state's version of each mark and channel, and the tables that have been copied.
---@type table<any, any>, table<table, true>
local own, is_read

---@param source any
---@return table
local function take(source)
  if is_read[checked(source, "table")] then checked(nil, "record of its own") end
  is_read[source] = true
  return source
end

--- Copies a map, as weak as it is, with this state's marks.
---@param source any
---@return table
local function copy_map(source)
  local metatable = core.get(checked(source, "table"), records.METATABLE)
  local mode = metatable and rawget(metatable, "__mode")
  local copy = records.add_all((mode == "k" or mode == "v" or mode == "kv") and core.weak(mode) or {}, source)
  core.translate(copy, own)
  return copy
end

---@param source any
---@return Stretch
local function copy_stretch(source)
  local stretch = copy_fields(take(source), { page = "userdata" })
  for _, field in next, PLACES do
    local places = rawget(source, field)
    stretch[field] = places ~= nil and copy_map(places) or nil
    for holder, values in next, stretch[field] or {} do
      stretch[field][holder] = copy_map(values)
      core.know_cell(holder)
    end
  end
  for _, field in next, OTHERS do
    if rawget(source, field) ~= nil then stretch[field] = copy_map(rawget(source, field)) end
  end
  for _, field in next, { "born", "images", "functions" } do
    for object in next, stretch[field] or {} do
      if field ~= "born" or records.made_by[object] then records.births[object] = stretch end
    end
  end
  return stretch
end

---@param source any
---@param depth integer
---@return Run
local function copy_run(source, depth)
  local run, parts = copy_fields(take(source), RUN), checked(rawget(source, "parts"), "table")
  checked(depth < DEEPEST and run.kind, "string")
  run.parts, run.values, run.made = {}, copy_map(rawget(source, "values")), rawget(source, "made")
  run.made = own[run.made] or run.made
  if run.kind == "file" then
    run.file = copy_fields(rawget(source, "file"), FILE)
    for field, kind in next, FILE do checked(run.file[field], kind) end
    checked(run.serial, "number")
  end
  for _, field in next, { "times", "rounds" } do
    if rawget(source, field) ~= nil then run[field] = copy_map(rawget(source, field)) end
  end
  if rawget(source, "ghost") ~= nil then run.ghost = copy_stretch(rawget(source, "ghost")) end
  for at = 1, #parts do
    local part = checked(rawget(parts, at), "table")
    run.parts[at] = rawget(part, "kind") ~= nil and copy_run(part, depth + 1) or copy_stretch(part)
  end
  return run
end

---@param source any
---@param kind any
---@return table
local function copy_holder(source, kind)
  if kind == "generator" then
    local holder = { checked(rawget(checked(source, "table"), 1), "function") }
    records.generators[checked(core.select(2, core.random_state(holder[1])) or nil, "number")] = holder
    records.virtual[holder] = kind
    return holder
  end
  local channel = copy_fields(source, CHANNEL)
  channel.event = rawget(source, "event")
  checked((kind == "hook" or kind == "subscription") and records_snapshot.intern, "function")
  return records_snapshot.intern(kind, channel)
end

---@param map table
local function clear(map)
  for key in next, map do map[key] = nil end
end

--- Replaces the records by those of a snapshot, or by none.
---@param root any
function records_snapshot.import(root)
  for name in next, MAPS do clear(records[name]) end
  clear(records.births)
  clear(records.generators)
  if root == nil then return end
  own, is_read, records.serial = {}, {}, checked(rawget(checked(root, "table"), "serial"), "number")
  for _, name in next, MARKS do own[checked(rawget(root, name), "table")] = records[name] end
  for holder, kind in next, checked(rawget(root, "virtual"), "table") do own[holder] = copy_holder(holder, kind) end
  for name, kind in next, MAPS do
    local map = checked(rawget(root, name) or {}, "table")
    for object, value in next, map do records[name][object] = checked(value, kind) end
  end
  local saved, all = checked(rawget(root, "files"), "table"), {}
  for at = 1, #saved do
    local source = checked(rawget(saved, at), "table")
    local files = core.files_in(checked(rawget(source, "environment"), "table"))
    local runs = checked(rawget(source, "runs"), "table")
    if files then
      for index = 1, #runs do files.runs[index] = copy_run(rawget(runs, index), 0) end
      all[#all + 1] = files
    end
  end
  records.list_files(all)
  own, is_read = {}, {}
end

return records_snapshot
