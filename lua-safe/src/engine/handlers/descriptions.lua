-- What the parts share when they describe themselves for a snapshot, and rebuild themselves from one.
--
-- A *description* is a table of plain data and scripts' values: `docs/snapshot-format.md` lists them all. Whoever
-- has edited a snapshot chooses what is in one, and may hold it afterwards. So it is read with `rawget`, each
-- field is checked, and none becomes a table of the engine's.

---@type Host, Modules
local host, modules = ...
local calls, jobs, owners, registry = modules.calls, modules.jobs, modules.owners, modules.registry

local error, next, rawget, setmetatable, type = error, next, rawget, setmetatable, type
local sort, status = table.sort, coroutine.status

--- What is known while a snapshot is written.
---@class Export
---@field groups table<Group, table> the description of each, and likewise below
---@field entries table<Entry, table>
---@field records table<Record, table>
---@field metatables table[] each private metatable, and then its description
---@field jobs table<Kind, fun(out: Export, job: Job): table>
---@field [string] any

--- What is known while one is read.
---@class Import
---@field groups table<table, Group> by their descriptions
---@field described any[] each table that had a private metatable, and then the description of that
---@field jobs table<string, fun(input: Import, description: table): Job, any> also gives the running subject
---@field [string] any

local descriptions = {
  --- More values than this fit on no stack.
  MOST_VALUES = 2 ^ 20,
}

local LARGEST_INTEGER = 2 ^ 53

--- What follows the last entry of a ring.
local END = modules.lists.bucket(false, false)

--- The entries of a table, in a new one.
---@param source table
---@param metatable table?
---@return table
function descriptions.copy(source, metatable)
  local result = setmetatable({}, metatable)
  for key, value in next, source do result[key] = value end
  return result
end

---@param a { order: integer }
---@param b { order: integer }
---@return boolean
local function is_earlier(a, b) return a.order < b.order end

---@param list table[]
---@return table[]
function descriptions.in_order(list)
  sort(list, is_earlier)
  return list
end

-- Reading ----------------------------------------------------------------------------------------------------------

---@param problem string
local function refuse(problem) error("the engine's data is damaged: " .. problem, 0) end
descriptions.refuse = refuse

--- The kinds of field beside Lua's own types.
---@type table<string, fun(value: any): boolean>
local IS = {
  integer = function(value)
    return type(value) == "number" and value >= 0 and value <= LARGEST_INTEGER and value % 1 == 0
  end,
  object = function(value) return type(value) == "table" or type(value) == "userdata" end,
  key = function(value) return value ~= nil and (type(value) ~= "number" or value == value) end,
}

---@param value any
---@param kind string
---@param what any names it in the error
---@return any
local function check(value, kind, what)
  if type(value) == kind or (IS[kind] and IS[kind](value)) then return value end
  what = type(what) == "string" and "'" .. what .. "'" or "an item of a list"
  return refuse(what .. " is no " .. kind .. " (it is " .. type(value) .. ")")
end
descriptions.check = check

---@param description table
---@param field string|integer
---@param kind string
---@return any
local function get(description, field, kind) return check(rawget(description, field), kind, field) end
descriptions.get = get

---@param description table
---@param field string
---@param kind string
---@return any
local function optional(description, field, kind)
  if rawget(description, field) == nil then return nil end
  return get(description, field, kind)
end
descriptions.optional = optional

--- Goes through the items of a list in a field, which may be missing.
---@param description table
---@param field string
---@param kind string that of the items
---@return fun(): any
local function each(description, field, kind)
  local list, at = optional(description, field, "table"), 0
  return function()
    at = at + 1
    if list and rawget(list, at) ~= nil then return get(list, at, kind) end
  end
end
descriptions.each = each

--- Goes through the entries of a table in a field, which may be missing.
---@param description table
---@param field string
---@param key_kind string
---@param value_kind string
---@return fun(_: any, key: any): any, any
local function entries(description, field, key_kind, value_kind)
  local map = optional(description, field, "table") or {}
  return function(_, former)
    local key, value = next(map, former)
    if key ~= nil then return check(key, key_kind, field), check(value, value_kind, field) end
  end
end
descriptions.entries = entries

-- Owners and groups ------------------------------------------------------------------------------------------------

--- An owner is described by its environment, or by `false` once it has been closed.
---@param id integer
---@return table|false
local function owner_of(id) return not host.is_closed(id) and host.environment_of(id) or false end
descriptions.of_owner = owner_of

--- The id of the owner in a field, or `nil` for one that has been closed.
---@param description table
---@param field any
---@return integer?
local function owner_in(description, field)
  if rawget(description, field) == false then return nil end
  return host.owner_of_environment(get(description, field, "table")) or refuse("an owner is unknown")
end
descriptions.owner_in = owner_in

---@return Export
function descriptions.begin_export()
  local groups, environments = {}, {}
  for id, mod in next, owners.by_id do
    if mod.is_closed and not host.is_closed(id) then
      error("a mod has been uninstalled only in part; call `uninstall` again", 0)
    end
    environments[mod] = owner_of(id) or nil
  end
  for plain, mod in next, owners.borrowers do environments[mod] = plain end
  for mod, environment in next, environments do
    groups[mod] = { environment = environment }
    for caller, group in next, mod ~= owners.game and mod.lent or {} do
      groups[group] = environments[caller] and { environment = environment, caller = environments[caller] }
    end
  end
  return { groups = groups, entries = {}, records = {}, metatables = {}, jobs = {} }
end

---@param out Export
---@param group Group
---@return table
function descriptions.of_group(out, group)
  -- Whoever could have changed what is in it has gone.
  out.groups[group] = out.groups[group] or { owner = owner_of(group.id) }
  return out.groups[group]
