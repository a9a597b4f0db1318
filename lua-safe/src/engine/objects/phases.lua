-- Calls the methods that run in every frame: `Update`, `PostUpdate`, `FixedUpdate` and `FixedPostUpdate`.
-- Each of these phases has an array of the objects that define the method, in the order of their creation, so
-- an object without the method costs nothing.

---@type Host, Modules
local host, modules = ...
local lists, calls, registry = modules.lists, modules.calls, modules.registry

local getmetatable, next, pcall, rawget, rawset, type = getmetatable, next, pcall, rawget, rawset, type
local ceil, min, sub = math.ceil, math.min, string.sub
local protected, budget_used, records = calls.protected, host.budget_used, registry.records
local LIVE, GONE = registry.LIVE, registry.GONE

---@class Phase
---@field name string
---@field run fun(objects: table[], first: integer, last: integer, dt: number)
---@field objects table[]
---@field slots table<table, integer> where each object is
---@field size integer
---@field holes integer
---@field seen Record|Bucket the last record that was looked at for this array
---@field is_stale boolean whether an object before that one has gained the method
---@field off table<table, true> the objects that have run away in it
---@field shadowed table<table, true> objects that set the method to `false`; `__newindex` misses their next write

--- A class that has objects.
---@class ClassRecord
---@field value table
---@field metatable table the metatable of its objects
---@field count integer
---@field newest table|false its last object, unless that has ended
---@field [string] boolean for each phase, whether it had the method when last asked

--- Reading the budget for each object would be slow, so objects run in batches, with one reading for each. A
--- phase has about `BATCHES` of them, of at most `LARGEST_BATCH` objects.
local LARGEST_BATCH, BATCHES = 256, 16
--- In a batch of several objects, the one that hit the time limit is blamed only if the batch used at least
--- this share of the budget.
local SURE_SHARE = 0.75

--- The head of the ring of all script objects, and their classes.
local all, classes = lists.bucket(false, false), lists.bucket(false, false)
local phases = { all = all, classes = classes, serial = 0, count = 0 }

local function nothing() end

--- Takes the place of a removed object in the arrays, so that the loops need no check.
local HOLE = { Update = nothing, PostUpdate = nothing, FixedUpdate = nothing, FixedPostUpdate = nothing }

--- The phase that is running, its object's slot, and that object's record if it has left the array.
---@type Phase|false, integer, Record|false
local current, cursor, removed = false, 0, false
--- The size of a batch, and the phase whose objects are timed one by one after it was aborted.
local batch, timed_singly = 0, false

local LOOPS = {
  Update = function(objects, first, last, dt)
    for at = first, last do cursor = at; objects[at]:Update(dt) end
  end,
  PostUpdate = function(objects, first, last, dt)
    for at = first, last do cursor = at; objects[at]:PostUpdate(dt) end
  end,
  FixedUpdate = function(objects, first, last, dt)
    for at = first, last do cursor = at; objects[at]:FixedUpdate(dt) end
  end,
  FixedPostUpdate = function(objects, first, last, dt)
    for at = first, last do cursor = at; objects[at]:FixedPostUpdate(dt) end
  end,
}

---@type table<string, Phase>
local by_name = {}
for name, run in next, LOOPS do
  by_name[name] = {
    name = name, run = run, objects = {}, slots = {}, size = 0, holes = 0, seen = all, is_stale = false,
    off = setmetatable({}, { __mode = "k" }), shadowed = setmetatable({}, { __mode = "k" }),
  }
end

--- The last record that has had its `DelayedStart`.
---@type Record|Bucket
local started = all
--- The restored objects that had theirs before they were saved.
---@type table<table, true>
local started_earlier = setmetatable({}, { __mode = "k" })
phases.started_earlier = started_earlier

--- Whether a table may have a field. This runs no script, so if an `__index` function decides, the answer is
--- yes.
---@param class table
---@param name string
---@return boolean
local function may_have(class, name)
  for _ = 1, 100 do
    local value = rawget(class, name)
    if value ~= nil then return value ~= false end
    local metatable = getmetatable(class)
    if type(metatable) ~= "table" then return metatable ~= nil end
    class = rawget(metatable, "__index")
    if type(class) ~= "table" then return class ~= nil end
  end
  return true
end
phases.may_have = may_have

---@param phase Phase
local function restart(phase)
  local objects, slots = {}, {}
  if current == phase then return end
  phase.objects, phase.slots, phase.size, phase.holes, phase.seen, phase.is_stale = objects, slots, 0, 0, all, false
end

---@param phase Phase
local function compact(phase)
  local former, objects, slots, size, count = phase.objects, {}, {}, 0, phases.count
  -- Reset first, so that an aborted attempt is not repeated at once.
  phase.holes = 0
  for at = 1, phase.size do
    local object = former[at]
    if object ~= HOLE then
      size = size + 1
      objects[size], slots[object] = object, size
    end
  end
  -- A finalizer may have ended an object meanwhile.
  if phase.holes == 0 and phase.objects == former and phases.count == count then
    phase.objects, phase.slots, phase.size = objects, slots, size
  end
end

---@param phase Phase
---@param object table
local function leave(phase, object)
  local slot = phase.slots[object]
  if not slot then return end
  if current == phase and slot == cursor then removed = records.items[object] or false end
  phase.objects[slot], phase.slots[object], phase.holes = HOLE, nil, phase.holes + 1
end

--- Returns the record, or if it has been removed from the ring, the nearest earlier one that has not.
---@param record Record|Bucket
---@return Record|Bucket
local function in_ring(record)
  while record.state == GONE do record = record.previous end
  return record
