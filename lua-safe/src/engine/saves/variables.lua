-- Tells `table_map.rs` what the engine holds of the scripts, and keeps what `first_seen.rs` has noted.

---@type Host, Modules
local host, modules = ...
local registry, environments, owners = modules.registry, modules.environments, modules.owners
local free_hooks, script_record = modules.free_hooks, modules.waits.script_record

local next, setmetatable = next, setmetatable
local WEAK_VALUES = { __mode = "v" }

local variables = {}

--- The keys by which the metatables of script objects and of sets of hooks are known.
---@return table[]
function variables.marks() return { registry.INSTANCE, modules.hooks.internals.CONTENTS } end

--- What scripts' variables can be found from besides the environments, for all of those or for one. Each comes with
--- the id of its owner.
---@param only table?
---@return [any, integer][]
function variables.roots(only)
  local roots, wanted = {}, only and host.owner_of_environment(only)
  local function add(value, id)
    if value ~= nil and (wanted or id) == id then roots[#roots + 1] = { value, id } end
  end
  for environment, record in next, environments.by_table do
    local id = host.owner_of_environment(environment) or 0
    add(record.exports, id)
    add(owners.of_environment(environment).results, id)
  end
  for _, it in next, free_hooks.standing() do
    local id, _, objects = host.owner_of_environment(free_hooks.environment_of(it.entry)), free_hooks.mark_of(it.entry)
    add(it.handler, id or 0)
    for _, object in next, objects do add(object, id or 0) end
  end
  for _, class in next, modules.phases.classes.items do add(class.value, class.id or 0) end
  local threads, objects = host.task_threads(wanted)
  for at = 1, #threads do
    if not script_record(objects[at]) then add(threads[at], wanted or 0) end
  end
  return roots
end

---@param record Environment
---@param tables table[]
---@param contents string
function variables.set_seen(record, tables, contents)
  record.seen, record.seen_contents, record.is_edited = setmetatable(tables, WEAK_VALUES), contents, nil
end

--- Has the next frame look at the tables of the storages.
function variables.expect_frame()
  registry.before_frame = function()
    host.look_at_storages()
    registry.before_frame = false
  end
end
variables.expect_frame()

--- What a reload has changed, play has not.
function variables.note_reload()
  for _, record in next, environments.by_table do record.is_edited = true end
  variables.expect_frame()
end

return variables
