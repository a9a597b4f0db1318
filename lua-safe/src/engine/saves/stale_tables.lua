-- A restore fills `storage` with new tables, so a variable that held one of the old ones is *stale*. What a script
-- stores through it would be missing from later saves, and the next save reports that.

---@type Host, Modules
local host, modules = ...
local calls, registry, environments, stores = modules.calls, modules.registry, modules.environments, modules.stores

local next, rawequal, rawget, type = next, rawequal, rawget, type

--- How many fields are looked at in `storage`, and how many in all the tables that it has.
local MOST_FIELDS = 1024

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
  local function add(path) found[#found + 1] = table_at(path) and { value = table_at(path), path = path } end
  for _, named in next, environments.list() do
    local environment, left, inner_left = named.record.table, MOST_FIELDS, MOST_FIELDS
    for key, value in next, table_in(environment, "storage") or {} do
      if left == 0 then break end
      left = left - 1
      add({ environment = environment, key = key })
      for inner in next, type(value) == "table" and value or {} do
        if inner_left == 0 or type(inner) ~= "string" then break end
        inner_left = inner_left - 1
        add({ environment = environment, key = key, inner = inner })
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

function stale_tables.report()
  for _, changed in next, stores.take_logged() do
    local path = stale[changed]
    if path and not rawequal(table_at(path), changed) then
      local name = "storage." .. path.key .. (path.inner and "." .. path.inner or "")
      calls.report("a script has changed the table that was " .. name .. " before a restore, so the save lacks that"
        .. " change. Set the variable that holds it again in OnStorageLoaded", SAVE, path)
    end
    stale[changed] = nil
  end
end

return stale_tables
