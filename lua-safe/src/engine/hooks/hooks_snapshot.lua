-- The hooks in a snapshot. A set stays the table that it is, and its metatable is described.

---@type Host, Modules
local host, modules = ...
local lists, owners, registry = modules.lists, modules.owners, modules.registry
local descriptions, hooks = modules.descriptions, modules.hooks

local next, rawget, setmetatable = next, rawget, setmetatable
local get, optional, each, own = descriptions.get, descriptions.optional, descriptions.each, hooks.internals

local hooks_snapshot = {}

---@param out Export
---@param entry Entry
---@param description table
local function complete(out, entry, description)
  description.event, description.context = entry.bucket.parent.key, entry.key
  description.group, description.ends_with_context = descriptions.of_group(out, entry.bucket.key), entry.later and true
end

---@param out Export
---@param entry Entry?
---@return table?
local function describe(out, entry)
  return entry and descriptions.of_entry(out, entry, entry.bucket.key.id, complete)
end

---@param out Export
---@param root Bucket
---@return table[]
local function describe_all(out, root)
  local list = {}
  for _, ring in next, root.items do
    local entry = ring.next
    while entry ~= ring do list[#list + 1], entry = describe(out, entry), entry.next end
  end
  return descriptions.in_order(list)
end

---@param out Export
---@param job Job
---@return table
local function describe_job(out, job)
  local arguments = {}
  for at = 1, job.count do arguments[at] = job[at] end
  return {
    kind = "hooks", set = job.set, wants_answer = job.wants_answer, arguments = arguments, count = job.count,
    last_order = job.newest, running = describe(out, job.subject),
    following = describe(out, descriptions.following(job.subject)),
  }
end

---@param out Export
---@param root table
function hooks_snapshot.export(out, root)
  local metatables = out.metatables
  metatables[#metatables + 1] = own.UNUSED
  metatables[#metatables + 1] = { kind = "hooks" }
  for _, metatable in next, lists.weak_values(own.filled) do
    local bucket, description = metatable[own.CONTENTS].root, { kind = "hooks" }
    if bucket == own.shared then
      description.is_shared = true
    else
      description.hooks, description.is_closed = describe_all(out, bucket), not bucket.peak or nil
      description.is_listed = bucket.is_listed
    end
    metatables[#metatables + 1] = metatable
    metatables[#metatables + 1] = description
  end
  root.hooks, out.jobs[own.HOOK] = describe_all(out, own.shared), describe_job
end

--- Makes the described tables sets, as yet without hooks.
---@param input Import
function hooks_snapshot.import_sets(input)
  input.sets = {}
  for at = 1, #input.described, 2 do
    local set, description = input.described[at], input.described[at + 1]
    if rawget(description, "kind") == "hooks" then
      setmetatable(set, own.UNUSED)
      if optional(description, "is_shared", "boolean") then
        own.fill(set, own.shared)
      elseif rawget(description, "hooks") then
        input.sets[#input.sets + 1] = { root = own.fill(set, lists.bucket(false, false)).root, saved = description }
      end
    end
  end
end

--- The set in a field, which may be missing.
---@param description table
---@param field string
---@return table?
function hooks_snapshot.set_in(description, field)
  local set = optional(description, field, "table")
  if set and not host.hidden(set, own.CONTENTS) then descriptions.refuse("'" .. field .. "' is no set of hooks") end
  return set
end

---@param input Import
---@param root Bucket
---@param holder table has their descriptions
local function add_all(input, root, holder)
  for description in each(holder, "hooks", "table") do
    local context = get(description, "context", "key")
    local group = descriptions.group(input, get(description, "group", "table"))
    local owner = optional(description, "ends_with_context", "boolean") and registry.records.items[context] or nil
    local handler = optional(description, "handler", "function") or false
    local entry = registry.add(root, get(description, "event", "key"), group, context, owner, handler)
    if not entry then return descriptions.refuse("a hook belongs to what has ended") end
    descriptions.finish_entry(entry, description)
    input.hooks[description] = entry
  end
end

---@param input Import
---@param description table
---@return Job, Entry
local function import_job(input, description)
  local count, arguments = get(description, "count", "integer"), get(description, "arguments", "table")
  if count > descriptions.MOST_VALUES then descriptions.refuse("a hook has too many arguments") end
  local job = {
    kind = own.HOOK, next = own.next_hook, set = hooks_snapshot.set_in(description, "set"), count = count,
    wants_answer = get(description, "wants_answer", "boolean"), newest = get(description, "last_order", "integer"),
  }
  for at = 1, count do job[at] = rawget(arguments, at) end
  return job, descriptions.running_entry(input.hooks, description, function(removed)
    local group = descriptions.group(input, get(removed, "group", "table"))
    return lists.bucket(lists.bucket(false, get(removed, "event", "key")), group), get(removed, "context", "key")
  end)
end

--- Removes the global hooks. The other sets go with the game that has them.
function hooks_snapshot.clear()
  registry.clear(own.shared)
  for _, mod in next, owners.by_id do mod.hooks = nil end
end

--- Comes after the script objects, which hooks end with.
---@param input Import
---@param root table
function hooks_snapshot.import(input, root)
  input.hooks, input.jobs.hooks = {}, import_job
  add_all(input, own.shared, root)
  for at = 1, #input.sets do
    local set = input.sets[at]
    add_all(input, set.root, set.saved)
    set.root.is_listed = optional(set.saved, "is_listed", "boolean")
    if optional(set.saved, "is_closed", "boolean") then registry.close(set.root) end
  end
end

return hooks_snapshot
