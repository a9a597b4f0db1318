-- Describes all of the engine's Lua modules for a snapshot, and rebuilds them from one.

---@type Host, Modules
local _, modules = ...
local lists, calls, owners, descriptions = modules.lists, modules.calls, modules.owners, modules.descriptions
local hooks, events, objects = modules.hooks_snapshot, modules.events_snapshot, modules.objects_snapshot
local frame, registry, saves = modules.frame, modules.registry, modules.saves_snapshot

local ipairs, next, setmetatable = ipairs, next, setmetatable
local get, optional, each, entries = descriptions.get, descriptions.optional, descriptions.each, descriptions.entries

local snapshots = {}

--- Describes what the engine has given to one environment, and knows of its files.
---@param mod Mod
---@return table
local function describe_environment(mod)
  local files, results = {}, {}
  for file, has_run in next, mod.files do files[file], results[file] = has_run, mod.results[file] end
  return { environment = mod.environment, hooks = mod.hooks, methods = mod.methods, files = files, results = results }
end

---@param description table
local function import_environment(description)
  local mod = owners.of_environment(get(description, "environment", "table"))
  mod.hooks, mod.methods = hooks.set_in(description, "hooks"), optional(description, "methods", "table") or mod.methods
  mod.files, mod.results = {}, {}
  for file, has_run in entries(description, "files", "string", "boolean") do mod.files[file] = has_run end
  for file, result in entries(description, "results", "string", "key") do mod.results[file] = result end
end

--- Gives the description, and a list of each private metatable and then its description.
---@return table, table[]
function snapshots.export()
  local out, root = descriptions.begin_export(), { environments = {}, postponed = {} }
  for _, mod in next, owners.by_id do
    if mod.environment then root.environments[#root.environments + 1] = describe_environment(mod) end
  end
  root.plain_environments = setmetatable({}, { __mode = "k" })
  for plain, mod in next, owners.borrowers do
    if mod.environment then root.plain_environments[plain] = describe_environment(mod) end
  end
  for _, record in ipairs(frame.postponed()) do
    if record.state <= registry.LIVE then root.postponed[#root.postponed + 1] = record.value end
  end
  objects.export(out, root)
  hooks.export(out, root)
  events.export(out, root)
  root.saves = saves.export(out)
  descriptions.export(out, root)
  return root, out.metatables
end

--- Lets the game that is being played end without running any of its code.
function snapshots.abandon()
  objects.abandon()
  saves.abandon()
end

--- Replaces all that scripts have registered and created. It runs no script.
---@param root table
---@param described any[] each table that had a private metatable, and then the description of that
function snapshots.import(root, described)
  local input = { groups = {}, jobs = {}, described = described }
  for at = 2, #described, 2 do
    local kind = get(descriptions.check(described[at], "table", "a metatable"), "kind", "string")
    if kind ~= "hooks" and kind ~= "object" then descriptions.refuse("a metatable is of an unknown kind") end
  end
  calls.reset()
  events.clear(input)
  hooks.clear()
  objects.clear()
  for _, mod in next, owners.by_id do mod.files, mod.results = {}, {} end

  descriptions.import_switched_off(root)
  hooks.import_sets(input)
  for description in each(root, "environments", "table") do import_environment(description) end
  for _, description in entries(root, "plain_environments", "table", "table") do import_environment(description) end
  objects.import(input, root)
  hooks.import(input, root)
  events.import(input, root)
  lists.serial = get(root, "last_order", "integer")
  descriptions.import_calls(input, root)
  events.subscribe_host_again(input)

  saves.import(input, get(root, "saves", "table"))
  frame.forget_postponed()
  for object in each(root, "postponed", "table") do
    local record = registry.records.items[object]
    frame.postpone(record and record.class and record or descriptions.refuse("a postponed object is unknown"))
  end
end

return snapshots
