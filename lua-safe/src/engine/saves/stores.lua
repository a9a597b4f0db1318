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

--- Where the watched tables are held now, outside each other: a holder, a key and such a table in turn.
---@type fun(): any[]
stores.find_holders = host.find_holders

--- Puts tables back where they were held. One under a number may just have moved up in a list, and so comes back
--- only if it has left its holder, and its place is empty.
---@param places any[] from `find_holders`
---@param is_wanted fun(held: table): boolean
function stores.refill(places, is_wanted)
  local members_of = {}
  local function has(holder, held)
    if not members_of[holder] then
      local members = {}
      for _, member in next, holder do
        if type(member) == "table" then members[member] = true end
      end
      members_of[holder] = members
    end
    return members_of[holder][held]
  end
  for at = 1, #places, 3 do
    local holder, key, held = places[at], places[at + 1], places[at + 2]
    if type(holder) == "function" then
      if is_wanted(held) then host.refill_upvalue(holder, key, held) end
    elseif not rawequal(rawget(holder, key), held) and is_wanted(held) then
      if type(key) ~= "number" or not (rawget(holder, key) or has(holder, held)) then rawset(holder, key, held) end
    end
  end
end

return stores
