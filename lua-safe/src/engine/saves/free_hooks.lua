-- The hooks and subscriptions that no script object owns are *free*. A save cannot hold their handlers, but it lists
-- them, so that `seats.lua` can tell which of those that a restore's `Stop` adds or removes the game had.
--
-- This records who has set each, and describes them. docs/save-format.md has the bytes.

---@type Host, Modules
local host, modules = ...
local calls, registry, phases, environments = modules.calls, modules.registry, modules.phases, modules.environments
local shared_names, hooks, events = modules.shared_names, modules.hooks.internals, modules.events.internals

local concat, match, next, running, sort, type = table.concat, string.match, next, host.running, table.sort, type
local sub = string.sub
local address, records, setmetatable, GLOBALS = host.address, registry.records, setmetatable, _G

--- A longer name stands in a mark as its hash.
local LONGEST_WORD = 64
--- How many removed opening entries are remembered for one environment, and how many if no object removes them.
local MOST_MISSING, MOST_MISSING_OTHERWISE = 1024, 64
local IS_PLAIN = { boolean = true, ["nil"] = true, number = true, string = true }
local NONE, NO_CALLS, WEAK_KEYS = {}, { top = 0 }, { __mode = "k" }

--- The `author` of an *opening* entry: one that a top level has set, or other code before the first frame.
local OPENING = 0

--- The latest sets, senders and contexts that scripts have taken a free entry away from. There is a limit, since a
--- weak table never shrinks.
local parted, MOST_PARTED = { recent = setmetatable({}, WEAK_KEYS), older = {}, count = 0 }, 64

---@class FreeHooks
---@field note_displaced fun(entry: Entry, record: Record) set by `displaced.lua`: comes before a `Stop` takes a handler
local free_hooks = { OPENING = OPENING, parted = parted }

-- Describing -------------------------------------------------------------------------------------------------------

--- One handler in one place.
---@class Item
---@field mark string the set or the sender, the event and the context, with only the type of an object
---@field code string stands for the handler's text
---@field label string stands for the name that it is defined under, and is empty if it has none
---@field exact string if a `Stop` has set it, stands for its text and the strings and functions that it holds
---@field origin string its code, and whether a `Stop` has set it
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

---@param code string|integer
---@param exact string
---@return string
function free_hooks.origin_of(code, exact) return (exact == "" and "+" or "!") .. code end

--- Tells apart the closures of one function that `Stop` methods have set, such as those of a `show(text)`.
---@param handler function
---@param code integer
---@return string
local function exact_hash(handler, code)
  local sum = code
  for name, value in next, host.upvalues_of(handler) do
    local text = type(value) == "string" and sub(value, 1, LONGEST_WORD)
      or type(value) == "function" and "(" .. host.hashes_of(value)
    if text then sum = (sum + host.hash_of_text(name .. "=" .. text)) % 2 ^ 32 end
  end
  return sum .. ""
end

