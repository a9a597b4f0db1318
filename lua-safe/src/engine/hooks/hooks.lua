-- Sets of hooks. A set is an empty table; what it holds is in its metatable, out of the scripts' reach.

---@type Host, Modules
local host, modules = ...
local lists, calls, owners, registry = modules.lists, modules.calls, modules.owners, modules.registry
local jobs = modules.jobs

local rawequal, select, setmetatable, type, unpack = rawequal, select, setmetatable, type, unpack
local running = host.running
local bad_argument, protected, budgets_used = calls.bad_argument, calls.protected, host.budgets_used
local budget_used, hidden, records, switched_off = host.budget_used, host.hidden, registry.records, calls.switched_off

local hooks = {}
local methods = {}

--- Only these modules have this key, under which a set's metatable has its contents.
local CONTENTS = {}

---@class Contents
---@field root Bucket|false
---@field page table|false|nil of `filled`

--- Most objects never use their hooks, so all sets share this metatable until their first hook is added.
local UNUSED = { __index = methods, __metatable = false, [CONTENTS] = { root = false } }

--- The metatables of the other sets, for a snapshot to describe.
local filled = lists.weak_list()

--- The global hooks. Each environment's `Hooks` refers to these.
local shared = lists.bucket(false, false)

---@type Kind
local HOOK = {
  owner = function(entry) return records.items[entry.key] end,
  id = function(entry) return entry.bucket.key.id end,
  describe = function(entry)
    local event, record = entry.bucket.parent.key, records.items[entry.key]
    if record and record.class then return "hook", event, record.name, record.serial end
    return "hook", event, entry.key
  end,
  switch_off = function(entry) return calls.switch_off_entry(entry.bucket.key.id, entry) end,
}

--- Calls the hooks of a ring from `entry` on, except those that are newer than `newest`.
---@param entry Entry|Bucket
---@param newest integer
local function call_from(entry, newest, ...)
  local stack = calls.stack()
  local top = stack.top
  -- While the hooks are of one mod that has no budget of its own, only the host's budget is read again.
  local known, id, off, used, own_used
  local subject, last = top + 2, top + 3
  stack[top + 1], stack[subject], stack[last] = HOOK, false, 0
  while entry.serial <= newest do
    if entry.bucket == known then
      used = budget_used()
    else
      id = entry.bucket.key.id
      off, used, own_used = switched_off[id], budgets_used(id)
      known = own_used == 0 and entry.bucket
    end
    local handler = entry.handler
    if handler and own_used and not (off and calls.drop_if_off(off, entry)) then
      stack[subject], stack[last] = entry, used
      stack.top = last
      local ok, value = protected(id, handler, entry.key, ...)
      stack.top = top
      if not ok then calls.report(value, HOOK, entry, own_used) end
    end
    entry = entry.next
  end
  stack[subject] = false
end

--- For `calls.accelerate`.
---@param entry Entry
---@param newest integer
---@param top integer
local function call_rest(entry, newest, top, ...)
  local ok, value = protected()
  calls.main.top, calls.main[top + 2] = top, false
  if not ok then calls.report(value, HOOK, entry, 0) end
  call_from(entry.next, newest, ...)
end

---@type fun(ring: Bucket, ...: any)
local call_ring = calls.accelerate("hooks", HOOK, function(ring, ...)
  call_from(ring.next, lists.serial, ...)
end, call_rest)

---@param root Bucket|false
---@param event any
local function dispatch(root, event, ...)
  local ring = root and root.items[event]
  if ring then call_ring(ring, ...) end
end

---@param job Job
---@return Entry|false, ...
local function next_hook(job)
  local entry = job.subject.next
  while entry.serial <= job.newest do
    if jobs.may_call(job, entry, entry.bucket.key.id) then
      return entry, entry.handler, entry.key, unpack(job, 1, job.count)
    end
    entry = entry.next
  end
  if job.wants_answer then return false, nil end
  return false
end

--- Does what `dispatch` does, as a job. With `wants_answer` it stops at the first hook that returns a value, and
--- gives that hook's results.
---@param set table|false unless the host is calling
---@param root Bucket|false
---@param wants_answer boolean
---@param event any
---@return any ...
local function run_job(set, root, wants_answer, event, ...)
  local ring = root and root.items[event]
  if ring then
    return jobs.run({
      kind = HOOK, next = next_hook, subject = ring, top = 0, id = 0, used = 0, own_used = 0,
      set = set, wants_answer = wants_answer, newest = lists.serial, count = select("#", ...), ...,
    })
  end
  if wants_answer then return nil end
end

---@param set any
---@param method string
---@return Contents
local function contents_of(set, method)
  local contents = hidden(set, CONTENTS)
  if not contents then
    calls.raise("calling '" .. method .. "' on bad self (expected a set of hooks, got " .. type(set)
      .. "; write ':" .. method .. "')")
  end
  return contents
end

---@param method string
---@param event any
---@param context any
local function check_key(method, event, context)
  if event == nil or (type(event) == "number" and event ~= event) then
    bad_argument(1, method, "an event's name", event)
  elseif context == nil or (type(context) == "number" and context ~= context) then
    bad_argument(2, method, "a context", context)
  end
end

---@param set table
---@param root Bucket
---@return Contents
local function fill(set, root)
  if root ~= shared then root.set = set end
  local metatable = { __index = methods, __metatable = false, [CONTENTS] = { root = root, page = false } }
  metatable[CONTENTS].page = lists.add_weakly(filled, metatable)
  return host.replace_metatable(set, UNUSED, metatable)[CONTENTS]
end

