-- The subscriptions in a snapshot.
--
-- The host's own are not in one, as its callbacks are not. Only their places in the order are. A subscription
-- that the loading host has made, or makes later, takes the first free place of its event and sender.

---@type Host, Modules
local host, modules = ...
local lists, owners, registry = modules.lists, modules.owners, modules.registry
local descriptions, events, handler_names = modules.descriptions, modules.events, modules.handler_names

local next, rawget = next, rawget
local get, optional, each, own = descriptions.get, descriptions.optional, descriptions.each, events.internals

local events_snapshot = {}

---@param out Export
---@param receiver Receiver
---@param description table
---@return table
local function describe_receiver(out, receiver, description)
  if receiver.is_host then
    description.is_host = true
    return description
  end
  local record = receiver.class and receiver or receiver.record
  description.object = record and descriptions.of_record(out, record --[[@as Record]])
  description.group = descriptions.of_group(out, receiver.group or record and owners.find(record.id) or receiver)
  return description
end

---@param out Export
---@param entry Entry
---@param description table
local function complete(out, entry, description)
  local ring = entry.bucket
  local sender = ring.parent.key
  description.event, description.name, description.sender = ring.key, ring.name, sender and sender.value or nil
  if entry.key.is_host then description.handler = nil end
  description.named = description.handler and out.named[host.address(description.handler)]
  describe_receiver(out, entry.key, description)
end

---@param out Export
---@param entry Entry?
---@return table?
local function describe(out, entry) return entry and descriptions.of_entry(out, entry, entry.key.id, complete) end

--- Calls `visit` with every subscription.
---@param visit fun(entry: Entry)
local function for_each_entry(visit)
  ---@param root Bucket
  local function visit_rings(root)
    for _, ring in next, root.items do
      local entry = ring.next
      while entry ~= ring do
        visit(entry)
        entry = entry.next
      end
    end
  end
  visit_rings(own.general)
  for _, record in next, registry.records.items do
    if record.sent then visit_rings(record.sent) end
  end
end

---@param out Export
---@param job Job
---@return table
local function describe_job(out, job)
  local served
  if job.done then
    served = {}
    for receiver, order in next, job.done do
      served[#served + 1] = describe_receiver(out, receiver, { order = order })
    end
    descriptions.in_order(served)
  end
  return {
    kind = "event", event_type = job.event_type, data = job.data, served = served, then_to_all = job.then_to_all or nil,
    last_order = job.newest, running = describe(out, job.subject),
    following = describe(out, descriptions.following(job.subject)),
  }
end

---@param out Export
---@param root table
function events_snapshot.export(out, root)
  local list = {}
  out.named = {}
  handler_names.for_each(function(handler, environment, globals, name, is_for_object)
    local named = { environment = environment, own = globals, name = name, for_object = is_for_object }
    out.named[host.address(handler)] = named
  end)
  for_each_entry(function(entry) list[#list + 1] = describe(out, entry) end)
  root.subscriptions, out.jobs[own.EVENT] = descriptions.in_order(list), describe_job
end

--- Removes all subscriptions, and notes the host's.
---@param input Import
function events_snapshot.clear(input)
  local hosts = {}
  for_each_entry(function(entry)
    local ring = entry.bucket
    local sender = ring.parent.key
    if not entry.key.is_host or entry.key.is_vacant then return end
    hosts[#hosts + 1] = {
      order = entry.serial, receiver = entry.key, handler = entry.handler, hash = ring.key, name = ring.name,
      sender = sender and sender.value or nil,
    }
  end)
  input.host_subscriptions = descriptions.in_order(hosts)
  registry.clear(own.general)
  handler_names.forget_all()
end

---@param input Import
---@param description table
---@return Receiver
local function receiver_in(input, description)
  if optional(description, "is_host", "boolean") then
    return { id = 0, owned = false, is_host = true, is_vacant = true }
  end
  local group = descriptions.group(input, get(description, "group", "table"))
  local object = optional(description, "object", "table")
  local record = object and descriptions.record(object) or false
  if record and record.state == registry.GONE then return { id = group.id, record = record, group = group } end
  return own.find_receiver(record, group) or own.add_guest(record, group)
end

---@param input Import
---@param description table
---@return Job, Entry
local function import_job(input, description)
  local job = {
    kind = own.EVENT, next = own.next_subscription, newest = get(description, "last_order", "integer"),
    event_type = rawget(description, "event_type"), data = rawget(description, "data"),
    done = rawget(description, "served") and {}, then_to_all = optional(description, "then_to_all", "integer"),
  }
  for served in each(description, "served", "table") do
    local receiver = receiver_in(input, served)
    host.make_private(receiver)
    job.done[receiver] = get(served, "order", "integer")
  end
  return job, descriptions.running_entry(input.subscriptions, description, function(removed)
    local ring = lists.bucket(own.general, get(removed, "event", "integer"))
    ring.name = optional(removed, "name", "string")
    return ring, receiver_in(input, removed)
  end)
end

--- Has later subscriptions with the same name share the handler of this one.
---@param description table
local function keep_named(description)
  local named = optional(description, "named", "table")
  if not named then return end
  handler_names.keep(
    get(description, "handler", "function"), get(named, "environment", "table"), get(named, "own", "table"),
    get(named, "name", "string"), get(named, "for_object", "boolean")
  )
end
events_snapshot.keep_named = keep_named

--- Comes after the script objects.
---@param input Import
---@param root table
function events_snapshot.import(input, root)
  input.subscriptions, input.jobs.event = {}, import_job
  for description in each(root, "subscriptions", "table") do
    local receiver, sender = receiver_in(input, description), optional(description, "sender", "object")
    local handler = receiver.is_vacant and own.report_vacancy or optional(description, "handler", "function") or false
    local name, hash = optional(description, "name", "string"), get(description, "event", "integer")
    local entry = own.add(receiver, sender, name, hash, handler)
    if not entry then return descriptions.refuse("a subscription belongs to what has ended") end
    if receiver.is_vacant then own.note_vacancy(entry) end
    keep_named(description)
    descriptions.finish_entry(entry, description)
    input.subscriptions[description] = entry
  end
end

--- Comes last, since one that has no place is newer than all others.
---@param input Import
function events_snapshot.subscribe_host_again(input)
  for at = 1, #input.host_subscriptions do
    local it = input.host_subscriptions[at]
    own.subscribe_host(it.receiver, it.sender, it.name, it.hash, it.handler)
  end
end

return events_snapshot
