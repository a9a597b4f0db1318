-- Uninstalls a mod.

---@type Host, Modules
local _, modules = ...
local registry, hooks, objects = modules.registry, modules.hooks, modules.objects

local mods = {}

--- Replaces the record of each uninstalled mod, so that the real record can be collected.
local CLOSED = { origins = {}, is_closed = true }

--- Ends a mod's script objects, hooks and subscriptions. If it is aborted, calling it again finishes the job.
---@param environment table
function mods.uninstall(environment)
  local mod = registry.mods[environment]
  if not mod then return end
  mod.is_closed, mod.owned.is_closed = true, true
  hooks.remove_all(mod)
  while mod.owned.later ~= mod.owned do registry.discard(mod.owned.later) end
  objects.sweep()
  local alive = objects.list(nil)
  for at = 1, #alive do
    if alive[at].mod == mod then objects.destroy(alive[at].value) end
  end
  registry.closed[environment] = CLOSED
  registry.mods[environment] = nil
  if registry.first_mod == mod then registry.first_mod = false end
end

return mods
