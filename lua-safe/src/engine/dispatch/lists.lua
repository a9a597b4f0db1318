-- The ordered, keyed lists that hold hooks and subscriptions.
--
-- A time limit can end these modules' code, and another task can take over from it, at any call or
-- loop, and anywhere in a function of more than CHARGE_SPAN (128) instructions. A finalizer can run
-- wherever it makes a table. So each change is a run of plain stores in a short function, with the one
-- that can fail first, and what was looked up earlier is checked again just before.

local next, pcall, setmetatable = next, pcall, setmetatable

--- A map that gives its memory back as it empties, and the head of a ring of entries.
---@class Shelf
---@field items table<any, any>
---@field count integer
---@field peak integer|false `false` once nothing may be added
---@field parent Shelf|false holds this one under `key`, for as long as it is not empty
---@field key any
---@field next any the ring's first member, or this again
---@field previous any
---@field serial number
---@field weakness table? the metatable of `items`
---@field name string? of the event whose subscriptions it holds

--- One handler. Once removed it keeps `next`, so a dispatch that stands on it can go on.
---@class Entry
---@field next Entry|Shelf
---@field previous Entry|Shelf|false `false` once removed
---@field serial integer
---@field shelf Shelf
---@field key any
---@field handler function|false
---@field later table|false its neighbours among what its owner has
---@field earlier table|false
---@field origin Origin?

local lists = { serial = 0 }
local changes = 0

---@param parent Shelf|false
---@param key any
---@return Shelf
function lists.shelf(parent, key)
  local shelf = {
    items = {}, count = 0, peak = 0, parent = parent, key = key, next = false, previous = false, serial = 1e300,
  }
  shelf.next, shelf.previous = shelf, shelf
  return shelf
end

--- The head of a ring that is linked by `later` and `earlier`.
---@return table
function lists.chain()
  local head = { later = false, earlier = false }
  head.later, head.earlier = head, head
  return head
end

--- Stores a value unless the key has one, and gives the one that it has now. Gives nothing if the
--- shelf is closed.
---@param shelf Shelf
---@param key any
---@param value any
---@return any
local function put(shelf, key, value)
  local found = shelf.items[key]
  if found or not shelf.peak then return found end
  shelf.items[key] = value
  local count = shelf.count + 1
  shelf.count, changes = count, changes + 1
  if count > shelf.peak then shelf.peak = count end
  return value
end
lists.put = put

--- The shelf under `key`, made if it is missing.
---@param parent Shelf
---@param key any
---@return Shelf?
function lists.open(parent, key)
  return parent.items[key] or put(parent, key, lists.shelf(parent, key))
end

---@param shelf Shelf
local function shrink(shelf)
  local seen, items = changes, setmetatable({}, shelf.weakness)
  for key, value in next, shelf.items do items[key] = value end
  if changes == seen then shelf.items = items end
end

--- Follows a removal, and gives the outermost shelf that it has changed.
---@param shelf Shelf
---@return Shelf
local function tidy(shelf)
  local parent, peak = shelf.parent, shelf.peak
  if parent and peak and shelf.count == 0 then
    shelf.peak = false
    parent.items[shelf.key] = nil
    parent.count, changes = parent.count - 1, changes + 1
    return tidy(parent)
  elseif peak and peak > 32 and shelf.count * 8 < peak then
    shelf.peak = shelf.count
    pcall(shrink, shelf)
  end
  return shelf
end

---@param shelf Shelf
---@param key any
function lists.take(shelf, key)
  if not shelf.items[key] then return end
  shelf.items[key] = nil
  shelf.count, changes = shelf.count - 1, changes + 1
  tidy(shelf)
end

--- The entry of `shelf` under `key`. If there is none, it adds one with no handler, at the end of
--- `ring` and of the owner's chain. Gives nothing if the shelf or the chain is closed.
---@param ring Shelf
---@param shelf Shelf
---@param key any
---@param chain table|false
---@return Entry?
function lists.entry(ring, shelf, key, chain)
  local found = shelf.items[key]
  if found then return found end
  local entry = {
    next = ring, previous = false, serial = 0, shelf = shelf, key = key, handler = false,
    later = chain, earlier = false,
  }
  found = shelf.items[key]
  if found or not shelf.peak or (chain and chain.is_closed) then return found end

  shelf.items[key] = entry
  local count, serial, last = shelf.count + 1, lists.serial + 1, ring.previous
  shelf.count, lists.serial, changes = count, serial, changes + 1
  if count > shelf.peak then shelf.peak = count end
  entry.serial, entry.previous, last.next, ring.previous = serial, last, entry, entry
  if chain then
    last = chain.earlier
    entry.earlier, last.later, chain.earlier = last, entry, entry
  end
  return entry
end

--- Gives the outermost shelf that this has changed.
---@param entry Entry
---@return Shelf?
function lists.remove(entry)
  local previous, following, shelf = entry.previous, entry.next, entry.shelf
  if not previous then return nil end
  previous.next, following.previous, entry.previous, entry.handler = following, previous, false, false
  local earlier, later = entry.earlier, entry.later
  if earlier then earlier.later, later.earlier, entry.earlier, entry.later = later, earlier, false, false end
  shelf.items[entry.key] = nil
  shelf.count, changes = shelf.count - 1, changes + 1
  return tidy(shelf)
end

--- Moves an entry to just after another of the same ring.
---@param entry Entry
---@param place Entry
function lists.move(entry, place)
  if not (entry.previous and place.previous) then return end
  entry.previous.next, entry.next.previous = entry.next, entry.previous
  entry.previous, entry.next, entry.serial = place, place.next, place.serial
  entry.next.previous, place.next = entry, entry
end

return lists
