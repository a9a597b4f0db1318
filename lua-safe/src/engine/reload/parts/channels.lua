-- Hooks and subscriptions as places. A *channel* is a holder that stands for one group's hooks of an event in a set,
-- by context, or for one receiver's subscriptions to an event, by sender. A place's value is the handler, or `false`
-- if that has been switched off.

---@type Core, Modules, Modules
local core, modules, engine = ...
local records, timeline, history = modules.records, modules.timeline, modules.history
local lists, owners, registry, hooks, events = engine.lists, engine.owners, engine.registry, engine.hooks, engine.events

local address, concat, next, sort, type = core.address, core.concat, core.next, core.sort, core.type
local NIL, virtual = records.NIL, records.virtual

local EMPTY = {}

--- A channel names nothing of the engine's, so that a snapshot can hold it.
---@class Channel
---@field on table? the set of hooks or the script object, unless it is a global one
---@field event any for a subscription, the hash
---@field name string? of a subscription's event
---@field environment table? that of the group's mod; nothing for a script object's own subscriptions
---@field caller table? that of whoever has registered them for that mod

local channels = {}

--- Each channel, by `key_of`.
local known = core.weak("v")
--- The entries that a reload has taken the handler from, and that go when it ends.
---@type table<Entry, true>
local idle = {}
--- In a reload, the channels of each event that is a table.
local of_event = {}
local is_setting = false

---@param kind string
---@param channel Channel
---@return string
local function key_of(kind, channel)
  local event = channel.event
  local word = (type(event) == "string" or type(event) == "number") and event or event == true and "true"
  local on, environment, caller = address(channel.on), address(channel.environment), address(channel.caller)
  return concat({ kind, on, environment, caller, type(event), word or address(event) }, " ")
end

---@param kind string
---@param channel Channel
---@return Channel
local function intern(kind, channel)
  local key = key_of(kind, channel)
  channel = known[key] or channel
  known[key], virtual[channel] = channel, kind
  if timeline.replay and type(channel.event) == "table" then records.open(of_event, channel.event)[channel] = true end
  return channel
end
modules.records_snapshot.intern = intern

---@param mod Mod
---@return table?
local function environment_of(mod)
  for plain, borrower in next, mod.id == 0 and mod ~= owners.game and owners.borrowers or EMPTY do
    if borrower == mod then return plain end
  end
  return core.environment_of(mod.id)
end

--- Adds what names a group. Gives whether it has a name: the host's own subscriptions have none.
---@param channel table
---@param group Group?
---@return boolean
local function name_group(channel, group)
  if not group or group --[[@as Mod]].files then
    channel.environment = group and environment_of(group --[[@as Mod]])
    return channel.environment ~= nil
  end
  local function name_lent(mod)
    for caller, lent in next, mod and mod.lent or EMPTY do
      if lent == group then channel.environment, channel.caller = environment_of(mod), environment_of(caller) end
    end
  end
  if group.id ~= 0 then name_lent(owners.by_id[group.id]) end
  for _, borrower in next, group.id == 0 and owners.borrowers or EMPTY do name_lent(borrower) end
  return channel.caller ~= nil
end

---@param channel Channel
---@return Group
local function group_of(channel)
  local mod = owners.of_environment(channel.environment)
  return channel.caller and owners.lend(mod, owners.of_environment(channel.caller)) or mod
end

---@param entry Entry
---@return Channel?, any
local function place_of(entry)
  local bucket = entry.bucket
  if bucket.parent.parent then
    local channel = { on = bucket.parent.parent.set, event = bucket.parent.key }
    return name_group(channel, bucket.key) and intern("hook", channel) or nil, entry.key
  end
  local receiver, sender = entry.key, bucket.parent.key
  local channel, group = { on = receiver.value, event = bucket.key, name = bucket.name }, receiver
  for guest_group, guest in next, receiver.record and receiver.record.guests or EMPTY do
    if guest == receiver then group = guest_group end
  end
  if not (receiver.class or name_group(channel, group)) then return nil end
  return intern("subscription", channel), sender and sender.value or false
end

---@param channel Channel
---@return Receiver?
local function receiver_of(channel)
  local record = channel.on and registry.records.items[channel.on]
  if channel.on and not (record and record.class) then return nil end
  return not channel.environment and record or events.receiver(record or false, group_of(channel))
end

---@param channel Channel
---@param key any
---@return Entry?
local function find_entry(channel, key)
  if virtual[channel] == "subscription" then
    local receiver = receiver_of(channel)
    return receiver and events.find_entry(receiver, key, channel.event)
  end
  return hooks.find_entry(channel.on, channel.event, group_of(channel), key)
end

---@param channel Channel
---@param key any
---@param handler function
local function add_entry(channel, key, handler)
  is_setting = true
  if virtual[channel] == "hook" then
    local root = hooks.root_of(channel.on)
    if root then hooks.add(root, channel.event, group_of(channel), key, handler) end
  elseif receiver_of(channel) then
    events.add(receiver_of(channel), key, channel.name, channel.event, handler)
  end
  is_setting = false
end

local access = { forget = engine.displaced.forget }
records.kinds.hook, records.kinds.subscription = access, access

