-- The data structures that hold hooks and subscriptions.
--
-- A *bucket* maps keys to values. Buckets nest: a root holds one for each event, and for hooks that holds one
-- for each group. An *entry* is one handler. Each entry is in up to two circular, doubly linked lists: the
-- *ring* of its event (`next`, `previous`), which is the order of calling, and the *chain* of its owner
-- (`later`, `earlier`), which is what to remove when the owner ends.
--
-- The code of all the engine's modules can be interrupted. A time limit can abort it at any call or loop, and
-- anywhere in a function of more than CHARGE_SPAN (128) instructions. A finalizer can run wherever it creates a
-- table. So every change to a list is a sequence of plain stores in a short function, the store that can fail
-- comes first, and anything that was looked up earlier is checked again just before the stores.
--
-- A snapshot holds none of the engine's tables, so the order of `pairs` in scripts must not depend on them. One
-- that becomes a key later than when it is made, or that is made again once it has been collected, is first given
-- to `host.make_private`.

---@type Host
local host = ...

local next, pcall, setmetatable = next, pcall, setmetatable

--- A map that shrinks as it empties. It is also the head of a ring of entries.
---@class Bucket
---@field items table<any, any>
---@field count integer
---@field peak integer|false the highest count since it last shrank, or `false` once it is closed
---@field parent Bucket|false holds this one under `key`, for as long as it is not empty
---@field key any
---@field next any the ring's first member, or this again
---@field previous any
---@field serial number
---@field weakness table? the metatable of `items`
---@field name string? of the event whose subscriptions it holds
---@field vacancies { first: integer, [integer]: Entry }? those that keep places for the host's
---@field is_listed boolean? whether saves list the hooks of its set, also if that has no name
---@field set table? the set whose hooks it holds, unless they are the shared ones

--- One handler. A removed entry keeps its `next`, so that a loop which is at this entry can continue.
---@class Entry
---@field next Entry|Bucket
---@field previous Entry|Bucket|false `false` once removed
---@field serial integer
---@field bucket Bucket
---@field key any
---@field handler function|false
---@field later table|false with `earlier`, its neighbours in its owner's chain
---@field earlier table|false
---@field since integer? `calls.switch_offs` when it was given a function that had run away
---@field author integer|false|nil for a free one, the serial of the object that has set it: see `authors.lua`
---@field is_left boolean? whether a `Stop` has
---@field held integer? stands for what its handler held when it was set
---@field index Bucket? also lists it, if it is a subscription that names a sender

local lists = { serial = 0 }
local changes = 0
--- A bucket that has never held more than this does not shrink.
local SMALL = 32

---@param parent Bucket|false
---@param key any
---@return Bucket
function lists.bucket(parent, key)
  local bucket = {
    items = {}, count = 0, peak = 0, parent = parent, key = key, next = false, previous = false, serial = 1e300,
  }
  bucket.next, bucket.previous = bucket, bucket
  return bucket
end

--- Makes an empty chain.
---@return table
function lists.chain()
  local head = { later = false, earlier = false }
  head.later, head.earlier = head, head
  return head
end

--- Stores a value unless the key already has one, and returns the key's value. A closed bucket stores
--- nothing, and then this may return `nil`.
---@param bucket Bucket
---@param key any
---@param value any
---@return any
local function put(bucket, key, value)
  local items, peak = bucket.items, bucket.peak
  local found = items[key]
  if found or not peak then return found end
  items[key] = value
  local count = bucket.count + 1
  bucket.count = count
  changes = changes + 1
  if count > peak then bucket.peak = count end
  return value
end
lists.put = put

--- The bucket under `key`, made if it is missing.
---@param parent Bucket
---@param key any
---@return Bucket?
function lists.open(parent, key)
  return parent.items[key] or put(parent, key, lists.bucket(parent, key))
end

