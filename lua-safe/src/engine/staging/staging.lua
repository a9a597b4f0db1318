-- Transactions over hooks, subscriptions and script objects. While changes are *staged*, each is written to a
-- journal, so that a restore or a reload that fails can undo them. For a reload, this also replaces what the
-- file's top level registered in its last run.

---@type Host, Modules
local host, modules = ...
local lists, owners, registry = modules.lists, modules.owners, modules.registry
local hooks, phases, objects = modules.hooks, modules.phases, modules.objects

local next, rawget, rawset, setmetatable, type, sort = next, rawget, rawset, setmetatable, type, table.sort
local LIVE = registry.LIVE

--- What the top level of one file has made in one environment.
---@class Origin
---@field entries Bucket
---@field made table<string, integer> how many objects of each class

---@class Reload
---@field origin Origin
---@field made table<string, integer> how many objects the new text has asked for so far
---@field former_made table<string, integer>
---@field objects table<string, table<integer, Record>>
---@field fields table<table, table> the fields of those that the new text was given
---@field entries Entry[]
---@field newest_entry integer
---@field newest_object integer

local WEAK_KEYS = { __mode = "k" }
local staging = {}

--- The changes that are being staged, outermost first.
---@type { mark: integer, reload: Reload? }[]
local levels = {}

---@param mod Mod
---@param file string
---@return Origin
local function origin_of(mod, file)
  local origin = mod.origins[file]
  if not origin then
    origin = { entries = lists.bucket(false, false), made = {} }
    origin.entries.weakness, mod.origins[file] = WEAK_KEYS, origin
    setmetatable(origin.entries.items, WEAK_KEYS)
  end
  return origin
end

---@param source table
---@return table
local function copy(source)
  local result = {}
  for key, value in next, source do result[key] = value end
  return result
end

