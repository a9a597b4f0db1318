-- Calls the methods that run in every frame: `Update`, `PostUpdate`, `FixedUpdate` and `FixedPostUpdate`.
-- Each of these phases has an array of the objects that define the method, in the order of their creation, so
-- an object without the method costs nothing.

---@type Host, Modules
local host, modules = ...
local lists, calls, registry = modules.lists, modules.calls, modules.registry

local getmetatable, next, pcall, rawget, rawset, type = getmetatable, next, pcall, rawget, rawset, type
local ceil, min, sub = math.ceil, math.min, string.sub
local protected, budgets_used, records = calls.protected, host.budgets_used, registry.records
local budget_used, switched_off = host.budget_used, calls.switched_off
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
---@field runs Runs
---@field off table<table, true> the objects that have run away in it, if their function is not known
---@field shadowed table<table, any> objects that are left out for the value of their own field, which is `false`
--- or is switched off; `__newindex` misses their next write
---@field watched table<table, function> classes whose objects are left out, since this method is switched off

--- The stretches of a phase's array whose objects have one owner. For each it has its first slot, and then the
--- owner's id.
---@class Runs
---@field top integer
---@field [integer] integer

--- A class that has objects.
---@class ClassRecord
---@field value table
---@field key table under which `classes` has it
---@field metatable table the metatable of its objects
---@field count integer
---@field has_metamethods boolean whether the metatable may have any of the class's
---@field page table? keeps the metatable listed: see `lists.add_weakly`
---@field newest table|false its last object, unless that has ended
---@field id integer? with `file` and `name`, the mod in whose environment its first object's class was found
---@field file string?
---@field name string?
---@field method_names table<function, string|false>? what `creators.lua` has looked up
---@field [string] boolean for each phase, whether it had the method when last asked

--- Reading the budget for each object would be slow, so objects run in batches, with one reading for each. A
--- phase has about `BATCHES` of them, of at most `LARGEST_BATCH` objects.
local LARGEST_BATCH, BATCHES = 256, 16
--- In a batch of several objects, the one that hit the time limit is blamed only if the batch used at least
--- this share of the budget.
local SURE_SHARE = 0.75

--- The head of the ring of all script objects, and their classes.
local all, classes = lists.bucket(false, false), lists.bucket(false, false)
--- No array has an object whose serial is higher than `listed`, and nothing here refers to its record.
local phases = { all = all, classes = classes, serial = 0, count = 0, listed = 0 }

local function nothing() end

--- Takes the place of a removed object in the arrays, so that the loops need no check.
local HOLE = { Update = nothing, PostUpdate = nothing, FixedUpdate = nothing, FixedPostUpdate = nothing }

--- The phase that is running, its object's slot, and that object's record if it has left the array.
---@type Phase|false, integer, Record|false
local current, cursor, removed = false, 0, false
--- The slots of the batch that is running.
local batch_first, batch_last = 0, 0
--- The batch in which a time limit was hit, whose objects are timed one by one the next time. Timing all of
--- them so would make the frame slower than the one that failed.
---@type Phase|false, integer, integer
local suspect, suspect_first, suspect_last = false, 0, 0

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
phases.by_name = by_name
for name, run in next, LOOPS do
  by_name[name] = {
    name = name, run = run, objects = {}, slots = {}, size = 0, holes = 0, seen = all, is_stale = false,
    runs = { top = 0 }, off = setmetatable({}, { __mode = "k" }), shadowed = setmetatable({}, { __mode = "k" }),
    watched = setmetatable({}, { __mode = "k" }),
  }
end

local update, post_update = by_name.Update, by_name.PostUpdate
local fixed_update, fixed_post_update = by_name.FixedUpdate, by_name.FixedPostUpdate

--- The last record that has had its `DelayedStart`.
---@type Record|Bucket
local started = all
--- The later objects that have had theirs: before they were saved, or in the frame that made them.
---@type table<table, true>
local started_earlier = setmetatable({}, { __mode = "k" })
phases.started_earlier = started_earlier