---@param bucket Bucket
local function shrink(bucket)
  local seen, items = changes, setmetatable({}, bucket.weakness)
  for key, value in next, bucket.items do items[key] = value end
  if changes == seen then bucket.items = items end
end

--- After a removal, detaches the buckets that are now empty, or shrinks one that is mostly empty. Returns the
--- outermost bucket that changed.
---@param bucket Bucket
---@return Bucket
local function prune(bucket)
  local parent, peak = bucket.parent, bucket.peak
  if parent and peak and bucket.count == 0 then
    bucket.peak = false
    parent.items[bucket.key] = nil
    parent.count, changes = parent.count - 1, changes + 1
    return prune(parent)
  elseif peak and peak > SMALL and bucket.count * 8 < peak then
    bucket.peak = bucket.count
    pcall(shrink, bucket)
  end
  return bucket
end

---@param bucket Bucket
---@param key any
function lists.take(bucket, key)
  local items = bucket.items
  if not items[key] then return end
  items[key] = nil
  bucket.count = bucket.count - 1
  changes = changes + 1
  if bucket.parent or (bucket.peak or 0) > SMALL then prune(bucket) end
end

--- Returns the entry of `bucket` under `key`. If there is none, adds one with no handler at the end of `ring`
--- and of the owner's chain. Returns `nil` if the bucket or the chain is closed.
---@param ring Bucket
---@param bucket Bucket
---@param key any
---@param chain table|false
---@return Entry?
function lists.entry(ring, bucket, key, chain)
  local found = bucket.items[key]
  if found then return found end
  local entry = {
    next = ring, previous = false, serial = 0, bucket = bucket, key = key, handler = false,
    later = chain, earlier = false,
  }
  found = bucket.items[key]
  if found or not bucket.peak or (chain and chain.is_closed) then return found end

  bucket.items[key] = entry
  local count, serial, last = bucket.count + 1, lists.serial + 1, ring.previous
  bucket.count, lists.serial, changes = count, serial, changes + 1
  if count > bucket.peak then bucket.peak = count end
  entry.serial, entry.previous, last.next, ring.previous = serial, last, entry, entry
  if chain then
    last = chain.earlier
    entry.earlier, last.later, chain.earlier = last, entry, entry
  end
  return entry
end

--- Removes an entry, and returns the outermost bucket that changed.
---@param entry Entry
---@return Bucket?
function lists.remove(entry)
  local previous, following, bucket = entry.previous, entry.next, entry.bucket
  if not previous then return nil end
  previous.next, following.previous, entry.previous, entry.handler = following, previous, false, false
  local earlier, later = entry.earlier, entry.later
  if earlier then earlier.later, later.earlier, entry.earlier, entry.later = later, earlier, false, false end
  bucket.items[entry.key] = nil
  bucket.count, changes = bucket.count - 1, changes + 1
  return prune(bucket)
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

--- Lists values without keeping them alive. One weak table would never shrink, so it has small *pages*, each of
--- which goes with the last of its values.
---@class WeakList
---@field pages table<table, true>
---@field last table|false
---@field count integer how many values the last page has been given

local PAGE_SIZE, WEAK_VALUES = 64, { __mode = "v" }

---@return WeakList
function lists.weak_list() return { pages = setmetatable({}, { __mode = "k" }), last = false, count = PAGE_SIZE } end

--- Gives the page, which the value has to keep alive.
---@param list WeakList
---@param value table
---@return table
function lists.add_weakly(list, value)
  if list.count >= PAGE_SIZE then
    local new = setmetatable({}, WEAK_VALUES)
    host.make_private(new)
    list.pages[new] = true
    list.last, list.count = new, 0
  end
  local page, count = list.last --[[@as table]], list.count + 1
  page[count] = value
  list.count = count
  return page
end

---@param list WeakList
---@return table[]
function lists.weak_values(list)
  local values = {}
  for page in next, list.pages do
    for _, value in next, page do values[#values + 1] = value end
  end
  return values
end

return lists
