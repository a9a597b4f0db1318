-- Records which hooks and subscriptions scripts have removed, and not added again. A restore ends what the old
-- objects' `Stop` adds, unless that gives one of these back.
--
-- Entries are known by a *mark*, which is a hash of what they are for. A mark has how many such entries are missing.
-- Its negative has the class whose `Stop` has made one that was not missing: what that adds is never given back.

---@type Host, Modules
local host, modules = ...
local calls, registry, hooks = modules.calls, modules.registry, modules.hooks.internals

local running, type = host.running, type
local records = registry.records

--- What is known of the game's first entries is kept for good. Of the others it is kept for this many later marks.
local FIRST_ENTRIES, RECENT_MARKS = 512, 64

---@class Removals
local removals = { first = {}, recent = {}, older = {}, count = 0 }

---@param value any
---@return string
local function word_for(value)
  local kind = type(value)
  return (kind == "string" or kind == "number") and value .. "" or kind
end

--- Gives nothing for an entry that ends with a script object.
---@param entry Entry
---@return integer?
local function mark_of(entry)
  local event, context = registry.event_of(entry)
  local bucket, kind = entry.bucket, entry.index and "sent " or "event "
  local is_hook = bucket.next == bucket
  local record = records.items[is_hook and context or not is_hook and entry.key.value]
  if record and record.class then return nil end
  if is_hook then kind = (bucket.parent --[[@as Bucket]]).parent == hooks.shared and "hook " or "set " end
  return 1 + host.hash_of_text(kind .. word_for(event) .. " " .. word_for(context))
end

---@param key integer
---@return any
local function get(key) return removals.first[key] or removals.recent[key] or removals.older[key] end

---@param entry Entry
---@param key integer
---@param value any
local function set(entry, key, value)
  local first = removals.first
  if first[key] or entry.serial <= FIRST_ENTRIES then
    first[key] = value
    return
  end
  if not removals.recent[key] then
    if removals.count >= RECENT_MARKS then removals.older, removals.recent, removals.count = removals.recent, {}, 0 end
    removals.count = removals.count + 1
  end
  removals.recent[key] = value
end

--- The class of the object whose `Stop` has led to the running code.
---@return string?
local function stopping_class()
  local stack = running() and calls.stack() or calls.main
  for at = stack.top - 2, 1, -3 do
    if stack[at].method == "Stop" then return stack[at + 1].name end
  end
end

function registry.note_removal(entry)
  local mark = entry.handler and mark_of(entry)
  if mark then set(entry, mark, (get(mark) or 0) + 1) end
end

function registry.note_addition(entry)
  local mark = mark_of(entry)
  if not mark then return false end
  local missing, class = get(mark) or 0, stopping_class()
  if missing > 0 then set(entry, mark, missing - 1) elseif class then set(entry, -mark, class) end
  return missing > 0 and get(-mark) ~= class
end

return removals