--- The value of a table's field. This runs no script, so if an `__index` function decides, it is `true`.
---@param class table
---@param name string
---@return any
local function peek(class, name)
  for _ = 1, 100 do
    local value = rawget(class, name)
    if value ~= nil then return value end
    local metatable = getmetatable(class)
    if type(metatable) ~= "table" then return metatable ~= nil end
    class = rawget(metatable, "__index")
    if type(class) ~= "table" then return class ~= nil end
  end
  return true
end
peek = host.accelerate("peek", peek)
phases.peek = peek

--- What `peek` gives for an object.
---@param record Record
---@param name string
---@return any
local function method_of(record, name)
  local own = rawget(record.value, name)
  if own ~= nil then return own end
  return peek(record.class.value, name)
end
phases.method_of = method_of

--- Notes the owner of the object that is about to get the next slot.
---@param runs Runs
---@param slot integer
---@param id integer
local function extend(runs, slot, id)
  local top = runs.top
  if runs[top] == id then return end
  runs[top + 1], runs[top + 2] = slot, id
  runs.top = top + 2
end

---@param phase Phase
local function restart(phase)
  local objects, slots, runs = {}, {}, { top = 0 }
  if current == phase then return end
  phase.runs = runs
  phase.objects, phase.slots, phase.size, phase.holes, phase.seen, phase.is_stale = objects, slots, 0, 0, all, false
end

---@param phase Phase
local function compact(phase)
  local former, objects, slots, size, count = phase.objects, {}, {}, 0, phases.count
  local runs = { top = 0 }
  -- Reset first, so that an aborted attempt is not repeated at once.
  phase.holes = 0
  for at = 1, phase.size do
    local object = former[at]
    local record = records.items[object]
    if record then
      size = size + 1
      extend(runs, size, record.id)
      objects[size], slots[object] = object, size
    end
  end
  -- A finalizer may have ended an object meanwhile.
  if phase.holes == 0 and phase.objects == former and phases.count == count then
    phase.objects, phase.slots, phase.size, phase.runs = objects, slots, size, runs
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
    local had, has = class[name], not not peek(class.value, name)
    if had ~= has then phase.is_stale, class[name] = phase.is_stale or had ~= nil, has end
  end
  for object, own in next, phase.shadowed do
    if rawget(object, name) ~= own then phase.is_stale, phase.shadowed[object] = true, nil end
  end
  for class, method in next, phase.watched do
    if peek(class, name) ~= method then phase.is_stale, phase.watched[class] = true, nil end
  end
end

--- Whether an object's method is switched off. If so, the phase will notice when it is replaced.
---@param phase Phase
---@param record Record
---@return boolean
local function watch_if_off(phase, record)
  local method, object = method_of(record, phase.name), record.value
  local off = switched_off[record.id]
  if not (off and off[method]) then return false end
  if rawget(object, phase.name) then phase.shadowed[object] = method else phase.watched[record.class.value] = method end
  return true
end

--- Brings an array up to date, as far as the object `newest`.
---@param phase Phase
---@param newest integer
local function update_array(phase, newest)
  local name = phase.name
  if newest > phases.listed then phases.listed = newest end
  look_for_changes(phase)
  if phase.is_stale then restart(phase) elseif phase.holes * 4 > phase.size then pcall(compact, phase) end

  local record = in_ring(phase.seen).next
  while record.serial <= newest do
    local object = record.value
    local own = rawget(object, name)
    if own == false then phase.shadowed[object] = false end
    if record.state <= LIVE and (own or (own == nil and record.class[name])) and not phase.off[object]
      and not (switched_off[record.id] and watch_if_off(phase, record)) then
      local size = phase.size + 1
      extend(phase.runs, size, record.id)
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

