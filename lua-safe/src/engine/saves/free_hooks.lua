-- The hooks and subscriptions that no script object owns are *free*. A save cannot hold their handlers, but it lists
-- them, so that `seats.lua` can tell which of those that a restore's `Stop` adds or removes the game had.
--
-- This describes them, and `authors.lua` records who has set each. docs/save-format.md has the bytes.

---@type Host, Modules
local host, modules = ...
local registry, environments = modules.registry, modules.environments
local shared_names, hooks, events = modules.shared_names, modules.hooks.internals, modules.events.internals

local concat, match, next, sort, type = table.concat, string.match, next, table.sort, type
local address, records, GLOBALS = host.address, registry.records, _G

--- A longer name stands in a mark as its hash.
local LONGEST_WORD = 64
local IS_PLAIN = { boolean = true, ["nil"] = true, number = true, string = true }
local NONE = {}

--- The `author` of an *opening* entry: one that a top level has set, or other code before the first frame.
local OPENING = 0

local free_hooks = { OPENING = OPENING }

-- Describing -------------------------------------------------------------------------------------------------------

--- A handler that an entry has or had.
---@class Handling
---@field entry Entry
---@field handler function
---@field is_left boolean?
---@field held integer?
---@field item Item

--- What a save says of one.
---@class Item
---@field mark string the set or the sender, the event and the context, with only the type of an object
---@field code string stands for the handler's text
---@field label string stands for the name that it is defined under, and is empty if it has none
---@field setting string whether a `Stop` has set it, and what it held then
---@field exact string its code, and what it held
---@field origin string its code, and whether a `Stop` has set it
---@field both string
---@field names string[] what `shared_names.lua` calls the objects, if it knows them all
---@field objects any[]

---@param entry Entry
---@return table
local function environment_of(entry)
  local bucket = entry.bucket
  local id = bucket.next == bucket and bucket.key.id or entry.key.id
  return id ~= 0 and host.environment_of(id) or GLOBALS
end
free_hooks.environment_of = environment_of

--- The bucket of a hook's set, or of a subscription's sender.
---@param entry Entry
---@return Bucket
local function root_of(entry)
  local bucket = entry.bucket
  return (bucket.next == bucket and bucket.parent or bucket).parent --[[@as Bucket]]
end
free_hooks.root_of = root_of