end

---@param input Import
---@param description table
---@return Group
function descriptions.group(input, description)
  local group = input.groups[description]
  if group then return group end
  local environment, caller = optional(description, "environment", "table"), optional(description, "caller", "table")
  if not environment then
    group = { id = owners.find(owner_in(description, "owner") or 0).id, owned = false }
    host.make_private(group)
  elseif caller then
    group = owners.lend(owners.find_environment(environment), owners.find_environment(caller))
  else
    group = owners.find_environment(environment)
  end
  input.groups[description] = group
  return group
end

-- Entries and records ----------------------------------------------------------------------------------------------

--- Describes what hooks and subscriptions have in common. `complete` adds the rest.
---@param out Export
---@param entry Entry
---@param id integer
---@param complete fun(out: Export, entry: Entry, description: table)
---@return table
function descriptions.of_entry(out, entry, id, complete)
  if out.entries[entry] then return out.entries[entry] end
  local off, handler = calls.switched_off[id], entry.handler
  local is_off = off and handler and (off[handler] or 0) > (entry.since or 0)
  local description = { order = entry.serial, handler = not is_off and handler or nil, is_warned = calls.warned[entry] }
  out.entries[entry], description.is_loose = description, registry.loose.items[entry]
  description.author, description.is_left, description.held = entry.author or nil, entry.is_left, entry.held
  complete(out, entry, description)
  return description
end

--- The first entry that a loop comes to after one which may have been removed, if there is any.
---@param entry Entry
---@return Entry?
function descriptions.following(entry)
  local following = entry.next
  while not following.previous do following = following.next end
  return following.bucket and following --[[@as Entry]]
end

--- Gives a new entry the rest of its description.
---@param entry Entry
---@param description table
function descriptions.finish_entry(entry, description)
  entry.serial = get(description, "order", "integer")
  if optional(description, "is_warned", "boolean") then calls.warned[entry] = true end
  registry.set_loose(entry, optional(description, "is_loose", "boolean"))
  if entry.author == nil then return end
  entry.author = optional(description, "author", "integer") or false
  entry.is_left, entry.held = optional(description, "is_left", "boolean"), optional(description, "held", "integer")
end

--- The entry that a job is at. One that has been removed gets only what names it in a report.
---@param made table<table, Entry> the entries of this kind, by their descriptions
---@param job table
---@param remake fun(description: table): Bucket, any gives the bucket and the key
---@return Entry
function descriptions.running_entry(made, job, remake)
  local running = get(job, "running", "table")
  if made[running] then return made[running] end
  local bucket, key = remake(running)
  return { bucket = bucket, key = key, next = made[rawget(job, "following")] or END, previous = false, handler = false }
end

--- Describes what names a script object in a report, also once it has been destroyed.
---@param out Export
---@param record Record
---@return table
function descriptions.of_record(out, record)
  out.records[record] = out.records[record]
    or { object = record.value, name = record.name, number = record.serial, owner = owner_of(record.id) }
  return out.records[record]
end

---@param description table
---@return Record
function descriptions.record(description)
  local object = get(description, "object", "table")
  local record = registry.records.items[object]
  if record and record.class then return record end
  return {
    value = object, name = get(description, "name", "string"), serial = get(description, "number", "integer"),
    id = owner_in(description, "owner") or 0, state = registry.GONE, class = { value = {} },
  }
end

-- Calls that wait, and what is switched off --------------------------------------------------------------------------

---@param out Export
---@param stack Stack
---@return table[]
local function describe_jobs(out, stack)
  local list = {}
  for level = 1, stack.level do
    local job = stack.jobs[level]
    local is_waiting = job and stack.top > job.top and stack[job.top + 2] == job.subject
    list[level] = is_waiting and out.jobs[job.kind](out, job) or { kind = "none" }
  end
  return list
end

--- Comes after the parts that have jobs.
---@param out Export
---@param root table
function descriptions.export(out, root)
  root.calls = setmetatable({}, { __mode = "k" })
  for thread, stack in next, calls.stacks do
    if (stack.level or 0) > 0 and status(thread) ~= "dead" then root.calls[thread] = describe_jobs(out, stack) end
  end
  root.last_order, root.switched_off = modules.lists.serial, {}
  for id, off in next, calls.switched_off do
    local functions = setmetatable({}, { __mode = "k" })
    for handler in next, off do functions[handler] = true end
    if owner_of(id) then root.switched_off[#root.switched_off + 1] = { owner = owner_of(id), functions = functions } end
  end
end

--- Comes before hooks and subscriptions are added.
---@param root table
function descriptions.import_switched_off(root)
  for id in next, calls.switched_off do calls.switched_off[id] = nil end
  for off in each(root, "switched_off", "table") do
    local id = owner_in(off, "owner") or 0
    for handler in entries(off, "functions", "function", "boolean") do calls.note_runaway(id, handler) end
  end
end

--- Comes after the parts that have jobs.
---@param input Import
---@param root table
function descriptions.import_calls(input, root)
  for thread, list in entries(root, "calls", "thread", "table") do
    local stack = { top = 0, jobs = {}, level = 0 }
    calls.stacks[thread] = stack
    for description in each({ jobs = list }, "jobs", "table") do
      local kind = get(description, "kind", "string")
      if kind == "none" then
        stack.level = stack.level + 1
      else
        local job, subject = (input.jobs[kind] or refuse("a call is of an unknown kind"))(input, description)
        job.used, job.own_used = 0, host.own_budgets_used(job.kind.id(subject))
        jobs.enter(stack, jobs.push(stack, job), job, subject)
      end
    end
  end
end

return descriptions
