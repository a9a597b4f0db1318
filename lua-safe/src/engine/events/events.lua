-- Subscribing to events, and sending them. Each event name has one ring of subscriptions for any sender, and
-- one for each sender that a subscription names. The key of a subscription is its receiver.

---@type Host, Modules
local host, modules = ...
local lists, calls, owners, registry = modules.lists, modules.calls, modules.owners, modules.registry
local jobs, named_handler = modules.jobs, modules.handler_names.handler

local next, rawequal, running, setmetatable, type = next, rawequal, host.running, setmetatable, type
local error, hash_of_text = error, host.hash_of_text
local bad_argument, protected, switched_off = calls.bad_argument, calls.protected, calls.switched_off
local budget_used, budgets_used, hash_of, records = host.budget_used, host.budgets_used, host.hash_of, registry.records

--- A script object's record, a group, one subscription of the host, or a *guest*: a script object, for the
--- subscriptions of a group that is not its owner.
---@class Receiver
---@field id integer
---@field value table? the script object
---@field record Record? a guest's object
---@field group Group? and its group
---@field is_host boolean?
---@field is_vacant boolean? whether it only keeps the place of a subscription that the host had in a snapshot
---@field [string] any

local NAME = "an event's name"
--- The charge for a call of the host covers the hashing of this many bytes.
local SHORT_NAME = 64
local events = {}
local general = lists.bucket(false, false)
--- The subscriptions that name a sender, by event and then by receiver.
local with_sender = lists.bucket(false, false)

---@param entry Entry
---@return Record?
local function record_of_entry(entry) return entry.key.class and entry.key or entry.key.record end

---@type Kind
local EVENT = {
  owner = record_of_entry,
  id = function(entry) return entry.key.id end,
  describe = function(entry)
    local ring, record = entry.bucket, entry.key.record or entry.key
    if record.class then return "event", ring.name or ring.key, record.name, record.serial end
    return "event", ring.name or ring.key
  end,
  switch_off = function(entry) return calls.switch_off_entry(entry.key.id, entry) end,
}

---@param entry Entry|Bucket the first of a ring that is to get the event
---@param newest integer
---@param event_type userdata
---@param data userdata
---@param done table<Receiver, true>? the receivers that have had this event
local function deliver(entry, newest, event_type, data, done)
  local stack = calls.stack()
  local top = stack.top
  -- While the receivers are of one mod that has no budget of its own, only the host's budget is read again.
  local known, off, used, own_used
  local subject, last = top + 2, top + 3
  stack[top + 1], stack[subject], stack[last] = EVENT, false, 0
  while entry.serial <= newest do
    local receiver = entry.key
    local id, object = receiver.id, receiver.value
    if id == known then
      used = budget_used()
    else
      off, used, own_used = switched_off[id], budgets_used(id)
      known = own_used == 0 and id
    end
    local handler = entry.handler
    if handler and own_used and not (done and done[receiver]) and not (off and calls.drop_if_off(off, entry)) then
      if done then done[receiver] = true end
      stack[subject], stack[last] = entry, used
      stack.top = last
      local ok, value
      if object then
        ok, value = protected(id, handler, object, event_type, data)
      else
        ok, value = protected(id, handler, event_type, data)
      end
      stack.top = top
      if not ok then calls.report(value, EVENT, entry, own_used) end
    end
    entry = entry.next
  end
  stack[subject] = false
end

--- For `calls.accelerate`.
---@param entry Entry
---@param newest integer
---@param top integer
local function deliver_rest(entry, newest, top, ...)
  local ok, value = protected()
  calls.main.top, calls.main[top + 2] = top, false
  if not ok then calls.report(value, EVENT, entry, 0) end
  deliver(entry.next, newest, ...)
end

---@type fun(ring: Bucket, event_type: userdata, data: userdata)
local deliver_ring = calls.accelerate("event", EVENT, function(ring, event_type, data)
  deliver(ring.next, lists.serial, event_type, data)
end, deliver_rest)