---@param value any
---@param objects any[]
---@return string
local function word_for(value, objects)
  local kind = type(value)
  if not IS_PLAIN[kind] then objects[#objects + 1] = value end
  if value == nil then return " " end
  if kind == "string" then return " '" .. (#value > LONGEST_WORD and host.hash_of_text(value) or value) .. "'" end
  if kind == "number" then return " " .. value end
  return value == true and " true" or " " .. kind
end

---@param entry Entry
---@return string, any[]
local function mark_of(entry)
  local root, bucket, objects = root_of(entry), entry.bucket, {}
  local event, context = registry.event_of(entry)
  if bucket.next ~= bucket then context = nil end
  local place = word_for(root.set or root.key and root.key.value or nil, objects)
  return place .. word_for(event, objects) .. word_for(context, objects), objects
end
free_hooks.mark_of = mark_of

--- The names of the handlers that were given by name, by their addresses.
---@return table<any, string>
local function handler_names()
  local names = {}
  modules.handler_names.for_each(function(handler, _, _, name) names[address(handler)] = name end)
  return names
end

---@param it Handling|{ entry: Entry, handler: any }
---@param given_names table<any, string>
---@return Item
local function describe(it, given_names)
  local mark, objects = mark_of(it.entry)
  local name, code, label = given_names[address(it.handler)], host.hashes_of(it.handler)
  if name then code, label = "n" .. host.hash_of_text(name), 0 end
  local setting = (it.is_left and "!" or "") .. (not name and it.held or "")
  local exact, origin = free_hooks.keys_of(code, setting)
  return {
    mark = mark, objects = objects, names = NONE, code = code .. "", label = label ~= 0 and label .. "" or "",
    setting = setting, exact = exact, origin = origin, both = exact .. origin,
  }
end

--- The `exact` and the `origin` of an item.
---@param code string|integer
---@param setting string
---@return string, string
function free_hooks.keys_of(code, setting)
  local by_stop, held = match(setting, "^(!?)(.*)")
  return code .. " " .. held, code .. by_stop
end

--- Each name of the last object, after the best of each other.
---@param objects any[]
---@param names table<any, string[]>
---@return string[]
local function names_of(objects, names)
  local prefix, all = "", {}
  for at = 1, #objects do
    local found = names[address(objects[at])]
    if not found[1] then return NONE end
    for index = 1, at == #objects and #found or 0 do all[index] = prefix .. found[index] end
    prefix = prefix .. found[1] .. "+"
  end
  return all
end

--- Gives each of these its `item`, and sorts them by environment.
---@generic T: Handling
---@param list T[]
---@return table<table, T[]>, table<table, table<any, string[]>>
function free_hooks.describe_all(list)
  local by_environment, names_in, given_names = {}, {}, list[1] and handler_names() or NONE
  for _, it in next, list do
    local environment = environment_of(it.entry)
    local part = by_environment[environment] or {}
    by_environment[environment], part[#part + 1], it.item = part, it, describe(it, given_names)
  end
  for environment, part in next, by_environment do
    local objects = {}
    for at = 1, #part do
      for _, object in next, part[at].item.objects do objects[#objects + 1] = object end
    end
    local names = shared_names.find(environment, objects)
    for at = 1, #part do part[at].item.names = names_of(part[at].item.objects, names) end
    names_in[environment] = names
  end
  return by_environment, names_in
end

---@param kind "+"|"!"
---@param item Item
---@return string
local function text_of(kind, item)
  return kind .. concat({ item.code, item.label, item.setting, concat(item.names, ","), item.mark }, "\0")
end

--- The text under which an environment's `missing` has an item.
---@param item Item
---@return string
function free_hooks.missing_text(item) return "-" .. item.code .. "\0" .. item.label .. "\0\0\0" .. item.mark end

--- The same for an entry.
---@param entry Entry
---@return string
function free_hooks.missing_text_of(entry)
  local given_names = entry.bucket.next ~= entry.bucket and handler_names() or NONE
  return free_hooks.missing_text(describe({ entry = entry, handler = entry.handler }, given_names))
end

--- The parts of a text of a list: its kind, code, label, setting, names and mark.
---@param text string
---@return string?, string, string, string, string, string
function free_hooks.read(text) return match(text, "^(.)(%Z*)%z(%Z*)%z(%Z*)%z(%Z*)%z(.*)$") end

-- Listing ----------------------------------------------------------------------------------------------------------

---@param found table[]
---@param root Bucket|false
local function add_free(found, root)
  for _, ring in next, root and root.items or NONE do
    local entry = ring.next
    while entry ~= ring do
      if entry.author ~= nil and entry.handler then
        found[#found + 1] = { entry = entry, handler = entry.handler, is_left = entry.is_left, held = entry.held }
      end
      entry = entry.next
    end
  end
end

--- The free entries of the global hooks, of all other sets, and of the senders that outlast a restore.
---@return Handling[]
function free_hooks.standing()
  local found = {}
  add_free(found, hooks.shared)
  add_free(found, events.general)
  for _, record in next, records.items do
    if not record.class then add_free(found, record.sent) end
  end
  for _, metatable in next, modules.lists.weak_values(hooks.filled) do
    local root = metatable[hooks.CONTENTS].root
    if root ~= hooks.shared then add_free(found, root) end
  end
  return found
end

--- Whether saves list the entries of a root. Other sets mostly go with an entity, whenever the collector sees that.
---@param root Bucket
---@param names table<any, string[]>
---@return boolean
local function is_listed(root, names) return not root.set or root.is_listed or names[address(root.set)][1] ~= nil end

--- The texts of each environment, in order.
---@return table<table, string[]>
function free_hooks.list()
  local by_environment, names_in = free_hooks.describe_all(free_hooks.standing())
  local lists = {}
  for environment, record in next, environments.by_table do
    local list, is_standing = {}, {}
    for _, it in next, by_environment[environment] or NONE do
      local item = it.item
      if is_listed(root_of(it.entry), names_in[environment]) then
        list[#list + 1] = text_of(it.entry.is_left and item.objects[1] and not item.names[1] and "!" or "+", item)
        if record.missing then is_standing[free_hooks.missing_text(item)] = true end
      end
    end
    for text in next, record.missing and record.missing.items or NONE do
      if not is_standing[text] then list[#list + 1] = text end
    end
    sort(list)
    lists[environment] = record.restored_hooks or list
  end
  return lists
end

--- A restored save is written again as it was, though a restore brings no hook back by itself.
---@param lists table<table, string[]>
function free_hooks.remember(lists)
  for environment, list in next, lists do environments.record_of(environment).restored_hooks = list end
end

return free_hooks
