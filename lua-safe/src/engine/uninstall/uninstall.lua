-- Ends a mod's hooks, subscriptions and script objects. Each mod has a list of those, so the cost does not
-- depend on what others have.

---@type Host, Modules
local _, modules = ...
local calls, owners, registry, objects = modules.calls, modules.owners, modules.registry, modules.objects

local next = next

local uninstall = {}

--- If this is aborted, calling it again finishes the job.
---@param id integer
function uninstall.run(id)
  local mod = owners.find(id)
  local entries, ring = mod.entries --[[@as table]], mod.objects --[[@as Bucket]]
  mod.is_closed = true
  for entry in next, entries do
    registry.discard(entry)
    entries[entry] = nil
  end
  while ring.next ~= ring do objects.finish(ring.next.key) end
end

--- Drops the record of a mod that the core has closed.
---@param id integer
function uninstall.forget(id)
  local mod = owners.by_id[id]
  if not mod then return end
  owners.by_id[id], calls.switched_off[id] = nil, nil
  -- An object of another mod may still refer to the record.
  mod.hooks, mod.files, mod.results = nil, {}, {}
end

return uninstall
