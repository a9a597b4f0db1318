-- Records which hooks and subscriptions scripts have removed, and not added again. A restore ends what the old
-- objects' `Stop` adds, unless that gives one of these back. What the `Stop` of a class has made itself, such as a
-- hook for a wreck, it never gives back.
--
-- An entry is known by its *mark*, a text that says what it is for. Marks that differ only in their numbers have one
-- *shape*. A game can use ever new numbers, so the record keeps the latest marks of each shape, and of the others the
-- range of their numbers. For a mark in that range it says that it does not know.

---@type Host, Modules
local host, modules = ...
local calls, registry, hooks = modules.calls, modules.registry, modules.hooks.internals

local gsub, match, next, running, tonumber, type = string.gsub, string.match, next, host.running, tonumber, type
local records = registry.records

--- Further shapes share the one that is called `OTHERS`.
local RECENT_MARKS, MOST_SHAPES, OTHERS = 64, 512, ""

--- The removed entries of one shape and one maker.
---@class Missing
---@field recent table<string, integer> how many have each mark; likewise `older`
---@field older table<string, integer>
---@field size integer of `recent`
---@field lowest number with `highest`, the range of the marks' numbers
---@field highest number
---@field has_forgotten boolean

---@class Removals
---@field shapes table<string, table<string|true, Missing>> then by the class whose `Stop` made them, or by `true`
local removals = { shapes = {}, count = 0 }

---@param value any
---@return string
local function word_for(value)
  local kind = type(value)
  if kind == "string" then return "'" .. value .. "'" end
  return kind == "number" and value .. "" or kind
end

--- Gives nothing for an entry that ends with a script object.
---@param entry Entry
---@return string?
local function mark_of(entry)
  local event, context = registry.event_of(entry)
  local bucket = entry.bucket
  local is_hook = bucket.next == bucket
  local record = records.items[is_hook and context or not is_hook and entry.key.value]
  if record and record.class then return nil end
  if not is_hook then return (entry.index and "sent " or "event ") .. word_for(event) end
  local kind = (bucket.parent --[[@as Bucket]]).parent == hooks.shared and "hook " or "set "
  return kind .. word_for(event) .. " " .. word_for(context)
end

--- Addresses count as numbers too.
---@param mark string
---@return string
local function shape_of(mark)
  local shape = gsub(mark, "%f[%x]%x*%d[%xx]*", "#")
  return (removals.shapes[shape] or removals.count < MOST_SHAPES) and shape or OTHERS
end

---@param mark string
---@return number
local function last_number(mark) return tonumber(match(mark, "%f[%d](%d+)%D*$") or "0") or 0 end

--- The script object whose `Stop` has led to the running code.
---@return Record?
local function stopping()
  local stack = running() and calls.stack() or calls.main
  for at = stack.top - 2, 1, -3 do
    if stack[at].method == "Stop" then return stack[at + 1] end
  end
end

function registry.note_removal(entry)
  local mark = entry.handler and mark_of(entry)
  if not mark then return end
  local shape, maker, number = shape_of(mark), entry.maker or true, last_number(mark)
  local makers = removals.shapes[shape] or {}
  local missing = makers[maker]
    or { recent = {}, older = {}, size = 0, lowest = number, highest = number, has_forgotten = false }
  if not removals.shapes[shape] then removals.shapes[shape], removals.count = makers, removals.count + 1 end
  makers[maker] = missing
  if number < missing.lowest then missing.lowest = number end
  if number > missing.highest then missing.highest = number end
  if not missing.recent[mark] and missing.size >= RECENT_MARKS then
    missing.has_forgotten = missing.has_forgotten or next(missing.older) ~= nil
    missing.older, missing.recent, missing.size = missing.recent, {}, 0
  end
  local count = missing.recent[mark]
  missing.recent[mark] = (count or 0) + 1
  if not count then missing.size = missing.size + 1 end
end

--- Takes one entry with a mark off the record, and gives whether there was one.
---@param missing Missing
---@param mark string
---@return boolean
local function take(missing, mark)
  local marks = missing.recent[mark] and missing.recent or missing.older
  local count = marks[mark]
  if not count then return false end
  marks[mark] = count > 1 and count - 1 or nil
  if count == 1 and marks == missing.recent then missing.size = missing.size - 1 end
  return true
end

---@param missing Missing
---@param mark string
---@return boolean
local function may_have_forgotten(missing, mark)
  if not missing.has_forgotten then return false end
  local number = last_number(mark)
  return number >= missing.lowest and number <= missing.highest
end

function registry.note_addition(entry)
  local record = stopping()
  local mark = (record or removals.count > 0) and mark_of(entry)
  if not mark then return false end
  local class, makers = record and record.name, removals.shapes[shape_of(mark)] or {}
  -- Which of several makers is taken must not depend on the order of `next`.
  local found, is_unknown = nil, false
  for maker, missing in next, makers do
    if maker ~= class then
      local is_first = maker == true or found == nil or (found ~= true and maker < found)
      if is_first and (missing.recent[mark] or missing.older[mark]) then found = maker end
      is_unknown = is_unknown or may_have_forgotten(missing, mark)
    end
  end
  if found then
    if class and found ~= true then entry.maker = found end
    return take(makers[found], mark)
  end
  local is_own = class and makers[class] and take(makers[class], mark)
  if is_unknown and not is_own then return true, record end
  if class then entry.maker = class end
  return false
end

return removals