function access.get(channel, key)
  local entry = find_entry(channel, key)
  if entry and not idle[entry] then return entry.handler end
end

--- An entry keeps its place in the order until the reload ends.
function access.set(channel, key, handler)
  local entry = find_entry(channel, key)
  if type(handler) == "function" then
    if entry then idle[entry] = nil end
    add_entry(channel, key, handler)
  elseif entry then
    entry.handler, idle[entry] = false, handler == nil or nil
  end
end

---@param activity Activity
---@param channel Channel
---@param key any
---@param is_added boolean
local function list_entry(activity, channel, key, is_added)
  local entries = records.open(activity, "entries")
  entries[#entries + 1], entries[#entries + 2], entries[#entries + 3] = channel, key, is_added
end

--- Comes after `Hooks:Remove`. If there was no such hook, an edit of an earlier file may still add one.
---@param set table?
---@param event any
---@param context any
---@param caller Mod
function channels.on_remove(set, event, context, caller)
  local activity, channel = core.current(), { on = set, event = event }
  if not (activity and event ~= nil and context ~= nil and core.rawequal(context, context)
    and name_group(channel, caller)) then
    return
  end
  channel = intern("hook", channel)
  timeline.note_write(activity, channel, context, NIL, nil)
  list_entry(activity, channel, context, false)
end

--- Comes before an entry gets a handler, or is removed. Gives whether that has been seen to.
---@param entry Entry
---@param handler function?
---@param is_new boolean?
---@return boolean
function channels.on_change(entry, handler, is_new)
  local activity = not is_setting and entry.previous and core.current()
  if not activity then return false end
  local channel, key = place_of(entry)
  if not channel then return false end
  local replay = timeline.replay
  activity.is_harmless = virtual[channel] == "subscription" and core.running_call() ~= nil
  if replay then
    idle[entry] = idle[entry] or is_new or nil
    replay.touch(channel, key, true, false)
  end
  timeline.note_write(activity, channel, key, not is_new and not idle[entry] and entry.handler or NIL, handler)
  list_entry(activity, channel, key, handler ~= nil)
  if not replay then return false end
  entry.handler, idle[entry] = handler or false, not handler or nil
  return true
end

local function on_pair(old, new)
  for channel in next, of_event[new] or EMPTY do
    local kept = records.add_all({}, channel)
    kept.event = old
    history.kept[channel] = intern(virtual[channel], kept)
  end
end

-- The order of calling ----------------------------------------------------------------------------------------------

--- Puts the entries that top levels have added to a ring in the order of the text. The game's stay where they are.
---@param ring Bucket
---@param ranks table<Entry, integer>
---@param newest integer the serial of the last entry from before the reload
local function order_ring(ring, ranks, newest)
  local entries, serials, olds, is_sorted = {}, {}, {}, true
  local entry, followers, ranked = ring.next, {}, {}
  while entry ~= ring do
    serials[#serials + 1] = entry.serial
    if ranks[entry] then
      is_sorted = is_sorted and (not ranked[1] or ranks[ranked[#ranked]] < ranks[entry])
      ranked[#ranked + 1] = entry
    end
    if not ranks[entry] or entry.serial <= newest then entries[#entries + 1] = entry end
    entry = entry.next
  end
  if is_sorted then return end
  sort(ranked, function(a, b) return ranks[a] < ranks[b] end)
  for at = 1, #ranked do
    local list = ranked[at].serial <= newest and olds or records.open(followers, #olds)
    list[#list + 1] = ranked[at]
  end
  local placed, last, count = 0, ring, 0
  local function place(next_entry)
    count = count + 1
    next_entry.serial, next_entry.previous, last.next, last = serials[count], last, next_entry, next_entry
  end
  local function place_followers()
    for _, follower in next, followers[placed] or EMPTY do place(follower) end
  end
  for at = 1, #entries do
    if ranks[entries[at]] then
      if placed == 0 then place_followers() end
      placed = placed + 1
      place(olds[placed])
      place_followers()
    else
      place(entries[at])
    end
  end
  if placed == 0 then place_followers() end
  last.next, ring.previous = ring, last
end

local newest = 0

function channels.begin() newest, modules.pairing.on_pair = lists.serial, on_pair end

---@param involved Stretch[] those that have gone, and the new ones
function channels.finish(involved)
  for entry in next, idle do registry.discard(entry) end
  idle, of_event = {}, {}
  local is_added_to, ranks, rings, count = {}, {}, {}, 0
  for _, stretch in next, involved do
    for at = 1, stretch.entries and #stretch.entries or 0, 3 do is_added_to[stretch.entries[at].event] = true end
  end
  for _, stretch in next, history.line do
    local entries = stretch.entries or EMPTY
    for at = 1, #entries, 3 do
      local entry = is_added_to[entries[at].event] and find_entry(entries[at], entries[at + 1])
      if entry and not entries[at + 2] then
        ranks[entry] = nil
      elseif entry and not ranks[entry] then
        count = count + 1
        ranks[entry], rings[virtual[entries[at]] == "hook" and entry.bucket.parent or entry.bucket] = count, true
      end
    end
  end
  for ring in next, rings do order_ring(ring, ranks, newest) end
end

return channels