--- Does the work of `deliver` for a job. `then_to_all` is the event's hash, until it comes to the ring for any sender.
---@param job Job
---@return Entry|false, ...
local function next_subscription(job)
  local entry, done = job.subject.next, job.done
  while entry.serial <= job.newest do
    local receiver = entry.key
    if not (done and done[receiver]) and jobs.may_call(job, entry, receiver.id) then
      if done then done[receiver] = entry.serial end
      if receiver.value then return entry, entry.handler, receiver.value, job.event_type, job.data end
      return entry, entry.handler, job.event_type, job.data
    end
    entry = entry.next
  end
  local anyone = job.then_to_all and general.items[job.then_to_all]
  if not anyone then return false end
  job.subject, job.then_to_all = anyone, false
  return next_subscription(job)
end

---@param sender any
---@param hash integer
---@param data userdata?
local function send(sender, hash, data)
  local record = sender and records.items[sender]
  local named, anyone = record and record.sent and record.sent.items[hash], general.items[hash]
  if not (named or anyone) then return end
  local newest, event_type, done = lists.serial, host.new_hash(hash), named and anyone and {} or nil
  data = data or host.new_map()
  if running() then
    return jobs.run({
      kind = EVENT, next = next_subscription, subject = named or anyone, top = 0, id = 0, used = 0, own_used = 0,
      newest = newest, event_type = event_type, data = data, done = done, then_to_all = done and hash,
    })
  end
  if done then
    deliver(named.next, newest, event_type, data, done)
    deliver(anyone.next, newest, event_type, data, done)
  else
    deliver_ring(named or anyone, event_type, data)
  end
end

---@param hash integer
---@param dt number
local function send_time_step(hash, dt) send(nil, hash, host.new_time_step(dt)) end

--- Sends an event of the frame. If there is no memory for its data, the frame still goes on.
---@param name string
---@param dt number
function events.send_time_step(name, dt)
  local hash = hash_of(name)
  if not general.items[hash] then return end
  local ok, problem = protected(0, send_time_step, hash, dt)
  if not ok then host.report(problem, "event", name) end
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

--- The receiver that a group's subscriptions go to, if there is one yet.
---@param record Record|false the script object, if it is one's
---@param group Group
---@return Receiver?
local function find_receiver(record, group)
  if not record then return group --[[@as Receiver]] end
  if group.id == record.id and (group.id == 0 or group == owners.by_id[group.id]) then
    return record --[[@as Receiver]]
  end
  return record.guests and record.guests[group]
end

---@param record Record
---@param group Group
---@return Receiver
local function add_guest(record, group)
  local guests, guest = record.guests or setmetatable({}, { __mode = "v" }), { id = group.id, group = group }
  guest.value, guest.record = record.value, record
  record.guests = record.guests or guests
  guest = record.guests[group] or guest
  record.guests[group] = guest
  return guest
end

