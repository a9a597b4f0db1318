-- Sets of texts, called *marks*, that stay small however many are added, and say when they do not know.
--
-- Marks that differ only in their numbers have one *shape*. Of a crowded shape a set keeps the latest marks, and of
-- the others only the range of their numbers. A set can have one more set for each of the latest objects.

---@type Host, Modules
local _, modules = ...
local descriptions = modules.descriptions

local gsub, match, next, setmetatable, tonumber = string.gsub, string.match, next, setmetatable, tonumber
local get, optional, entries = descriptions.get, descriptions.optional, descriptions.entries

--- With more shapes than this, all count as the one that is called `OTHERS`.
local MOST_SHAPES, OTHERS = 512, ""
local LEAST_ROOM, DEEPEST = 32, 8
local NONE, WEAK_KEYS, INNER = {}, { __mode = "k" }, { "earlier", "within" }

---@class Marks
---@field times table<string, integer> for each mark, the `clock` when it was last added
---@field older table<string, integer>? the same, while they are being thinned out
---@field clock integer
---@field due integer the `clock` at which they are next thinned out
---@field room integer so many of the latest are never forgotten
---@field forgotten table<string, [number, number]>? by shape
---@field within table<any, Marks>? weakly by object; likewise `earlier`, which is the one before
---@field earlier table<any, Marks>?
---@field opened integer? how many objects `within` has been given
---@field has_dropped boolean? whether there was one before `earlier`

local marks = {}

---@param room integer?
---@return Marks
function marks.new(room) return { times = {}, clock = 0, due = 2 * LEAST_ROOM, room = room or LEAST_ROOM } end

--- Has a set keep so many more marks or objects that may follow at once.
---@param set Marks
---@param crowd integer
function marks.make_room(set, crowd)
  if LEAST_ROOM + crowd > set.room then set.room = LEAST_ROOM + crowd end
end

--- The set that goes with an object, if there is one.
---@param set Marks
---@param object any
---@return Marks?
function marks.find(set, object) return (set.within or NONE)[object] or (set.earlier or NONE)[object] end

--- The same, made if it is missing.
---@param set Marks
---@param object any
---@return Marks
function marks.open(set, object)
  local inner = marks.find(set, object) or marks.new(set.room)
  if set.within and set.within[object] then return set.within[object] end
  if not set.within or set.opened >= set.room then
    local within = setmetatable({}, WEAK_KEYS)
    set.has_dropped = set.earlier and true
    set.earlier, set.opened = set.within, 0
    set.within = within
  end
  set.within[object], set.opened = set.within[object] or inner, set.opened + 1
  return set.within[object]
end

--- Addresses count as numbers too.
---@param mark string
---@return string
local function shape_of(mark) return (gsub(mark, "%f[%x]%x*%d[%xx]*", "#")) end

---@param mark string
---@return number
local function last_number(mark) return tonumber(match(mark, "%f[%d](%d+)%D*$") or "0") or 0 end

---@param set Marks
---@param shape string
---@param number number
local function forget(set, shape, number)
  local forgotten, range = set.forgotten or {}, { number, number }
  set.forgotten = set.forgotten or forgotten
  range = set.forgotten[shape] or range
  set.forgotten[shape] = range
  if number < range[1] then range[1] = number elseif number > range[2] then range[2] = number end
end

--- If this is aborted, `older` stays for the next time.
---@param set Marks
local function thin_out(set)
  local times, counts, shapes, kept = {}, {}, 0, 0
  if not set.older then set.older, set.times = set.times, times end
  local older = set.older or NONE
  for shape in next, set.forgotten or NONE do counts[shape], shapes = set.room, shapes + 1 end
  for mark in next, older do
    local shape = shape_of(mark)
    counts[shape], shapes = (counts[shape] or 0) + 1, shapes + (counts[shape] and 0 or 1)
  end
  for mark, time in next, older do
    local shape = shapes > MOST_SHAPES and OTHERS or shape_of(mark)
    if time <= set.clock - set.room and (shape == OTHERS or counts[shape] > set.room) then
      forget(set, shape, last_number(mark))
    else
      set.times[mark], kept = set.times[mark] or time, kept + 1
    end
  end
  if set.older == older then set.older = nil end
  set.due = set.clock + kept + set.room
end

---@param set Marks
---@param mark string
function marks.add(set, mark)
  if not set.times[mark] then set.clock = set.clock + 1 end
  set.times[mark] = set.clock
  if set.clock >= set.due then thin_out(set) end
end

--- Whether a mark has been added, or `nil` if that is no longer known.
---@param set Marks
---@param mark string
---@return boolean?
function marks.has(set, mark)
  if set.times[mark] or (set.older and set.older[mark]) then return true end
  if not set.forgotten then return false end
  local number = last_number(mark)
  for _, shape in next, { shape_of(mark), OTHERS } do
    local range = set.forgotten[shape]
    if range and number >= range[1] and number <= range[2] then return nil end
  end
  return false
end

--- For a snapshot.
---@param set Marks
---@return table
function marks.describe(set)
  local description = {
    times = descriptions.copy(set.older or NONE), clock = set.clock, due = set.due, room = set.room,
    forgotten = {}, opened = set.opened, has_dropped = set.has_dropped,
  }
  for mark, time in next, set.times do description.times[mark] = time end
  for shape, range in next, set.forgotten or NONE do description.forgotten[shape] = descriptions.copy(range) end
  for _, field in next, INNER do
    description[field] = set[field] and setmetatable({}, WEAK_KEYS)
    for object, inner in next, set[field] or NONE do description[field][object] = marks.describe(inner) end
  end
  return description
end

--- Makes a set from a description.
---@param description table
---@param seen table<table, true>
---@param depth integer?
---@return Marks
function marks.read(description, seen, depth)
  if seen[description] or depth == DEEPEST then descriptions.refuse("what has been removed is out of place") end
  local set = marks.new(get(description, "room", "integer"))
  seen[description], set.clock, set.due = true, get(description, "clock", "integer"), get(description, "due", "integer")
  for mark, time in entries(description, "times", "string", "integer") do set.times[mark] = time end
  for shape, range in entries(description, "forgotten", "string", "table") do
    forget(set, shape, get(range, 1, "number"))
    forget(set, shape, get(range, 2, "number"))
  end
  for _, field in next, INNER do
    if optional(description, field, "table") then
      set[field], set.opened = setmetatable({}, WEAK_KEYS), get(description, "opened", "integer")
      set.has_dropped = optional(description, "has_dropped", "boolean")
      for object, inner in entries(description, field, "key", "table") do
        set[field][object] = marks.read(inner, seen, (depth or 0) + 1)
      end
    end
  end
  return set
end

return marks