--- The hooks of a set, or with none the shared ones.
---@param set table?
---@return Bucket?
function hooks.root_of(set)
  local contents = not set and { root = shared } or hidden(set, CONTENTS)
  return contents and (contents.root or fill(set --[[@as table]], lists.bucket(false, false)).root) or nil
end

---@param set table?
---@param event any
---@param group Group
---@param context any
---@return Entry?
function hooks.find_entry(set, event, group, context)
  local root = hooks.root_of(set)
  local ring = root and root.items[event]
  local bucket = ring and ring.items[group]
  return bucket and bucket.items[context]
end

---@return table
function hooks.new()
  return setmetatable({}, UNUSED)
end

--- A set whose hooks saves list.
---@return table
local function new_listed()
  local set = hooks.new()
  fill(set, lists.bucket(false, false)).root.is_listed = true
  return set
end

--- `Hooks.new()`. When a file is reloaded, its top level gets back the set that it made before.
---@return table
function methods.new()
  local recorder, new = registry.recorder, registry.is_opening() and new_listed or hooks.new
  if not recorder then return new() end
  local is_made, found = recorder.begin_call("hooks", "")
  if is_made then return found end
  local set = new()
  if found then recorder.end_call(found, true, set) end
  return set
end

---@param root Bucket
---@param event any
---@param group Group
---@param context any
---@param handler function
function hooks.add(root, event, group, context, handler)
  local owner = records.items[context]
  if not owner then
    local kind = type(context)
    if (kind == "table" or kind == "userdata") and registry.has_ended(context) then return end
    if kind == "userdata" then owner = registry.record(context) end
  end
  registry.add(root, event, group, context, owner, handler)
end

--- Removes a hook from the caller's groups, from the `first` on.
---@param root Bucket|false
---@param event any
---@param context any
---@param caller Mod
---@param first integer
local function remove(root, event, context, caller, first)
  local ring = root and root.items[event]
  if not ring then return end
  local groups = owners.groups_of(caller)
  for at = first, #groups do
    local bucket = ring.items[groups[at]]
    registry.remove(bucket and bucket.items[context])
  end
end

function methods:Add(event, context, handler)
  local contents = contents_of(self, "Add")
  check_key("Add", event, context)
  if type(handler) ~= "function" then bad_argument(3, "Add", "a function", handler) end
  local caller = owners.acting()
  local group = owners.group_for(handler, caller)
  if not contents.root then contents = fill(self, lists.bucket(false, false)) end
  hooks.add(contents.root, event, group, context, handler)
  if owners.replaces_lent(caller, group) then remove(contents.root, event, context, caller, 2) end
end

function methods:Remove(event, context)
  local root, caller = contents_of(self, "Remove").root, owners.acting()
  remove(root, event, context, caller, 1)
  if registry.recorder then registry.recorder.on_remove(root ~= shared and self or nil, event, context, caller) end
end

function methods:Ask(event, ...)
  local contents = contents_of(self, "Ask")
  if event == nil then bad_argument(1, "Ask", "an event's name", event) end
  return run_job(self, contents.root, true, event, ...)
end

function methods:Call(event, ...)
  local contents = contents_of(self, "Call")
  if event == nil then bad_argument(1, "Call", "an event's name", event) end
  if running() then return run_job(self, contents.root, false, event, ...) end
  local ring = contents.root and contents.root.items[event]
  if ring then call_from(ring.next, lists.serial, ...) end
end
methods.Call = calls.accelerate("Hooks:Call", HOOK, methods.Call, call_rest, CONTENTS)

---@param environment table
function hooks.install(environment)
  local mod = owners.of_environment(environment)
  if not mod.hooks then
    mod.hooks = hooks.new()
    fill(mod.hooks, shared)
  end
  environment.Hooks = mod.hooks
end

--- Calls the hooks that all environments share.
---@param event any
function hooks.call(event, ...)
  local ring = shared.items[event]
  if ring then call_ring(ring, ...) end
end

---@param event any
---@return any ...
function hooks.ask(event, ...) return run_job(false, shared, true, event, ...) end

---@param object any
---@param event any
---@return any ...
function hooks.ask_on(object, event, ...)
  local record = records.items[object]
  return run_job(false, record and record.hooks and hidden(record.hooks, CONTENTS).root or false, true, event, ...)
end

--- Calls the hooks of one object, if it has any.
---@param object any
---@param event any
local function call_on(object, event, ...)
  local record = records.items[object]
  if record and record.hooks then dispatch(hidden(record.hooks, CONTENTS).root, event, ...) end
end
hooks.call_on = call_on

---@param object table|userdata
---@return table
function hooks.of(object)
  local record = registry.record(object)
  if not record then return hooks.new() end
  local set = record.hooks or new_listed()
  record.hooks = record.hooks or set
  return record.hooks --[[@as table]]
end

---@param batch any[] for each collision, its two objects and its data
---@param count integer
function hooks.collide(batch, count)
  for at = 1, count * 3, 3 do
    local a, b, data = batch[at], batch[at + 1], batch[at + 2]
    call_on(a, "Collision", b, data)
    if not rawequal(a, b) then call_on(b, "Collision", a, data) end
  end
end

---@param event string
---@param objects any[]
---@param count integer
function hooks.announce(event, objects, count)
  for at = 1, count do dispatch(shared, event, objects[at]) end
end

for name, method in next, methods do host.name(_G, "Hooks." .. name, method) end

--- For `hooks_snapshot.lua` and `free_hooks.lua`.
hooks.internals = {
  CONTENTS = CONTENTS, HOOK = HOOK, UNUSED = UNUSED, shared = shared, filled = filled,
  fill = fill, next_hook = next_hook,
}

return hooks