---@param origin Origin
---@param name string
---@param class table
---@return table?
local function reuse(origin, name, class)
  local reload = levels[1] and levels[#levels].reload
  if not reload or reload.origin ~= origin then return nil end
  local ordinal = (reload.made[name] or 0) + 1
  reload.made[name] = ordinal
  if ordinal > (reload.former_made[name] or 0) then return nil end
  local record = reload.objects[name] and reload.objects[name][ordinal]
  if not record then return objects.ended(class) end
  reload.fields[record.value] = copy(record.value)
  return record.value
end

--- From now on, notes what each file's top level makes.
---@param once fun(kind: string, made: any): any
---@param record_side_effects fun(): function?
function staging.track(once, record_side_effects)
  objects.reuse, registry.once, registry.record_side_effects = reuse, once, record_side_effects
  function registry.origin()
    local file, id = host.running_file(modules.calls.callers)
    return file and origin_of(owners.find(id), file)
  end
end

---@param reload Reload?
function staging.begin(reload)
  local journal = registry.journal or {}
  levels[#levels + 1] = { mark = #journal, reload = reload }
  registry.journal = journal
end

---@param a Entry
---@param b Entry
---@return boolean
local function is_older(a, b) return a.serial < b.serial end

--- Begins to stage a new run of a file. The hooks and subscriptions of its last run are switched off.
---@param environment table
---@param file string
---@param new_name string its chunk name from now on, which differs if a raw file has taken over
function staging.begin_reload(environment, file, new_name)
  local mod = owners.find(host.owner_of_environment(environment) or 0)
  local origin = origin_of(mod, file)
  mod.origins[new_name] = origin
  ---@type Reload
  local reload = {
    origin = origin, made = {}, former_made = copy(origin.made), objects = {}, fields = {}, entries = {},
    newest_entry = lists.serial, newest_object = phases.serial,
  }
  local alive = objects.list(nil)
  for at = 1, #alive do
    local record = alive[at]
    if record.origin == origin then
      reload.objects[record.name] = reload.objects[record.name] or {}
      reload.objects[record.name][record.ordinal] = record
    end
  end
  for entry in next, origin.entries.items do reload.entries[#reload.entries + 1] = entry end
  sort(reload.entries, is_older)
  staging.begin(reload)
  for at = 1, #reload.entries do registry.assign(reload.entries[at], false, origin) end
end

--- Undoes all but the outermost `depth` levels. It can be cut short, and run again.
---@param depth integer
function registry.undo(depth)
  while #levels > depth do
    local level = levels[#levels]
    local journal, reload = registry.journal --[[@as table[] ]], level.reload
    while #journal > level.mark do
      local at = #journal
      local change = journal[at]
      if change.record and change.record.state ~= registry.GONE then
        objects.finish(change.record)
      else
        local entry = change.entry
        if entry then
          if change.origin then lists.put(change.origin.entries, entry, true) end
          if entry.origin and entry.origin ~= change.origin then lists.take(entry.origin.entries, entry) end
          entry.origin, entry.handler = change.origin, entry.previous and change.handler
          if change.is_first then registry.discard(entry) end
        end
        journal[at] = nil
      end
    end
    if reload then
      reload.origin.made = reload.former_made
      for object, fields in next, reload.fields do
        for key in next, object do rawset(object, key, fields[key]) end
        for key, value in next, fields do rawset(object, key, value) end
      end
    end
    levels[#levels] = nil
    if #levels == 0 then registry.journal = false end
  end
end

--- Makes the innermost level's changes part of the one around it, or else final.
function staging.commit()
  local journal = registry.journal or {}
  levels[#levels] = nil
  if #levels > 0 then return end
  registry.journal = false
  for at = 1, #journal do
    local entry = journal[at].entry
    if entry and not entry.handler then registry.discard(entry) end
  end
end

---@param entry Entry
---@return Bucket
local function ring_of(entry)
  local bucket = entry.bucket
  return bucket.parent.parent and bucket.parent or bucket
end

--- A new hook whose context is a new table gets the old table that the reload keeps in its place.
---@param mark integer
---@param kept table<table, table>
local function restore_contexts(mark, kept)
  local journal = registry.journal or {}
  for at = mark + 1, #journal do
    local entry = journal[at].entry
    local context = entry and entry.handler and rawget(kept, entry.key)
    if context and ring_of(entry) ~= entry.bucket then
      local ring, handler = ring_of(entry), entry.handler
      registry.remove(entry)
      hooks.add(ring.parent, ring.key, entry.bucket.key, context, handler, entry.origin)
    end
  end
end

--- Gives each new entry the place of an old one of the same ring that was not made again.
---@param mark integer
---@param reload Reload
local function inherit_places(mark, reload)
  ---@type table<Bucket, Entry[]>
  local vacant, journal, moved = {}, registry.journal or {}, {}
  for at = #reload.entries, 1, -1 do
    local entry = reload.entries[at]
    if not entry.handler then
      local places = vacant[ring_of(entry)] or {}
      vacant[ring_of(entry)], places[#places + 1] = places, entry
    end
  end
  for at = mark + 1, #journal do
    local entry = journal[at].entry
    if entry and entry.handler and entry.origin == reload.origin and entry.serial > reload.newest_entry then
      local places = vacant[ring_of(entry)]
      if places and places[1] and not moved[entry] then
        lists.move(entry, places[#places])
        places[#places], moved[entry] = nil, true
      end
    end
  end
end

--- Ends the reload that is being staged. Gives the objects of the file's classes.
---@param kept table<table, table> for each fresh table of the new run, the old one that stays
---@return Record[]
function staging.commit_reload(kept)
  local level = levels[#levels]
  local reload = level.reload --[[@as Reload]]
  restore_contexts(level.mark, kept)
  inherit_places(level.mark, reload)
  for object, fields in next, reload.fields do
    for key, value in next, fields do
      if type(value) ~= "function" then rawset(object, key, value) end
    end
  end

  local is_kept, reloaded = {}, {}
  for _, old in next, kept do is_kept[old] = true end
  for _, class in next, phases.classes.items do objects.bind_class(class, rawget(kept, class.value) or class.value) end
  phases.refresh()
  local alive = objects.list(nil)
  for at = 1, #alive do
    local record = alive[at]
    local class = record.class.value
    if record.serial <= reload.newest_object and (is_kept[class] or objects.class_origins[class] == reload.origin) then
      reloaded[#reloaded + 1] = record
    end
  end
  staging.commit()
  return reloaded
end

---@param reloaded Record[]
function staging.announce_reload(reloaded)
  for at = 1, #reloaded do
    if reloaded[at].state == LIVE then objects.notify(reloaded[at], "OnReload") end
  end
end

return staging
