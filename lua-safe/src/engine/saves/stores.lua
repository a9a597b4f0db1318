-- Finds what scripts change in chosen tables, and takes it back, at a cost that follows the tables that they change.
--
-- The core logs a *watched* table at the first store into it, and then no longer watches it.

---@type Host
local host = ...

local next, rawequal, rawget, rawset, type = next, rawequal, rawget, rawset, type

---@class Change
---@field table table
---@field key any
---@field old any
---@field new any

local stores = { watch = host.watch_stores }

--- Each table, followed by its former keys and values, or by `false` if those were not wanted.
---@type any[]
local log = {}

--- Watches the logged tables again.
function stores.clear()
  for at = #log - 1, 1, -2 do
    stores.watch(log[at], true)
    log[at + 1], log[at] = nil, nil
  end
end

--- The logged tables, which are no longer watched.
---@return table[]
function stores.take_logged()
  local found = {}
  for at = 1, #log, 2 do found[#found + 1] = log[at] end
  for at = #log, 1, -1 do log[at] = nil end
  return found
end

--- From now on, `changes` has what scripts do to the watched tables.
function stores.begin()
  stores.clear()
  host.log_stores(log, true)
end

--- Stops the copying that `changes` needs.
function stores.pause() host.log_stores(log, false) end

---@return Change[]
function stores.changes()
  local changes = {}
  for at = 1, #log, 2 do
    local changed, contents, before = log[at], log[at + 1], {}
    if contents then
      for index = 1, #contents, 2 do
        local key, old = contents[index], contents[index + 1]
        local new = rawget(changed, key)
        before[key] = true
        if not rawequal(old, new) then changes[#changes + 1] = { table = changed, key = key, old = old, new = new } end
      end
      for key, new in next, changed do
        if not before[key] then changes[#changes + 1] = { table = changed, key = key, new = new } end
      end
    end
  end
  return changes
end

--- Takes a change back. If the field has been changed again since, that stands, but a count loses this share of it.
---@param change Change
function stores.revert(change)
  local old, new, now = change.old, change.new, rawget(change.table, change.key)
  if rawequal(now, new) or (now ~= now and new ~= new) then
    rawset(change.table, change.key, old)
  elseif type(now) == "number" and type(new) == "number" and type(old) == "number" then
    rawset(change.table, change.key, now - (new - old))
  end
end

return stores