---@param entry Entry
---@param handler function
---@param is_left boolean?
---@param given_names table<any, string>
---@return Item
local function describe(entry, handler, is_left, given_names)
  local mark, objects = mark_of(entry)
  local name, code, label = given_names[address(handler)], host.hashes_of(handler)
  local exact = is_left and (name and "n" .. host.hash_of_text(name) or exact_hash(handler, code)) or ""
  if name then code, label = "n" .. host.hash_of_text(name), 0 end
  return {
    mark = mark, objects = objects, names = NONE, code = code .. "", label = label ~= 0 and label .. "" or "",
    exact = exact, origin = free_hooks.origin_of(code, exact),
  }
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
---@generic T: { entry: Entry, handler: function, is_left: boolean?, item: Item? }
---@param list T[]
---@return table<table, T[]>, table<table, table<any, string[]>>
function free_hooks.describe_all(list)
  local by_environment, names_in, given_names = {}, {}, list[1] and handler_names() or NONE
  for _, it in next, list do
    local environment = environment_of(it.entry)
    local part = by_environment[environment] or {}
    it.item = describe(it.entry, it.handler, it.is_left, given_names)
    by_environment[environment], part[#part + 1] = part, it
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

---@param kind "+"|"!"|"-"
---@param item Item|table
---@return string
local function text_of(kind, item)
  return kind .. concat({ item.code, item.label, item.exact, concat(item.names, ","), item.mark }, "\0")
end

--- The text under which an environment's `missing` has an item.
---@param item Item
---@return string
function free_hooks.missing_text(item)
  return text_of("-", { mark = item.mark, code = item.code, label = item.label, exact = "", names = NONE })
end

--- The parts of a text of a list: its kind, code, label, exact hash, names and mark.
---@param text string
---@return string?, string, string, string, string, string
function free_hooks.read(text) return match(text, "^(.)(%Z*)%z(%Z*)%z(%Z*)%z(%Z*)%z(.*)$") end

-- Listing ----------------------------------------------------------------------------------------------------------

---@param found { entry: Entry, handler: function }[]
---@param root Bucket|false
local function add_free(found, root)
  for _, ring in next, root and root.items or NONE do
    local entry = ring.next
    while entry ~= ring do
      if entry.author ~= nil and entry.handler then
        found[#found + 1] = { entry = entry, handler = entry.handler, is_left = entry.is_left }
      end
      entry = entry.next
    end
  end
end

--- The free entries of the global hooks, of all other sets, and of the senders that outlast a restore.
---@return { entry: Entry, handler: function, item: Item? }[]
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

-- Recording --------------------------------------------------------------------------------------------------------

---@param stack Stack
---@return Record?
local function stopping_on(stack)
  for at = stack.top - 2, 1, -3 do
    if stack[at].method == "Stop" then return stack[at + 1] end
  end
end

---@return Stack
local function running_stack() return calls.stacks[running()] or (running() and NO_CALLS or calls.main) end

--- The script object whose `Stop` has led to the running code.
---@return Record?
local function stopping() return stopping_on(running_stack()) or stopping_on(calls.main) end
free_hooks.stopping = stopping

--- The innermost script object whose method, handler or task is running.
---@return Record?
local function acting()
  if phases.count == 0 then return nil end
  local _, object = host.running_methods()
  local is_in_task, of_task = host.running_task()
  local record = records.items[object] or calls.owner(is_in_task) or records.items[of_task]
  return record and record.class and record or nil
end
free_hooks.acting = acting

--- An opening entry that a newer version of the scripts has added is in no older save. A save tells that case from
--- one that was removed by listing the latter.
---@param entry Entry
local function note_missing(entry)
  local record = environments.by_table[environment_of(entry)]
  if not record then return end
  local missing = record.missing or modules.lists.bucket(false, false)
  record.missing = record.missing or missing
  if missing.count >= (acting() and MOST_MISSING or MOST_MISSING_OTHERWISE) then return end
  local given_names = entry.bucket.next ~= entry.bucket and handler_names() or NONE
  local item = describe(entry, entry.handler --[[@as function]], nil, given_names)
  modules.lists.put(record.missing, free_hooks.missing_text(item), true)
end

function registry.note_change(entry)
  local record = environments.by_table[environment_of(entry)]
  if record then record.restored_hooks = nil end
end

function registry.is_opening() return host.is_opening() and not acting() end

function registry.note_author(entry)
  local stopped, record = stopping(), acting()
  local is_left = stopped ~= nil
  if stopped and entry.handler then free_hooks.note_displaced(entry, stopped) end
  local author = record and record.serial or (not is_left and host.is_opening() and OPENING)
  if entry.author == OPENING and author ~= OPENING and entry.handler then note_missing(entry) end
  if is_left or author == OPENING then root_of(entry).is_listed = true end
  entry.author, entry.is_left = author, is_left or nil
  registry.note_change(entry)
end

---@param object any
local function note_parted(object)
  if parted.recent[object] then return end
  if parted.count >= MOST_PARTED then
    parted.recent, parted.older, parted.count = setmetatable({}, WEAK_KEYS), parted.recent, 0
  end
  parted.recent[object] = true
  parted.count = parted.count + 1
end

function registry.note_removal(entry)
  local stack, root, record = running_stack(), root_of(entry), stopping()
  -- One that removes itself has run out, and a `Stop` may tidy up after its object. No other `Stop` gives those back.
  if stack.top > 0 and stack[stack.top - 1] == entry then return end
  if record then free_hooks.note_displaced(entry, record) end
  if record and record.serial == entry.author then return end
  if entry.author == OPENING then note_missing(entry) end
  if root.set or root.key then note_parted(root.set or root.key.value) end
  if entry.bucket.next == entry.bucket and not IS_PLAIN[type(entry.key)] then note_parted(entry.key) end
end

return free_hooks
