-- The script objects in a snapshot. An object stays the table that it is, and its metatable is described.

---@type Host, Modules
local host, modules = ...
local calls, owners, registry = modules.calls, modules.owners, modules.registry
local descriptions, hooks_snapshot = modules.descriptions, modules.hooks_snapshot
local objects, phases = modules.objects, modules.phases

local next, rawequal, rawget, setmetatable = next, rawequal, rawget, setmetatable
local get, optional, each, refuse = descriptions.get, descriptions.optional, descriptions.each, descriptions.refuse
local records, all, classes, own = registry.records, phases.all, phases.classes, objects.internals
local UNSTARTED, LIVE, ENDING, STOPPED = registry.UNSTARTED, registry.LIVE, registry.ENDING, registry.STOPPED

local NONE, WEAK_KEYS = {}, { __mode = "k" }

local objects_snapshot = {}

-- Writing ----------------------------------------------------------------------------------------------------------

---@param out Export
local function describe_metatables(out)
  local metatables = out.metatables
  for _, metatable in next, modules.lists.weak_values(own.metatables) do
    local class, metamethods = metatable[registry.INSTANCE], {}
    local mod = owners.by_id[class.id]
    for _, name in next, own.METAMETHODS do metamethods[name] = metatable[name] end
    metatables[#metatables + 1] = metatable
    metatables[#metatables + 1] = {
      kind = "object", class = class.value, metamethods = metamethods, environment = mod and mod.environment,
      file = class.file, name = mod and class.name, is_idle = own.idle[1] == class or nil,
    }
  end
end

---@param out Export
---@param record Record
---@return table
local function describe(out, record)
  local description, object = descriptions.of_record(out, record), record.value
  description.file, description.node = record.file or nil, record.node and record.node.value or nil
  description.environment, description.hooks = record.mod.environment, record.hooks
  description.is_unstarted, description.is_warned = record.state == UNSTARTED or nil, calls.warned[record]
  description.had_delayed_start = phases.had_delayed_start(record) or nil
  description.owns_nothing = not record.owned or nil
  description.is_model = rawequal(record.class.newest, object) or nil
  description.plain, description.creator, description.method = record.plain, record.creator, record.method
  description.call, description.call_on_node = record.number, record.number_on_node
  for class, counts in next, record.counts or NONE do
    description.counts = description.counts or {}
    description.counts[class] = descriptions.copy(counts, WEAK_KEYS)
  end
  for name, phase in next, phases.by_name do
    if phase.off[object] then
      description.off_in = description.off_in or {}
      description.off_in[name] = true
    end
  end
  return description
end

---@param out Export
---@param job Job
---@return table
local function describe_start(out, job) return { kind = "start", object = descriptions.of_record(out, job.record) } end

---@param out Export
---@param job Job
---@return table
local function describe_stop(out, job)
  local root = job.root and job.root.state ~= registry.GONE and job.root.value or nil
  return { kind = "stop", object = descriptions.of_record(out, job.subject), root = root }
end

---@param out Export
---@param root table
function objects_snapshot.export(out, root)
  local list, nodes, ending, declared = {}, {}, {}, setmetatable({}, WEAK_KEYS)
  describe_metatables(out)
  local record = all.next
  while record ~= all do list[#list + 1], record = describe(out, record), record.next end
  for object, node in next, records.items do
    if not node.class then nodes[#nodes + 1] = { object = object, hooks = node.hooks or nil } end
  end
  record = own.first_ending()
  while record do
    if record.state ~= registry.GONE then
      ending[#ending + 1] = { object = record.value, is_stop_due = record.state == ENDING }
    end
    record = record.next_ending
  end
  for class, id in next, own.class_owners do declared[class] = descriptions.of_owner(id) end
  root.left_out = {}
  for name, phase in next, phases.by_name do root.left_out[name] = phases.left_out(phase) end
  root.objects, root.nodes, root.ending, root.classes_of_mods = list, nodes, ending, declared
  root.last_object, out.jobs[own.kinds.Start], out.jobs[own.kinds.Stop] = phases.serial, describe_start, describe_stop
end

-- Reading ----------------------------------------------------------------------------------------------------------

--- Has every object end without its `Stop`, since the game that it belongs to is being replaced.
function objects_snapshot.abandon()
  local record = all.next
  while record ~= all do
    objects.mark_ending(record)
    record.state, record = STOPPED, record.next
  end
end

function objects_snapshot.clear()
  objects_snapshot.abandon()
  for _, record in next, records.items do objects.mark_ending(record) end
  objects.sweep()
  own.idle[1] = false
  for class in next, own.class_owners do own.class_owners[class] = nil end
end

---@param description table
---@return ClassRecord
local function import_class(description)
  local metamethods = get(description, "metamethods", "table")
  local environment = optional(description, "environment", "table")
  local class = own.new_class_record(
    get(description, "class", "table"), environment and owners.find_environment(environment),
    optional(description, "file", "string"), optional(description, "name", "string")
  )
  for _, name in next, own.METAMETHODS do class.metatable[name] = rawget(metamethods, name) end
  class.has_metamethods = modules.accelerated.has_any(class.metatable, own.METAMETHODS)
  if optional(description, "is_idle", "boolean") then own.idle[1] = class end
  return class
end

---@param record Record
---@param description table
local function import_creator(record, description)
  record.plain, record.creator = optional(description, "plain", "table"), optional(description, "creator", "integer")
  if record.creator then
    record.method, record.number = get(description, "method", "string"), optional(description, "call", "integer")
    record.number_on_node = optional(description, "call_on_node", "integer")
  end
  for class, saved in descriptions.entries(description, "counts", "table", "table") do
    local counts = setmetatable({}, WEAK_KEYS)
    for node, count in next, saved do counts[node] = descriptions.check(count, "integer", "counts") end
    record.counts = record.counts or {}
    record.counts[class] = counts
  end
end

--- Gives the described tables their metatables, and gives the class of each by its address.
---@param input Import
---@return table<number, ClassRecord>
local function import_metatables(input)
  local made, class_of = {}, {}
  for at = 1, #input.described, 2 do
    local object, description = input.described[at], input.described[at + 1]
    if rawget(description, "kind") == "object" then
      local class = made[description]
      if not class then
        class = import_class(description)
        made[description] = class
      end
      class_of[host.address(object)] = class
      setmetatable(object, class.metatable)
    end
  end
  return class_of
end

---@param description table
---@param class ClassRecord
local function import_object(description, class)
  local object, number = get(description, "object", "table"), get(description, "number", "integer")
  local node, owner = optional(description, "node", "object"), descriptions.owner_in(description, "owner")
  local parent = node ~= nil and (records.items[node] or refuse("an object's node is unknown"))
  if records.items[object] or number <= phases.serial or not owner then refuse("an object is out of place") end
  -- After a reload, the objects of one class can have two records of it.
  if (classes.items[class.key] or class) ~= class then class.key = class end
  local model = class.newest
  phases.serial = number - 1
  local record = own.enter(
    object, class, owners.of_environment(get(description, "environment", "table")), owners.find(owner), parent,
    hooks_snapshot.set_in(description, "hooks") or refuse("an object has no hooks"),
    optional(description, "file", "string"), get(description, "name", "string")
  )
  import_creator(record, description)
  if not optional(description, "owns_nothing", "boolean") then registry.chain_of(record) end
  if not optional(description, "is_model", "boolean") then class.newest = model end
  if not optional(description, "is_unstarted", "boolean") then record.state = LIVE end
  if optional(description, "had_delayed_start", "boolean") then phases.note_delayed_start(record) end
  if optional(description, "is_warned", "boolean") then calls.warned[record] = true end
  for name in descriptions.entries(description, "off_in", "string", "boolean") do
    (phases.by_name[name] or refuse("a phase is unknown")).off[object] = true
  end
end

---@param _ Import
---@param description table
---@return Job, Record
local function import_start(_, description)
  local record = descriptions.record(get(description, "object", "table"))
  return { kind = own.kinds.Start, next = own.next_start, record = record }, record
end

--- It goes on from the root, which leads to the same place.
---@param _ Import
---@param description table
---@return Job, Record
local function import_stop(_, description)
  local root = records.items[optional(description, "root", "object")]
  local job = { kind = own.kinds.Stop, next = own.next_stop, root = root, place = root }
  return job, descriptions.record(get(description, "object", "table"))
end

--- Comes after the sets of hooks have been made.
---@param input Import
---@param root table
function objects_snapshot.import(input, root)
  input.jobs.start, input.jobs.stop, phases.serial = import_start, import_stop, 0
  for description in each(root, "nodes", "table") do
    local record = registry.add_record(get(description, "object", "object"))
    record.hooks = hooks_snapshot.set_in(description, "hooks") or false
  end
  local class_of = import_metatables(input)
  for description in each(root, "objects", "table") do
    local class = class_of[host.address(get(description, "object", "table"))]
    import_object(description, class or refuse("a script object has no class"))
  end
  if get(root, "last_object", "integer") < phases.serial then refuse("an object is out of place") end
  phases.serial = get(root, "last_object", "integer")

  for description in each(root, "ending", "table") do
    local record = records.items[get(description, "object", "object")] or refuse("an object that is ending is unknown")
    objects.mark_ending(record)
    record.state = record.class and get(description, "is_stop_due", "boolean") and ENDING or STOPPED
  end
  local declared, closed = get(root, "classes_of_mods", "table"), nil
  for class in next, declared do
    local id = descriptions.owner_in(declared, class)
    if not id then closed = closed or host.new_closed_owner() end
    own.class_owners[class] = id or closed
  end
  for name, phase in next, phases.by_name do
    local left_out = {}
    for object in each(optional(root, "left_out", "table") or NONE, name, "table") do
      local record = records.items[object]
      left_out[#left_out + 1] = record and record.class and record or refuse("an object that is left out is unknown")
    end
    phases.list_anew(phase, left_out)
  end
end

return objects_snapshot