--- Takes out all of a mod's objects whose method is switched off.
---@param phase Phase
---@param id integer
local function drop_switched_off(phase, id)
  for at = 1, phase.size do
    local record = records.items[phase.objects[at]]
    if record and record.id == id and watch_if_off(phase, record) then leave(phase, record.value) end
  end
end

---@type Kind
local PHASE = {
  owner = running_record,
  id = function(phase)
    local record = running_record(phase)
    return record and record.id or 0
  end,
  describe = function(phase) return phase.name, nil, registry.describe(running_record(phase)) end,
  switch_off = function(phase, share)
    local record = running_record(phase)
    if not record or (batch_first < batch_last and share < SURE_SHARE) then
      suspect, suspect_first, suspect_last = phase, batch_first, batch_last
      return false
    end
    local method = method_of(record, phase.name)
    if not (type(method) == "function" and calls.switch_off(record.id, method)
      and pcall(drop_switched_off, phase, record.id)) then
      pcall(rawset, phase.off, record.value, true)
    end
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
---@param id integer
---@param own_used number
local function fail(phase, value, id, own_used)
  local object = phase.objects[cursor]
  if not host.overrun() then
    -- If the object no longer has the method, it was the loop's own call that failed. That is not reported.
    local ok, method = protected(id, index, object, phase.name)
    if (not ok and not host.overrun())
      or (not method and type(value) == "string" and sub(value, 1, 8) == "[engine ") then
      if rawget(object, phase.name) == false then phase.shadowed[object] = false end
      return leave(phase, object)
    end
  end
  calls.report(value, PHASE, phase, own_used)
end

--- Calls `delayed_start` for the objects of an array that were made since the frame began. They are at its end.
---@param phase Phase
---@param delayed_start fun(record: Record)
local function start_newcomers(phase, delayed_start)
  local objects, size, oldest = phase.objects, phase.size, started ~= all and started.serial or 0
  local first = size + 1
  while first > 1 do
    local record = records.items[objects[first - 1]]
    if record and record.serial <= oldest then break end
    first = first - 1
  end
  for at = first, size do
    local record = records.items[objects[at]]
    if record and not started_earlier[record.value] then
      started_earlier[record.value] = true
      delayed_start(record)
    end
  end
end

--- The last slot of the batch that begins at `first`.
---@param phase Phase
---@param first integer
---@param length integer
---@return integer
local function end_of_batch(phase, first, length)
  local last = first + length - 1
  if suspect ~= phase or first > suspect_last or last < suspect_first then return last end
  return first < suspect_first and suspect_first - 1 or first
end

--- Calls one method of the objects up to `newest`.
---@param name string
---@param dt number
---@param newest integer?
---@param delayed_start fun(record: Record)
function phases.run(name, dt, newest, delayed_start)
  local phase = by_name[name]
  current, newest = false, newest or phases.serial
  local is_ready, problem = protected(0, update_array, phase, newest)
  if not is_ready then host.report(problem, name) end
  local objects, runs, size = phase.objects, phase.runs, phase.size
  if size == 0 then return end

  current, cursor, removed, batch_first, batch_last = phase, 0, false, 1, 0
  if started == all or started.serial < newest then
    is_ready, problem = protected(0, start_newcomers, phase, delayed_start)
    if not is_ready then host.report(problem, name) end
  end

  local stack, length = calls.stack(), min(LARGEST_BATCH, ceil(size / BATCHES))
  local top, first, run = stack.top, 1, 0
  local id, run_last = 0, 0
  local known, used, own_used
  stack[top + 1], stack[top + 2] = PHASE, phase
  while first <= size do
    while run_last < first do
      run = run + 2
      id, run_last = runs[run], run < runs.top and min(runs[run + 1] - 1, size) or size
    end
    local last = suspect and end_of_batch(phase, first, length) or first + length - 1
    if last > run_last then last = run_last end
    if own_used == 0 and id == known then used = budget_used() else known, used, own_used = id, budgets_used(id) end
    if own_used then
      cursor, batch_first, batch_last, stack[top + 3] = first, first, last, used
      stack.top = top + 3
      local ok, value = protected(id, phase.run, objects, first, last, dt)
      if suspect == phase and (last == suspect_last or last == size and suspect_last > size) then suspect = false end
      if not ok then
        fail(phase, value, id, own_used)
        last = cursor
      end
    end
    first = last + 1
  end
  stack.top, current, removed = top, false, false
  if phase.holes > 4 * phases.count + 64 then pcall(restart, phase) end
end

--- Lists the new objects for a phase that need not run in this frame. Otherwise that work would pile up, and
--- fall on the budget of a later one.
---@param name string
---@param newest integer
function phases.list_new(name, newest)
  local phase = by_name[name]
  if in_ring(phase.seen).next.serial > newest then return end
  local is_ready, problem = protected(0, update_array, phase, newest)
  if not is_ready then host.report(problem, name) end
end

--- Calls `action` for each object up to `newest` that it has not been called for before.
---@param action fun(record: Record)
---@param newest integer
function phases.each_new(action, newest)
  if newest > phases.listed then phases.listed = newest end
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

--- Notes that an object has had its `DelayedStart`. Older objects come first.
---@param record Record
function phases.note_delayed_start(record)
  if record.serial > phases.listed then phases.listed = record.serial end
  if record.previous == started then started = record else started_earlier[record.value] = true end
end

--- The objects that a phase leaves out, though it would list them anew: their `__index` function has given no
--- method, or one has come by `rawset`. Those that are switched off are not among them.
---@param phase Phase
---@return table[]
function phases.left_out(phase)
  look_for_changes(phase)
  local found, record, last = {}, all, phase.is_stale and all or in_ring(phase.seen)
  while record ~= last do
    record = record.next
    local object, off = record.value, switched_off[record.id]
    if not phase.slots[object] and not phase.off[object] and record.state <= LIVE then
      local method = method_of(record, phase.name)
      if method and not (off and off[method]) then found[#found + 1] = object end
    end
  end
  return found
end

--- Lists the objects of a snapshot, so that the work does not fall on the budget of its first frame.
---@param phase Phase
---@param left_out Record[] oldest first
function phases.list_anew(phase, left_out)
  local newest, last = started ~= all and started.serial or 0, left_out[#left_out]
  current, suspect, phase.is_stale = false, false, true
  update_array(phase, last and last.serial > newest and last.serial or newest)
  for at = 1, #left_out do leave(phase, left_out[at].value) end
end

--- Runs after the host's call was aborted.
function calls.on_abort()
  if current == suspect and batch_first == batch_last then suspect = false end
  current, removed = false, false
end

--- Takes an object that is ending out of the arrays.
---@param object table
function phases.remove(object)
  if update.slots[object] then leave(update, object) end
  if post_update.slots[object] then leave(post_update, object) end
  if fixed_update.slots[object] then leave(fixed_update, object) end
  if fixed_post_update.slots[object] then leave(fixed_post_update, object) end
end

--- Drops the references to a record that has left the ring, and rebuilds arrays that are mostly holes.
---@param record Record
function phases.forget(record)
  if started == record then started = record.previous end
  local most = 4 * phases.count + 64
  if update.holes + post_update.holes + fixed_update.holes + fixed_post_update.holes <= most and update.seen ~= record
    and post_update.seen ~= record and fixed_update.seen ~= record and fixed_post_update.seen ~= record then
    return
  end
  for _, phase in next, by_name do
    if phase.seen == record then phase.seen = record.previous end
    if phase.holes > most then pcall(restart, phase) end
  end
end

--- Has the arrays rebuilt, and switches the methods that ran away on again.
function phases.refresh()
  for id in next, switched_off do switched_off[id] = nil end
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
  elseif key == nil or key ~= key then
    calls.raise(key == nil and "table index is nil" or "table index is NaN")
  end
  rawset(object, key, value)
end

return phases
