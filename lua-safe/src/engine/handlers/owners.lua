-- Who owns what scripts register. The core records the owner of each function, and whom the running code acts
-- for, as a number: its *id*, which is 0 for the game. This module keeps a record for each of them.

---@type Host, Modules
local host, modules = ...
local lists = modules.lists

local next, rawequal, setmetatable = next, rawequal, setmetatable
local WEAK_KEYS, WEAK = { __mode = "k" }, { __mode = "kv" }

--- The game, a mod, or a *borrower*: a plain table that the game has given code with `setfenv`. A borrower keeps
--- its hooks and subscriptions apart as a mod does, and otherwise counts as the game.
---@class Mod: Group
---@field environment table? set once the engine is installed there, or has looked a class up there
---@field files table<string, boolean> the files that were named with a class, and whether each ran without an error
---@field results table<string, any> what those files returned
---@field lent table<Mod, Group>|false the groups that it may change besides itself, by the other party
---@field entries table<Entry, true>|false its hooks and subscriptions, unless it counts as the game
---@field objects Bucket|false the ring of its script objects, likewise
---@field hooks table? its `Hooks`
---@field methods table? what its classes of script objects inherit from
---@field is_closed boolean? whether it is being uninstalled, or has been

--- A space of keys for hooks and subscriptions. Each mod is one. What someone else registers for a mod is in a
--- further group of that mod, so that it cannot replace what the mod has registered itself.
---@class Group
---@field id integer
---@field owned table|false the chain of its subscriptions

local owners = {}

---@param id integer
---@return Mod
local function new_mod(id)
  local mod = {
    id = id, owned = false, files = {}, results = {}, lent = false,
    entries = id ~= 0 and setmetatable({}, WEAK_KEYS), objects = id ~= 0 and lists.bucket(false, false),
  }
  host.make_private(mod)
  return mod
end

local game = new_mod(0)
game.environment = _G

--- The records of the game and of the mods that have not been uninstalled.
---@type table<integer, Mod>
local by_id = { [0] = game }
---@type table<table, Mod>
local borrowers = setmetatable({}, WEAK_KEYS)
owners.game, owners.by_id, owners.borrowers = game, by_id, borrowers

---@param id integer
---@param plain table? a borrower's environment
---@return Mod
local function find(id, plain)
  local known, key = by_id, id --[[@as any]]
  if plain and id == 0 then known, key = borrowers, plain end
  if known[key] then return known[key] end
  local mod = new_mod(id)
  if host.is_closed(id) then
    mod.is_closed = true
    return mod
  end
  known[key] = known[key] or mod
  return known[key]
end
owners.find = find

--- Whom the running code acts for.
---@return Mod
function owners.acting() return find(host.acting()) end

---@param environment table
---@return Mod
function owners.find_environment(environment)
  local id = host.owner_of_environment(environment)
  return find(id or 0, not id and environment or nil)
end

---@param environment table
---@return Mod
function owners.of_environment(environment)
  local mod = owners.find_environment(environment)
  mod.environment = environment
  return mod
end

--- Keeps the game's functions for a snapshot to find, also once scripts have replaced them. A mod's are found only
--- if the host has left them in its globals.
---@type table<string, function>
local given_to_game = {}
owners.given_to_game = given_to_game

--- Gives an environment a global function that was made for it.
---@param environment table
---@param name string
---@param value function
function owners.give(environment, name, value)
  host.name(environment, name, value)
  if rawequal(environment, game.environment) then given_to_game[name] = value end
  environment[name] = value
end

--- The group for what `caller` registers for another.
---@param mod Mod
---@param caller Mod
---@return Group
local function lend(mod, caller)
  local group, lent = { id = mod.id, owned = false }, mod.lent or setmetatable({}, WEAK)
  host.make_private(group)
  mod.lent = mod.lent or lent
  group = mod.lent[caller] or group
  mod.lent[caller] = group
  -- The game is no mod, and may take back what it has registered for one.
  if caller == game then
    lent = game.lent or setmetatable({}, WEAK)
    game.lent = game.lent or lent
    game.lent[mod] = group
  end
  return group
end
owners.lend = lend

--- The group for a handler that `caller` registers: one of the handler's mod, or else the caller.
---@param handler function
---@param caller Mod
---@return Group
function owners.group_for(handler, caller)
  local id, plain = host.owner_of(handler)
  if id == 0 and (caller.id ~= 0 or not plain) then return caller end
  local mod = find(id, plain)
  if mod == caller or caller.is_closed then return caller end
  return lend(mod, caller)
end

--- The groups from which `caller` may remove, with itself first.
---@param caller Mod
---@return Group[]
function owners.groups_of(caller)
  local groups = { caller } ---@type Group[]
  if caller.lent then
    for _, group in next, caller.lent do groups[#groups + 1] = group end
  end
  return groups
end

--- Whether what `caller` adds to `group` also replaces the same key in the caller's other groups.
---@param caller Mod
---@param group Group
---@return boolean
function owners.replaces_lent(caller, group) return group == caller and caller ~= game and caller.lent ~= false end

return owners
