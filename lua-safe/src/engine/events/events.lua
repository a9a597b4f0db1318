-- Subscribing to events, and sending them. Each event name has one ring of subscriptions for any sender, and
-- one for each sender that a subscription names. The key of a subscription is its receiver.

---@type Host, Modules
local host, modules = ...
local lists, calls, registry = modules.lists, modules.calls, modules.registry

local match, next, type = string.match, next, type
local bad_argument, protected, look_up = calls.bad_argument, calls.protected, calls.look_up
local budget_used, hash_of, records = host.budget_used, host.hash_of, registry.records

--- A script object's record, a mod, or one subscription of the host.
---@alias Receiver Record|Mod

local NAME = "an event's name"
local events = {}
local general = lists.bucket(false, false)

---@type Kind
local EVENT = {
  owner = function(entry) return entry.key.class and entry.key or nil end,
  mod = function(entry) return entry.key.environment and entry.key or nil end,
  describe = function(entry)
    local ring = entry.bucket
    return "event", ring.name or ring.key, registry.describe(entry.key)
  end,
  switch_off = function(entry)
    entry.handler = false
    return true
  end,
}

---@param ring Bucket
---@param newest integer
---@param event_type userdata
---@param data userdata
---@param done table<Receiver, true>? the receivers that have had this event
local function deliver(ring, newest, event_type, data, done)
  local stack = calls.stack()
  local top, entry = stack.top, ring.next
  stack[top + 1], stack[top + 2], stack[top + 3] = EVENT, false, 0
  while entry.serial <= newest do
    local handler, receiver = entry.handler, entry.key
    if handler and not (done and done[receiver]) then
      if done then done[receiver] = true end
      stack[top + 2], stack[top + 3] = entry, budget_used()
      stack.top = top + 3
      local ok, value
      if receiver.class then
        ok, value = protected(handler, receiver.value, event_type, data)
      else
        ok, value = protected(handler, event_type, data)
      end
      stack.top = top
      if not ok then calls.report(value, EVENT, entry) end
    end
    entry = entry.next
  end
  stack[top + 2] = false
end

---@param sender any
---@param hash integer
---@param data userdata?
local function send(sender, hash, data)
  local record = records.items[sender]
  local named, anyone = record and record.sent and record.sent.items[hash], general.items[hash]
  if not (named or anyone) then return end
  local newest, event_type, done = lists.serial, host.new_hash(hash), named and anyone and {} or nil
  data = data or host.new_map()
  if named then deliver(named, newest, event_type, data, done) end
  if anyone then deliver(anyone, newest, event_type, data, done) end
end

--- Sends an event of the frame. If there is no memory for its data, the frame still goes on.
---@param name string
---@param dt number
function events.send_time_step(name, dt)
  local hash = hash_of(name)
  if not general.items[hash] then return end
  local ok, data = protected(host.new_map, dt)
  if ok then send(nil, hash, data) else host.report(data, "event", name) end
end

--- Reads `[sender,] name, rest`. Gives the sender, the name, its hash, the rest and its position.
---@param call string
---@return any, any, integer, any, integer
local function read_arguments(call, first, second, third)
  local hash = hash_of(first)
  if hash then return nil, first, hash, second, 2 end
  if type(first) ~= "table" and type(first) ~= "userdata" then bad_argument(1, call, "a sender or " .. NAME, first) end
  hash = hash_of(second)
  if not hash then bad_argument(2, call, NAME, second) end
  return first, second, hash, third, 3
end

---@param environment table
---@param name string
---@param receiver Receiver
---@return function
local function find_handler(environment, name, receiver)
  local found = look_up(environment, name)
  if type(found) == "function" then return found end
  local hint = found == nil and "; only what is global has a name" or ""
  if receiver.class and type(receiver.value[name]) == "function" then
    hint = "; did you mean '" .. receiver.name .. ":" .. name .. "'?"
  end
  return calls.raise("no function named '" .. name .. "' to handle the event (it is " .. type(found) .. ")" .. hint)
end

--- Makes a handler that looks up `name` at each call. For `"Table:Method"`, `self` is the receiving script
--- object, or else the table.
---@param environment table
---@param name string
---@param receiver Receiver
---@return function
local function named_handler(environment, name, receiver)
  find_handler(environment, name, receiver)
  local holder = not receiver.class and match(name, "^([^:]*):[^:.]*$")
  if not holder then return function(...) find_handler(environment, name, receiver)(...) end end
  return function(...)
    local found = find_handler(environment, name, receiver)
    if host.takes_self(found) then found(look_up(environment, holder), ...) else found(...) end
  end
