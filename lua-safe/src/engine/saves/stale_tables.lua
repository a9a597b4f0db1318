-- A table that a restore has taken out of `storage` is *stale*: `rejoin.rs` has found no saved one for it. What a
-- script stores in it would be missing from later saves, and the next save reports that.

---@type Host, Modules
local host, modules = ...
local calls, registry, environments, stores = modules.calls, modules.registry, modules.environments, modules.stores

local next, rawequal, rawget, type = next, rawequal, rawget, type

--- How many fields are looked at in `storage`, and how many in all the tables that it has.
local MOST_FIELDS = 1024
--- A table with a list this long is not looked into.
local MOST_ITEMS = 64

--- Where a table has been.
---@class StoragePath
---@field environment table
---@field key string
---@field inner string?

local stale_tables = {}

---@type table<table, StoragePath>
local stale = setmetatable({}, { __mode = "k" })

---@type Kind
local SAVE = {
  owner = function() return nil end,
  id = function(path) return host.owner_of_environment(path.environment) or 0 end,
  describe = function() return "a save" end,
  switch_off = function() return false end,
}

---@param holder any
---@param key any
---@return table?
local function table_in(holder, key)
  local value = type(holder) == "table" and type(key) == "string" and rawget(holder, key)
  return type(value) == "table" and not host.hidden(value, registry.INSTANCE) and value or nil
end

---@param path StoragePath
---@return table?
local function table_at(path)
  local outer = table_in(table_in(path.environment, "storage"), path.key)
  if path.inner then return table_in(outer, path.inner) end
  return outer
end

--- The named tables in each storage, and those in them. Comes before a restore.
---@return { value: table, path: StoragePath }[]
function stale_tables.list()
  local found = {}
  local function add(path)
    local value = table_at(path)
    found[#found + 1] = value and { value = value, path = path }
  end
  for _, named in next, environments.list() do
    local environment, left, inner_left = named.record.table, MOST_FIELDS, MOST_FIELDS
    for key, value in next, table_in(environment, "storage") or {} do
      if left == 0 then break end
      left = left - 1
      add({ environment = environment, key = key })
      for inner in next, type(value) == "table" and #value < MOST_ITEMS and value or {} do
        if inner_left == 0 then break end
        inner_left = inner_left - 1
        if type(inner) == "string" then add({ environment = environment, key = key, inner = inner }) end
      end
    end
  end
  return found
end

--- Comes after it.
---@param former { value: table, path: StoragePath }[]
function stale_tables.watch(former)
  stores.pause()
  for _, it in next, former do
    if not rawequal(table_at(it.path), it.value) then
      stale[it.value] = it.path
      stores.watch(it.value, true)
    end
  end
end

--- Whether a table has other keys or plain values than the one that has its place.
---@param changed table
---@param path StoragePath
---@return boolean
local function differs(changed, path)
  local present = table_at(path) or {}
  for key, value in next, changed do
    local other = rawget(present, key)
    if not rawequal(other, value) and not (type(other) == "table" and type(value) == "table") then return true end
  end
  for key in next, present do
    if rawget(changed, key) == nil then return true end
  end
  return false
end

function stale_tables.report()
  for _, changed in next, stores.take_logged() do
    local path = stale[changed]
    if path and not differs(changed, path) then
      stores.watch(changed, true)
    elseif path then
      stale[changed] = nil
      local name = "storage." .. path.key .. (path.inner and "." .. path.inner or "")
      calls.report("a script has changed the table that was " .. name .. " before a restore. If that was meant"
        .. " to be saved, set the variable that holds it again in OnStorageLoaded", SAVE, path)
    end
  end
end

return stale_tables