--- The receivers whose subscriptions the caller may see and end, from its `first` group on.
---@param record Record|false|nil `false` in a global function, and `nil` for an object that has been destroyed
---@param first integer?
---@return Receiver[]
local function own_receivers(record, first)
  local found = {}
  if record == nil then return found end
  local caller = owners.acting()
  local groups = owners.groups_of(caller)
  for at = first or 1, #groups do found[#found + 1] = find_receiver(record, groups[at]) end
  -- A method of the game's that has subscribed a mod's object may be called again by the game.
  if record and caller == owners.game and record.id ~= 0 then found[#found + 1] = record end
  return found
end

---@param receiver Receiver
---@param sender any
---@param hash integer
---@return Entry?
local function find_entry(receiver, sender, hash)
  local root = general
  if sender then
    local record = records.items[sender]
    root = record and record.sent
  end
  local ring = root and root.items[hash]
  return ring and ring.items[receiver] or nil
end

--- Lists a new subscription in `with_sender`.
---@param entry Entry
---@param hash integer
local function index(entry, hash)
  while entry.previous and not (entry.index and entry.index.items[entry]) do
    local of_event = lists.open(with_sender, hash)
    entry.index = of_event and lists.open(of_event, entry.key)
    if entry.index then lists.put(entry.index, entry, true) end
  end
end

---@param receiver Receiver
---@param sender any
---@param name any
---@param hash integer
---@param handler function|false
---@return Entry?
local function add(receiver, sender, name, hash, handler)
  local root = general
  host.make_private(receiver)
  if sender then
    local record = registry.record(sender)
    if not record or record.state == registry.GONE then return end
    if not record.sent then
      local sent = lists.bucket(false, record)
      record.sent = record.sent or sent
    end
    root = record.sent --[[@as Bucket]]
  end
  local entry = registry.add(root, hash, false, receiver, receiver.record or receiver --[[@as Group]], handler)
  if not entry then return end
  if type(name) == "string" then entry.bucket.name = name end
  if sender then index(entry, hash) end
  return entry
end
events.add, events.find_entry = add, find_entry

--- The receiver that a group's subscriptions go to.
---@param record Record|false the script object, if it is one's
---@param group Group
---@return Receiver
function events.receiver(record, group)
  return find_receiver(record, group) or add_guest(record --[[@as Record]], group)
end

---@param record Record|false|nil
---@param environment table? where a handler's name is looked up
---@param own table? the calling function's own globals, which come first
local function subscribe(record, environment, own, ...)
  local sender, name, hash, handler, position = read_arguments("SubscribeToEvent", ...)
  if record == nil then return end
  if environment and type(handler) == "string" then
    handler = named_handler(environment, own or environment, handler, record ~= false)
  elseif type(handler) ~= "function" then
    bad_argument(position, "SubscribeToEvent", "a function or its name", handler)
  end
  local caller = owners.acting()
  local group = owners.group_for(handler, caller)
  local receiver = events.receiver(record, group)
  add(receiver, sender, name, hash, handler)
  if owners.replaces_lent(caller, group) then
    local others = own_receivers(record, 2)
    for at = 1, #others do
      if others[at] ~= receiver then registry.remove(find_entry(others[at], sender, hash)) end
    end
  end
end

--- The caller's subscriptions to an event: those from one sender, or with none given, all of them.
---@param record Record|false|nil
---@param call string
---@return Entry[]
local function own_entries(record, call, ...)
  local sender, _, hash = read_arguments(call, ...)
  local receivers, found = own_receivers(record), {}
  for at = 1, #receivers do
    found[#found + 1] = find_entry(receivers[at], sender, hash)
    local of_event = not sender and with_sender.items[hash]
    local of_receiver = of_event and of_event.items[receivers[at]]
    if of_receiver then
      for entry in next, of_receiver.items do found[#found + 1] = entry end
    end
  end
  return found
end

---@param receiver Receiver
---@param kept table<integer, true>? the hashes of the events to stay subscribed to
local function unsubscribe_all(receiver, kept)
  local chain = (receiver.record or receiver).owned
  local entry = chain and chain.later
  while entry and entry ~= chain do
    local later = entry.later
    -- An object's chain also holds its hooks and its guests' subscriptions, which stay.
    if entry.key == receiver and not (kept and kept[entry.bucket.key]) then registry.remove(entry) end
    entry = later and later.later and later or chain.later
  end
end

--- The functions that exist both as globals and as methods of script objects. Each takes what `own_receivers`
--- does first.
local actions = {}

function actions.UnsubscribeFromEvent(record, ...)
  local entries = own_entries(record, "UnsubscribeFromEvent", ...)
  for at = 1, #entries do registry.remove(entries[at]) end
end

function actions.HasSubscribedToEvent(record, ...)
  local entries = own_entries(record, "HasSubscribedToEvent", ...)
  for at = 1, #entries do
    local entry = entries[at]
    local off = switched_off[entry.key.id]
    if entry.handler and not (off and calls.drop_if_off(off, entry)) then return true end
  end
  return false
end

function actions.UnsubscribeFromEvents(record, sender)
  if (type(sender) ~= "table" and type(sender) ~= "userdata") or hash_of(sender) then
    bad_argument(1, "UnsubscribeFromEvents", "a sender", sender)
  end
  local source = records.items[sender]
  if not (source and source.sent) then return end
  local receivers, found = own_receivers(record), {}
  for _, ring in next, source.sent.items do
    for at = 1, #receivers do found[#found + 1] = ring.items[receivers[at]] end
  end
  for at = 1, #found do registry.remove(found[at]) end
end

function actions.UnsubscribeFromAllEvents(record)
  local receivers = own_receivers(record)
  for at = 1, #receivers do unsubscribe_all(receivers[at]) end
end

function actions.UnsubscribeFromAllEventsExcept(record, names)
  local call, kept = "UnsubscribeFromAllEventsExcept", {}
  if type(names) ~= "table" then bad_argument(1, call, "a list of events' names", names) end
  for _, name in next, names do
    kept[hash_of(name) or bad_argument(1, call, NAME .. " in the list", name)] = true
  end
  local receivers = own_receivers(record)
  for at = 1, #receivers do unsubscribe_all(receivers[at], kept) end
end

function events.send(first, second, third)
  local sender, _, hash, data, position
  if type(first) == "string" and #first <= SHORT_NAME then
    hash, data, position = hash_of_text(first), second, 2
  else
    sender, _, hash, data, position = read_arguments("SendEvent", first, second, third)
  end
  if data ~= nil and not host.is_map(data) then bad_argument(position, "SendEvent", "a VariantMap", data) end
  if running() then return send(sender, hash, data) end
  send(sender, hash, data)
end

local send_event = calls.accelerate(
  "SendEvent", EVENT, events.send, deliver_rest, { general, host.new_map(), host.new_hash(0) }
)

---@param environment table
function events.install(environment)
  local is_mod = owners.of_environment(environment) ~= owners.game
  for name, action in next, actions do
    owners.give(environment, name, function(...) return action(false, ...) end)
  end
  owners.give(environment, "SubscribeToEvent", host.with_callers_globals(function(globals, own, ...)
    if is_mod and not rawequal(globals, environment) then globals, own = environment, nil end
    subscribe(false, globals, own, ...)
  end))
  environment.SendEvent = send_event
end

--- Gives script objects their methods.
---@param methods table<string, function>
---@param record_of fun(object: any, method: string): Record?
function events.add_methods(methods, record_of)
  for name, action in next, actions do
    methods[name] = function(object, ...) return action(record_of(object, name), ...) end
  end
  methods.SubscribeToEvent = host.with_callers_globals(function(globals, own, object, ...)
    subscribe(record_of(object, "SubscribeToEvent"), globals, own, ...)
  end)
  function methods.SendEvent(object, ...)
    record_of(object, "SendEvent")
    if running() then return events.send(object, ...) end
    events.send(object, ...)
  end
end

local function report_vacancy()
  error("the host has not subscribed again, as it had when the snapshot was written", 0)
end

--- Notes that an entry keeps a place for the host. Those of one ring are noted in their order.
---@param entry Entry
local function note_vacancy(entry)
  local vacancies = entry.bucket.vacancies or { first = 1 }
  entry.bucket.vacancies, vacancies[#vacancies + 1] = vacancies, entry
end

---@param receiver Receiver
---@param sender any
---@param name any
---@param hash integer
---@param handler function
local function subscribe_host(receiver, sender, name, hash, handler)
  local entry = add(receiver, sender, name, hash, handler)
  local vacancies = entry and entry.bucket.vacancies
  local place = vacancies and vacancies[vacancies.first]
  if not (entry and vacancies and place) then return end
  vacancies.first = vacancies.first + 1
  lists.move(entry, place)
  registry.discard(place)
end

--- Subscribes for the host, and gives the receiver.
---@return Receiver
function events.subscribe(...)
  local sender, name, hash, handler = read_arguments("SubscribeToEvent", ...)
  local receiver = { id = owners.acting().id, owned = false, is_host = true }
  subscribe_host(receiver, sender, name, hash, handler)
  return receiver
end
events.unsubscribe = unsubscribe_all

host.name(_G, "SendEvent", send_event)

--- For `events_snapshot.lua` and `free_hooks.lua`.
events.internals = {
  EVENT = EVENT, general = general, add = add, add_guest = add_guest, find_receiver = find_receiver,
  next_subscription = next_subscription, note_vacancy = note_vacancy, report_vacancy = report_vacancy,
  subscribe_host = subscribe_host,
}

return events
