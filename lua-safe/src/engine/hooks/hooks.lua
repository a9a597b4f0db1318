-- Sets of hooks. A set is an empty table; what it holds is in its metatable, out of the scripts' reach.

---@type Host, Modules
local host, modules = ...
local lists, calls, registry = modules.lists, modules.calls, modules.registry

local next, rawequal, setmetatable, type = next, rawequal, setmetatable, type
local bad_argument, protected, budget_used = calls.bad_argument, calls.protected, host.budget_used
local hidden, records = host.hidden, registry.records

local hooks = {}
local methods = {}

--- Only these modules have this key, under which a set's metatable has its contents.
local CONTENTS = {}

---@class Contents
---@field root Bucket|false
---@field mod Mod|false the one that has it, if it is an environment's `Hooks`

--- Most objects never use their hooks, so all sets share this metatable until their first hook is added.
local UNUSED = { __index = methods, __metatable = false, [CONTENTS] = { root = false, mod = false } }

--- The global hooks. Each environment's `Hooks` refers to these.
local shared = lists.bucket(false, false)
--- Used as the mod when the caller's mod cannot be found.
local NOBODY = { origins = {} }

---@type Kind
local HOOK = {
  owner = function(entry) return records.items[entry.key] end,
  mod = function(entry) return entry.bucket.key end,
  describe = function(entry)
    local name, serial = registry.describe(records.items[entry.key])
    return "hook", entry.bucket.parent.key, name or entry.key, serial
  end,
  switch_off = function(entry)
    entry.handler = false
    return true
  end,
}

---@param root Bucket|false
---@param event any
local function dispatch(root, event, ...)
  local ring = root and root.items[event]
  if not ring then return end
  local stack, newest = calls.stack(), lists.serial
  local top, entry = stack.top, ring.next
  stack[top + 1], stack[top + 2], stack[top + 3] = HOOK, false, 0
  while entry.serial <= newest do
    local handler = entry.handler
    if handler then
      stack[top + 2], stack[top + 3] = entry, budget_used()
      stack.top = top + 3
      local ok, value = protected(handler, entry.key, ...)
      stack.top = top
      if not ok then calls.report(value, HOOK, entry) end
    end
    entry = entry.next
  end
  stack[top + 2] = false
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

--- The mod that is adding or removing a hook. Several mods can use one set, such as a host object's, and each
--- has its own hooks in it.
---@param contents Contents
---@return Mod
local function acting_mod(contents)
  return contents.mod or (registry.mod_count <= 1 and registry.first_mod)
    or host.calling_mod(registry.mods, registry.closed) or NOBODY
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
---@param mod Mod|false
---@return Contents
local function fill(set, root, mod)
  local metatable = { __index = methods, __metatable = false, [CONTENTS] = { root = root, mod = mod } }
  return host.replace_metatable(set, UNUSED, metatable)[CONTENTS]
end

---@return table
function hooks.new()
  return setmetatable({}, UNUSED)
end

--- `Hooks.new()`. When a file is reloaded, its top level gets back the set that it made before.
---@return table
function methods.new()
  local set = hooks.new()
  if registry.origin then set = registry.once("Hooks.new", set) end
  return set
end

---@param root Bucket
---@param event any
---@param mod Mod
---@param context any
---@param handler function
---@param origin Origin?
function hooks.add(root, event, mod, context, handler, origin)
  if mod.is_closed then return end
  local owner = records.items[context]
  if not owner then
    local kind = type(context)
    if (kind == "table" or kind == "userdata") and registry.has_ended(context) then return end
    if kind == "userdata" then owner = registry.record(context) end
  end
  registry.add(root, event, mod, context, owner, handler, origin)
end

function methods:Add(event, context, handler)
  local contents = contents_of(self, "Add")
  check_key("Add", event, context)
  if type(handler) ~= "function" then bad_argument(3, "Add", "a function", handler) end
  local mod = acting_mod(contents)
  if not contents.root then contents = fill(self, lists.bucket(false, false), false) end
  local record = records.items[context]
  if mod.sets and not (record and rawequal(record.hooks, self)) then mod.sets[self] = true end
  local origin = registry.origin and registry.origin(mod) or nil
  hooks.add(contents.root, event, registry.actor(mod), context, handler, origin)
end

function methods:Remove(event, context)
  local contents = contents_of(self, "Remove")
  local mod = acting_mod(contents)
  local ring = contents.root and contents.root.items[event]
  local bucket = ring and ring.items[registry.actor(mod)]
  if bucket then registry.remove(bucket.items[context]) end
end

function methods:Call(event, ...)
  local contents = contents_of(self, "Call")
  if event == nil then bad_argument(1, "Call", "an event's name", event) end
  dispatch(contents.root, event, ...)
end

---@param environment table
function hooks.install(environment)
  local mod = registry.mod(environment)
  if not mod.hooks then
    mod.hooks = hooks.new()
    fill(mod.hooks, shared, mod)
  end
  environment.Hooks = mod.hooks
end

--- Calls the hooks that all environments share.
---@param event any
function hooks.call(event, ...)
  dispatch(shared, event, ...)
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
  local set, record = hooks.new(), registry.record(object)
  if not record then return set end
  record.hooks = record.hooks or set
  return record.hooks --[[@as table]]
end

---@param set table
function hooks.close(set)
  local root = hidden(set, CONTENTS).root
  if root then registry.close(root) end
end

--- Removes a mod's hooks from every set.
---@param mod Mod
function hooks.remove_all(mod)
  local found = {}
  ---@param root Bucket|false
  local function search(root)
    if not root then return end
    for _, ring in next, root.items do
      local bucket = ring.items[mod]
      if bucket then
        for _, entry in next, bucket.items do found[#found + 1] = entry end
      end
    end
  end
  for set in next, mod.sets do search(hidden(set, CONTENTS).root) end
  for _, record in next, records.items do
    if record.hooks then search(hidden(record.hooks, CONTENTS).root) end
  end
  for at = 1, #found do registry.discard(found[at]) end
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

return hooks
