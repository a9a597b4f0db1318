-- Records which hooks and subscriptions scripts have removed. A restore ends what the old objects' `Stop` adds,
-- unless that *gives back* one that the same object has removed, or one that no `Stop` had made. For the others
-- see `saves/left_hooks.lua`.
--
-- An entry is known by its mod, its set or sender, its event and its context. Those of them that are objects lead to
-- a set of marks, and the others make the mark.

---@type Host, Modules
local host, modules = ...
local calls, registry, marks, phases = modules.calls, modules.registry, modules.marks, modules.phases

local next, running, select, type = next, host.running, select, type
local records = registry.records

--- A longer name stands in a mark as its hash.
local LONGEST_WORD = 64
local NO_CALLS = { top = 0 }
local IS_PLAIN = { boolean = true, ["nil"] = true, number = true, string = true }

--- The game's first entries are never forgotten.
local FIRST_ENTRIES = 128
--- Nor are so many of the latest that one object has removed.
local OWN_ROOM = 256
--- The others are noted by where their handler is defined, so that busy code does not crowd out the rest. Places
--- beyond these count as one, which has no name.
local MOST_PLACES = 256

--- What anyone has removed. What an object has removed is also in its record.
local removals = {}

--- Starts with these sets, or with empty ones.
---@param first Marks?
---@param later table<string, Marks> by place
---@param left Marks? the entries that a `Stop` had left
function removals.reset(first, later, left)
  removals.left = left or marks.new()
  removals.first, removals.later, removals.places = first or marks.new(FIRST_ENTRIES), later, 0
  for _ in next, later do removals.places = removals.places + 1 end
end
removals.reset(nil, {}, nil)

---@param value any
---@return string
local function word_for(value)
  local kind = type(value)
  if value == nil then return " " end
  if kind == "string" then return " '" .. (#value > LONGEST_WORD and host.hash_of_text(value) or value) .. "'" end
  if kind == "number" then return " " .. value end
  return value == true and " true" or " " .. kind
end

--- The mark of an identity, and the objects in it.
---@return string, any[]
local function mark_of(...)
  local mark, objects = "", {}
  for at = 1, select("#", ...) do
    local value = select(at, ...)
    mark = mark .. word_for(value)
    if not IS_PLAIN[type(value)] then objects[#objects + 1] = value end
  end
  return mark, objects
end
removals.mark_of = mark_of

---@param set Marks
---@param ... any an identity
local function note(set, ...)
  local inner, mark, objects = set, mark_of(...)
  for at = 1, #objects do inner = marks.open(inner, objects[at]) end
  marks.add(inner, mark)
  -- This tells what can have been among the objects that are dropped.
  if inner ~= set then marks.add(set, mark) end
end

--- Whether `note` has been given an identity, or `nil` if that is no longer known.
---@param set Marks?
---@param mark string
---@param objects any[]
---@return boolean?
local function is_noted(set, mark, objects)
  if not set then return false end
  local inner, has_dropped = set --[[@as Marks?]], false
  for at = 1, #objects do
    if inner then inner, has_dropped = marks.find(inner, objects[at]), has_dropped or inner.has_dropped or false end
  end
  local answer = inner ~= nil and marks.has(inner, mark)
  if answer == false and has_dropped and marks.has(set, mark) ~= false then return nil end
  return answer
end

---@param one boolean?
---@param other boolean?
---@return boolean?
local function either(one, other)
  if one == false or other then return other end
  return one
end

--- What identifies an entry: the environment of its mod, its set or sender, its event, and a hook's context.
---@param entry Entry
---@return table?, any, any, any
local function identity(entry)
  local bucket = entry.bucket
  local parent, is_hook = bucket.parent --[[@as Bucket]], bucket.next == bucket
  local id = is_hook and bucket.key.id or entry.key.id
  local environment = id ~= 0 and host.environment_of(id) or nil
  if is_hook then return environment, (parent.parent --[[@as Bucket]]).set, parent.key, entry.key end
  return environment, parent.key and parent.key.value or nil, bucket.key, nil
end
removals.identity = identity

--- The script object whose `Stop` is on a stack, by default the running thread's.
---@param stack Stack?
---@return Record?
local function stopping(stack)
  stack = stack or calls.stacks[running()] or (running() and NO_CALLS or calls.main)
  for at = stack.top - 2, 1, -3 do
    if stack[at].method == "Stop" then return stack[at + 1] end
  end
end

--- Notes an identity for the script objects whose methods, handler or task are running.
---@param crowd integer how many may follow at once
---@param ... any
local function note_for_objects(crowd, ...)
  if phases.count == 0 then return end
  local running_methods, is_in_task, of_task = { host.running_methods() }, host.running_task()
  local found, last = { calls.owner(is_in_task) or false, records.items[of_task] or false }, nil
  for at = 2, #running_methods, 2 do found[#found + 1] = records.items[running_methods[at]] or false end
  for at = 1, #found do
    local record = found[at]
    if record and record.class and record ~= last then
      local set = record.removed or marks.new(OWN_ROOM)
      record.removed, last = record.removed or set, record
      marks.make_room(record.removed, crowd)
      note(record.removed, ...)
    end
  end
end

---@param place string
---@return Marks
local function later_set(place)
  local later = removals.later
  if not later[place] and removals.places >= MOST_PLACES then place = "" end
  if not later[place] then
    local set = marks.new()
    later[place], removals.places = later[place] or set, removals.places + 1
  end
  return later[place]
end

--- Whether an entry's `Stop` would give it back, or `nil` if that is not known.
---@param entry Entry
---@param record Record?
---@return boolean?
local function is_owed(entry, record)
  local mark, objects = mark_of(identity(entry))
  local answer = either(is_noted(record and record.removed, mark, objects), is_noted(removals.first, mark, objects))
  for _, set in next, removals.later do answer = either(answer, is_noted(set, mark, objects)) end
  return answer
end

--- Whether a `Stop` has left the same before, which has then been removed.
---@param entry Entry
---@return boolean?
function removals.was_left(entry)
  return removals.left.clock > 0 and is_noted(removals.left, mark_of(identity(entry)))
end

function registry.note_removal(entry)
  local bucket = entry.bucket
  local is_hook = bucket.next == bucket
  local record = records.items[is_hook and entry.key or not is_hook and entry.key.value]
  if not entry.handler or (record and record.class) then return end
  local is_left = registry.left.items[entry]
  if is_left then note(removals.left, identity(entry)) end
  -- A `Stop` that tidies up after a `Start` owes nothing.
  if registry.loose.items[entry] and stopping() then return end
  local root = is_hook and (bucket.parent --[[@as Bucket]]).parent or bucket.parent --[[@as Bucket]]
  note_for_objects(bucket.count + root.count, identity(entry))
  if is_left and not is_owed(entry) then return end
  if entry.serial <= FIRST_ENTRIES then return note(removals.first, identity(entry)) end
  note(later_set(host.place_of(entry.handler) or ""), identity(entry))
end

function registry.note_request(id, place, event, context)
  local record = records.items[context]
  if (record and record.class) or stopping() then return end
  note_for_objects(0, id ~= 0 and host.environment_of(id) or nil, place, event, context)
end

function registry.note_addition(entry)
  local record = stopping() or stopping(calls.main)
  if record or removals.was_left(entry) then registry.set_left(entry, record and record.class.value or true) end
  return record, record and is_owed(entry, record)
end

return removals
