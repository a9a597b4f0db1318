-- What object saves and network updates keep between calls, in a snapshot.

---@type Host, Modules
local host, modules = ...
local descriptions, environments, restoring = modules.descriptions, modules.environments, modules.restoring
local objects, lists, parted = modules.objects, modules.lists, modules.authors.parted
local displaced, registry, variables = modules.displaced, modules.registry, modules.variables

local insert, next, rawget, setmetatable = table.insert, next, rawget, setmetatable
local get, optional, entries, copy = descriptions.get, descriptions.optional, descriptions.entries, descriptions.copy
local WEAK_KEYS = { __mode = "k" }

local saves_snapshot = {}

---@param list table<string, Kept>
---@return table<string, table>
local function describe_kept(list)
  local described = {}
  for name, kept in next, list do described[name] = { bytes = kept.bytes, outside = copy(kept.outside) } end
  return described
end

---@param out Export
---@param record Environment
---@return table[]
local function describe_displaced(out, record)
  local list = {}
  for at, it in next, displaced.list(record) do
    list[at] = copy(it)
    list[at].group, list[at].named = descriptions.of_group(out, it.group), out.named[host.address(it.handler)]
  end
  return list
end

--- Comes after the subscriptions.
---@param out Export
---@return table
function saves_snapshot.export(out)
  local records = {}
  for environment, record in next, environments.by_table do
    records[environment] = {
      storage = record.storage, version = record.version, exports = record.exports, classes = copy(record.named),
      named_classes = copy(record.is_named, WEAK_KEYS), returning = record.returning and copy(record.returning),
      kept_as = record.returning and record.kept_as,
      restored_hooks = record.restored_hooks and copy(record.restored_hooks),
      missing_hooks = record.missing and copy(record.missing.items), displaced = describe_displaced(out, record),
      last_starting = record.last_starting, restored_aliases = record.restored_aliases,
      seen = record.seen and copy(record.seen, { __mode = "v" }), seen_contents = record.seen_contents,
      is_edited = record.is_edited,
    }
  end
  return {
    environments = records, names = copy(environments.by_name), kept = describe_kept(environments.kept),
    initial = describe_kept(environments.initial), copies = copy(restoring.links),
    is_copy = copy(restoring.is_linked, WEAK_KEYS), destroyed = copy(objects.destroyed_hosts, WEAK_KEYS),
    parted = copy(parted.recent, WEAK_KEYS), parted_earlier = copy(parted.older, WEAK_KEYS), partings = parted.count,
    expects_frame = registry.before_frame ~= false,
  }
end

--- Keeps the storage of the mods that are about to end from being captured, since their game is being replaced.
function saves_snapshot.abandon()
  for _, record in next, environments.by_table do record.is_starting = true end
end

---@param description table
---@param field string
---@return table<string, Kept>
local function import_kept(description, field)
  local list = {}
  for name, kept in entries(description, field, "string", "table") do
    list[name] = { bytes = get(kept, "bytes", "string"), outside = copy(get(kept, "outside", "table")) }
  end
  return list
end

--- Replaces the entries of one of the engine's tables.
---@param target table
---@param description table
---@param field string
---@param key_kind string
---@param value_kind string
local function refill(target, description, field, key_kind, value_kind)
  for key in next, target do target[key] = nil end
  for key, value in entries(description, field, key_kind, value_kind) do target[key] = value end
end

---@param input Import
---@param saved table
---@return Displaced
local function import_displaced(input, saved)
  local context = optional(saved, "context", "key")
  modules.events_snapshot.keep_named(saved)
  return {
    set = modules.hooks_snapshot.set_in(saved, "set"), context = context, sender = optional(saved, "sender", "object"),
    event = get(saved, "event", context == nil and "integer" or "key"), name = optional(saved, "name", "string"),
    group = descriptions.group(input, get(saved, "group", "table")), handler = get(saved, "handler", "function"),
    order = get(saved, "order", "integer"), held = optional(saved, "held", "integer"),
    is_left = optional(saved, "is_left", "boolean"),
  }
end

---@param input Import
---@param description table
function saves_snapshot.import(input, description)
  for _, record in next, environments.by_table do
    record.is_starting, record.returning, record.displaced = nil, nil, nil
  end
  for environment, saved in entries(description, "environments", "table", "table") do
    local record, returning = environments.record_of(environment), optional(saved, "returning", "table")
    record.storage, record.version = optional(saved, "storage", "table"), optional(saved, "version", "string")
    record.exports, record.known = rawget(saved, "exports"), setmetatable({}, WEAK_KEYS)
    record.returning, record.kept_as = returning and copy(returning), returning and get(saved, "kept_as", "string")
    record.restored_hooks = optional(saved, "restored_hooks", "table") and {}
    if record.restored_hooks then
      for item in descriptions.each(saved, "restored_hooks", "string") do insert(record.restored_hooks, item) end
    end
    record.missing = optional(saved, "missing_hooks", "table") and lists.bucket(false, false)
    for text in entries(saved, "missing_hooks", "string", "boolean") do lists.put(record.missing, text, true) end
    record.last_starting = optional(saved, "last_starting", "integer")
    record.seen, record.seen_contents = nil, nil
    if optional(saved, "seen", "table") then
      variables.set_seen(record, copy(saved.seen), get(saved, "seen_contents", "string"))
    end
    record.is_edited = optional(saved, "is_edited", "boolean")
    record.restored_aliases = optional(saved, "restored_aliases", "string")
    for it in descriptions.each(saved, "displaced", "table") do displaced.add(record, import_displaced(input, it)) end
    refill(record.named, saved, "classes", "string", "table")
    refill(record.is_named, saved, "named_classes", "table", "boolean")
  end
  -- The names that only the loading host has given stay.
  for name, environment in entries(description, "names", "string", "table") do
    environments.by_name[name] = environments.record_of(environment).table
  end
  environments.kept, environments.initial = import_kept(description, "kept"), import_kept(description, "initial")
  refill(restoring.links, description, "copies", "integer", "table")
  refill(restoring.is_linked, description, "is_copy", "table", "boolean")
  parted.older, parted.count = setmetatable({}, WEAK_KEYS), optional(description, "partings", "integer") or 0
  refill(parted.recent, description, "parted", "key", "boolean")
  refill(parted.older, description, "parted_earlier", "key", "boolean")
  refill(objects.destroyed_hosts, description, "destroyed", "userdata", "boolean")
  registry.before_frame = false
  if optional(description, "expects_frame", "boolean") ~= false then variables.expect_frame() end
end

return saves_snapshot
