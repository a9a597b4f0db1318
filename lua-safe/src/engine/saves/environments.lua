-- What saves know of the globals and of each mod's environment: its name, its `storage` and the classes that it
-- has named. Also holds the data of the mods that are off.

---@type Host, Modules
local host, modules = ...
local calls, registry = modules.calls, modules.registry

local find, sort = string.find, table.sort
local next, rawget, rawset, setmetatable, type = next, rawget, rawset, setmetatable, type
local WEAK_KEYS = { __mode = "k" }

---@class Environment
---@field table table
---@field storage table? the one that the engine has made
---@field version string?
---@field exports any what the mod's `init.lua` returned
---@field setmetatable function? the mod's own
---@field named table<string, table> what `NameClass` has been given
---@field is_named table<table, true>
---@field known table<table, string[]|false> the paths to classes, or `false` if a search has found none
---@field is_starting boolean? whether the mod's `init.lua` has yet to end
---@field returning table? while its kept data is partly back: the tables that have been made of it
---@field restored_hooks string[]? the last restored list of `free_hooks.lua`, until one of those comes or goes
---@field missing Bucket? the texts of its opening hooks that scripts have removed or replaced
---@field displaced { opening: Bucket, left: Displaced[] }? see `displaced.lua`
---@field last_starting integer? the serial of the last entry from before the first frame, or from the mod's `init.lua`
---@field restored_aliases string? see `aliases.rs`
---@field seen table[]? for this and the next two see `first_seen.rs`
---@field seen_contents string?
---@field is_edited boolean?
---@field kept_as string? the name that this data has

--- One mod's part of a save: see `format/parts.rs`.
---@class Kept
---@field bytes string
---@field outside any[]

local environments = {
  ---@type table<table, Environment>
  by_table = {},
  ---@type table<string, table>
  by_name = {},
  --- The data of the mods that are off, by their names.
  ---@type table<string, Kept>
  kept = {},
  --- The storage that each mod's `init.lua` has left, for a restore of a save that lacks the mod.
  ---@type table<string, Kept>
  initial = {},
}
local by_table, by_name = environments.by_table, environments.by_name

---@param environment table
---@return Environment
local function record_of(environment)
  by_table[environment] = by_table[environment] or {
    table = environment, named = {}, is_named = setmetatable({}, WEAK_KEYS), known = setmetatable({}, WEAK_KEYS),
  }
  return by_table[environment]
end
environments.record_of = record_of
local game = record_of(_G)

--- Gives an environment its `storage`, unless it has a global of that name.
---@param environment table
local function add_storage(environment)
  local record = record_of(environment)
  record.storage = record.storage or {}
  if rawget(environment, "storage") == nil then rawset(environment, "storage", record.storage) end
end

---@param environment table
function environments.install(environment)
  local record = record_of(environment)
  add_storage(environment)
  if record ~= game then record.setmetatable = record.setmetatable or rawget(environment, "setmetatable") end

  modules.owners.give(environment, "NameClass", function(name, class)
    if type(name) ~= "string" or find(name, "%z") then calls.bad_argument(1, "NameClass", "a name", name) end
    if type(class) ~= "table" then calls.bad_argument(2, "NameClass", "a table", class) end
    record.named[name], record.is_named[class], record.known[class] = class, true, nil
  end)
end

--- The keys of a table, in order.
---@param map table<string, any>
---@return string[]
local function sorted_keys(map)
  local keys = {}
  for key in next, map do keys[#keys + 1] = key end
  sort(keys)
  return keys
end

--- The globals, then each name in order, and last the environments that have none.
---@return { name: string?, record: Environment }[]
function environments.list()
  local list, is_listed, names = { { record = game } }, { [game.table] = true }, sorted_keys(by_name)
  for at = 1, #names do
    local environment = by_name[names[at]]
    list[at + 1], is_listed[environment] = { name = names[at], record = record_of(environment) }, true
  end
  for environment, record in next, by_table do
    if not is_listed[environment] then list[#list + 1] = { record = record } end
  end
  return list
end

--- The table that is an environment's storage now. A script may have put another one into the global.
---@param environment table
---@param is_restoring boolean? whether to make one if there is none
---@return table?
function environments.storage(environment, is_restoring)
  if is_restoring and rawget(environment, "storage") == nil then return {} end
  if not (is_restoring or record_of(environment).storage) then return nil end
  local value = rawget(environment, "storage")
  if value == nil then return {} end
  return type(value) == "table" and not host.hidden(value, registry.INSTANCE) and value or nil
end

--- Names an environment. If it is a mod's, gives the data that is kept under that name.
---@param name string
---@param environment table
---@return Kept?
function environments.name(name, environment)
  local is_new = by_name[name] ~= environment and (host.owner_of_environment(environment) or 0) ~= 0
  by_name[name] = record_of(environment).table
  return is_new and environments.kept[name] or nil
end

--- Forgets an environment.
---@param environment table
---@param name string?
---@param kept Kept? its data, to be kept under that name
function environments.remove(environment, name, kept)
  if name then
    environments.kept[name] = kept or environments.kept[name]
    if not environments.kept[name] then environments.initial[name] = nil end
  end
  for other, named in next, by_name do
    if named == environment then by_name[other] = nil end
  end
  by_table[environment] = nil
end

---@param list "kept"|"initial"
---@param name string
---@return Kept?
function environments.get(list, name) return environments[list][name] end

---@param list "kept"|"initial"
---@param name string
---@param kept Kept?
function environments.set(list, name, kept) environments[list][name] = kept end

--- Takes what a save has for the mods that are off, in place of all that was kept.
---@param kept table<string, Kept>
function environments.replace_kept(kept)
  environments.kept = kept
  for _, record in next, by_table do record.returning = nil end
end

--- The names of the mods whose data is kept, in order.
---@return string[]
function environments.kept_names() return sorted_keys(environments.kept) end

---@type Kind
local STORAGE_LOADED = {
  owner = function() return nil end,
  id = function(environment) return host.owner_of_environment(environment) or 0 end,
  describe = function() return "OnStorageLoaded" end,
  switch_off = function() return true end,
  is_once = true,
}

--- Tells the scripts of an environment which version of them has written their storage.
---@param environment table
---@param version string?
function environments.announce(environment, version)
  local handler = rawget(environment, "OnStorageLoaded")
  if handler == nil then return end
  local ok, value, own_used = calls.run(STORAGE_LOADED, environment, handler, version)
  if not ok then calls.report(value, STORAGE_LOADED, environment, own_used) end
end

return environments