end

---@param receiver Receiver?
---@param mod Mod?
local function subscribe(receiver, mod, ...)
  local sender, name, hash, handler, position = read_arguments("SubscribeToEvent", ...)
  if not receiver then return end
  if mod and type(handler) == "string" then
    handler = named_handler(registry.borrowing_environment(mod) or mod.environment, handler, receiver)
  elseif type(handler) ~= "function" then
    bad_argument(position, "SubscribeToEvent", "a function or its name", handler)
  end
  local origin, root = mod and registry.origin and registry.origin(mod) or nil, general
  if sender then
    local record = registry.record(sender)
    if not record or record.state == registry.GONE then return end
    if not record.sent then
      local sent = lists.bucket(false, record)
      record.sent = record.sent or sent
    end
    root = record.sent --[[@as Bucket]]
  end
  local ring = registry.add(root, hash, false, receiver, receiver, handler, origin)
  if ring and type(name) == "string" then ring.name = name end
end

---@param receiver Receiver?
---@param call string
---@return Entry?
local function find_entry(receiver, call, ...)
  local sender, _, hash = read_arguments(call, ...)
  local root = general
  if sender then
    local record = records.items[sender]
    root = record and record.sent
  end
  local ring = root and root.items[hash]
  return ring and ring.items[receiver] or nil
end

--- The functions that exist both as globals and as methods of script objects. The receiver is `nil` for an
--- object that has been destroyed, which has no subscriptions.
local actions = {}

function actions.UnsubscribeFromEvent(receiver, ...)
  registry.remove(find_entry(receiver, "UnsubscribeFromEvent", ...))
end

function actions.HasSubscribedToEvent(receiver, ...)
  local entry = find_entry(receiver, "HasSubscribedToEvent", ...)
  return entry ~= nil and entry.handler ~= false
end

function actions.UnsubscribeFromEvents(receiver, sender)
  if (type(sender) ~= "table" and type(sender) ~= "userdata") or hash_of(sender) then
    bad_argument(1, "UnsubscribeFromEvents", "a sender", sender)
  end
  local record = records.items[sender]
  if not (record and record.sent) then return end
  local found = {}
  for _, ring in next, record.sent.items do found[#found + 1] = ring.items[receiver] end
  for at = 1, #found do registry.remove(found[at]) end
end

function actions.UnsubscribeFromAllEvents(receiver)
  local chain = receiver and receiver.owned
  local entry = chain and chain.later
  while entry and entry ~= chain do
    local later = entry.later
    -- The chain also holds the receiver's hooks, which stay.
    if entry.key == receiver then registry.remove(entry) end
    entry = later and later.later and later or chain.later
  end
end

function events.send(...)
  local sender, _, hash, data, position = read_arguments("SendEvent", ...)
  if data ~= nil and not host.is_map(data) then bad_argument(position, "SendEvent", "a VariantMap", data) end
  send(sender, hash, data)
end

---@param environment table
function events.install(environment)
  local mod = registry.mod(environment)
  for name, action in next, actions do
    local function call(...) return action(registry.actor(mod), ...) end
    -- `return HasSubscribedToEvent(name)` is a tail call, and must still tell who asks.
    local is_native = name == "HasSubscribedToEvent" and registry.can_be_borrowed(mod)
    environment[name] = is_native and host.keeping_caller(call) or call
  end
  function environment.SubscribeToEvent(...) subscribe(registry.actor(mod), mod, ...) end
  environment.SendEvent = events.send
end

--- Gives script objects their methods.
---@param methods table<string, function>
---@param record_of fun(object: any, method: string): Record?
function events.add_methods(methods, record_of)
  for name, action in next, actions do
    methods[name] = function(object, ...) return action(record_of(object, name), ...) end
  end
  function methods.SubscribeToEvent(object, ...)
    local record = record_of(object, "SubscribeToEvent")
    subscribe(record, record and record.mod, ...)
  end
  function methods.SendEvent(object, ...)
    record_of(object, "SendEvent")
    events.send(object, ...)
  end
end

--- Subscribes for the host, and gives the receiver.
---@return Receiver
function events.subscribe(...)
  local receiver = { owned = false }
  subscribe(receiver, nil, ...)
  return receiver
end
events.unsubscribe = actions.UnsubscribeFromAllEvents

return events