end

--- Notices classes that have gained or lost the method, and objects that have it again.
---@param phase Phase
local function look_for_changes(phase)
  local name = phase.name
  for _, class in next, classes.items do
    local had, has = class[name], may_have(class.value, name)
    if had ~= has then phase.is_stale, class[name] = phase.is_stale or had ~= nil, has end
  end
  for object in next, phase.shadowed do
    if rawget(object, name) ~= false then phase.is_stale, phase.shadowed[object] = true, nil end
  end
end

--- Brings an array up to date, as far as the object `newest`.
---@param phase Phase
---@param newest integer
local function update_array(phase, newest)
  local name = phase.name
  look_for_changes(phase)
  if phase.is_stale then restart(phase) elseif phase.holes * 4 > phase.size then pcall(compact, phase) end

  local record = in_ring(phase.seen).next
  while record.serial <= newest do
    local object = record.value
    local own = rawget(object, name)
    if own == false then phase.shadowed[object] = true end
    if record.state <= LIVE and (own or (own == nil and record.class[name])) and not phase.off[object] then
      local size = phase.size + 1
      phase.objects[size] = object
      phase.slots[object] = size
      phase.size = size
    end
    phase.seen, record = record, record.next
  end
end

---@param phase Phase
---@return Record?
local function running_record(phase)
  local object = phase.objects[cursor]
  return object == HOLE and removed or records.items[object]
end

---@type Kind
local PHASE = {
  owner = running_record,
  describe = function(phase) return phase.name, nil, registry.describe(running_record(phase)) end,
  switch_off = function(phase, share)
    local record = running_record(phase)
    if not record or (batch > 1 and share < SURE_SHARE) then return false end
    phase.off[record.value] = true
    leave(phase, record.value)
    return true
  end,
}

---@param object table
---@param name string
---@return any
local function index(object, name) return object[name] end

---@param phase Phase
---@param value any what was thrown
local function fail(phase, value)
  local object = phase.objects[cursor]
  -- If the object no longer has the method, it was the loop's own call that failed. That is not reported.
  local ok, method = pcall(index, object, phase.name)
  if not ok or (not method and type(value) == "string" and sub(value, 1, 8) == "[engine ") then
    if rawget(object, phase.name) == false then phase.shadowed[object] = true end
    return leave(phase, object)
  end
  calls.report(value, PHASE, phase)
end

--- Calls one method of the objects up to `newest`.
---@param name string
---@param dt number
---@param newest integer?
function phases.run(name, dt, newest)
  local phase = by_name[name]
  current = false
  local is_ready, problem = protected(update_array, phase, newest or phases.serial)
  if not is_ready then host.report(problem, name) end
  local objects, size, first = phase.objects, phase.size, 1
  if size == 0 then return end

  local stack = calls.stack()
  local top = stack.top
  current, removed = phase, false
  batch = timed_singly and 1 or min(LARGEST_BATCH, ceil(size / BATCHES))
  stack[top + 1], stack[top + 2] = PHASE, phase
  while first <= size do
    local last = first + batch - 1
    if last > size then last = size end
    cursor, stack[top + 3] = first, budget_used()
    stack.top = top + 3
    local ok, value = protected(phase.run, objects, first, last, dt)
    if not ok then
      fail(phase, value)
      last = cursor
    end
    first = last + 1
  end
  stack.top, current, removed = top, false, false
  if timed_singly == phase then timed_singly = false end
  if phase.holes > 4 * phases.count + 64 then pcall(restart, phase) end
end

--- Calls `action` for each object up to `newest` that it has not been called for before.
---@param action fun(record: Record)
---@param newest integer
function phases.each_new(action, newest)
  local record = in_ring(started).next
  while record.serial <= newest do
    started = record
    if record.state <= LIVE and not started_earlier[record.value] then action(record) end
    record = in_ring(started).next
  end
end

---@param record Record
---@return boolean
function phases.had_delayed_start(record)
  return started_earlier[record.value] or (started ~= all and record.serial <= started.serial)
end

--- Runs after the host's call was aborted. The objects of the phase that was running are timed one by one,
--- until that phase has once run to its end.
function calls.on_abort()
  current, removed, timed_singly = false, false, current or timed_singly
end

--- Takes an object that is ending out of the arrays.
---@param object table
function phases.remove(object)
  for _, phase in next, by_name do leave(phase, object) end
end

--- Drops the references to a record that has left the ring, and rebuilds arrays that are mostly holes.
---@param record Record
function phases.forget(record)
  if started == record then started = record.previous end
  for _, phase in next, by_name do
    if phase.seen == record then phase.seen = record.previous end
    if phase.holes > 4 * phases.count + 64 then pcall(restart, phase) end
  end
end

--- Has the arrays rebuilt, and switches the objects that ran away on again.
function phases.refresh()
  for _, phase in next, by_name do
    phase.is_stale = true
    for object in next, phase.off do phase.off[object] = nil end
  end
end

--- The `__newindex` of objects, which notices when one gets a method of its own.
---@param object table
---@param key any
---@param value any
function phases.on_new_field(object, key, value)
  local phase = by_name[key]
  if phase and value and not phase.slots[object] then
    local record = records.items[object]
    if record and phase.seen ~= all and record.serial <= phase.seen.serial then phase.is_stale = true end
  elseif key == nil or (type(key) == "number" and key ~= key) then
    calls.raise(key == nil and "table index is nil" or "table index is NaN")
  end
  rawset(object, key, value)
end

return phases
