-- Finds the paths by which a save names a class, and follows them again.
--
-- A path starts at one of an environment's *roots* and goes on by string keys, as in `global Point.__instanceDict`.
-- It runs no script and passes through no metatable, so it leads only where that environment's own code can go.

---@type Host, Modules
local host, modules = ...
local owners = modules.owners

local concat, find, gmatch, sort = table.concat, string.find, string.gmatch, table.sort
local next, rawequal, rawget, type = next, rawequal, rawget, type

--- A path has at most this many keys, and a class at most this many paths.
local DEEPEST, MOST_PATHS = 6, 4

--- A breadth-first search of one environment, which goes on only as far as it is asked to.
---@class Search
---@field steps Step[]
---@field done integer how many of those have been looked into
---@field found table<table, Step[]|false> `false` for a table that no path may pass through

---@class Step
---@field table table
---@field key string
---@field before Step?
---@field depth integer

local class_paths = {}

--- An environment, and the tables that it inherits its globals from.
---@param environment any
---@return table[]
local function globals_of(environment)
  local all = {}
  while type(environment) == "table" and #all < DEEPEST do
    all[#all + 1], environment = environment, host.hidden(environment, "__index")
  end
  return all
end

---@param globals table[]
---@param name string
---@return any
local function global(globals, name)
  for at = 1, #globals do
    local value = rawget(globals[at], name)
    if value ~= nil then return value end
  end
end

--- The kinds and the tables of an environment's roots, those first that are least likely to change.
---@param record Environment
---@return { [1]: string, [2]: any }[]
local function roots_of(record)
  local globals = globals_of(record.table)
  local package, mod = global(globals, "package"), owners.of_environment(record.table)
  local roots = {
    { "name", record.named },
    { "module", type(package) == "table" and rawget(package, "loaded") },
    { "file", mod.results },
    { "exports", record.exports },
  }
  for at = 1, #globals do roots[#roots + 1] = { "global", globals[at] } end
  return roots
end

--- The table at the end of a path.
---@param record Environment
---@param path string
---@return table?
local function follow(record, path)
  local roots = roots_of(record)
  for at = 1, #roots do
    local next_key = gmatch(path .. "\0", "(%Z*)%z")
    local value = next_key() == roots[at][1] and roots[at][2]
    for key in next_key do value = type(value) == "table" and rawget(value, key) end
    if type(value) == "table" then return value end
  end
  return nil
end

---@param record Environment
---@return Search
local function new_search(record)
  local search, roots = { steps = {}, done = 0, found = {} }, roots_of(record)
  for at = 1, #roots do
    local kind, root = roots[at][1], roots[at][2]
    if type(root) == "table" then
      local step = { table = root, key = kind, depth = 0 }
      search.steps[#search.steps + 1] = step
      -- What a mod exports can be a class itself.
      search.found[root] = kind == "exports" and { step }
    end
  end
  local storage = rawget(record.table, "storage")
  if type(storage) == "table" then search.found[storage] = false end
  return search
end

--- Whether a table that has been found already is worth another path. The variable that was met first may be one
--- that changes in play, as in `selected = Knight`. A field such as `Knight.super` is no name of the base class.
---@param holder Step
---@param is_in_class boolean
---@param earlier Step[]
---@return boolean
local function is_other_name(holder, is_in_class, earlier)
  local first = earlier[1]
  if #earlier == MOST_PATHS or holder.depth > first.depth then return false end
  return not is_in_class or (first.before ~= nil and rawequal(first.before.table, holder.table))
end

---@param search Search
---@param step Step
local function look_into(search, step)
  local holder = step.table
  local kind = host.kind_of_table(holder)
  local is_first = step.depth == 0 or search.found[holder][1] == step
  -- An instance comes and goes, and so does what it holds.
  if step.depth == DEEPEST or (kind == "instance" and step.depth > 0) or not (is_first or kind == "class") then
    return
  end
  local keys = {}
  for key, value in next, holder do
    if type(value) == "table" and type(key) == "string" and not find(key, "%z") then keys[#keys + 1] = key end
  end
  sort(keys)
  for at = 1, #keys do
    local value = rawget(holder, keys[at])
    local earlier = search.found[value]
    if value and (earlier == nil or (earlier and is_other_name(step, kind == "class", earlier))) then
      local new = { table = value, key = keys[at], before = step, depth = step.depth + 1 }
      earlier = earlier or {}
      search.found[value], earlier[#earlier + 1], search.steps[#search.steps + 1] = earlier, new, new
    end
  end
end

---@param step Step?
---@return string
local function path_of(step)
  local keys = {}
  while step do keys[step.depth + 1], step = step.key, step.before end
  return concat(keys, "\0")
end

---@param searches table<table, Search>
---@param record Environment
---@param class table
---@return string[]?
local function search_in(searches, record, class)
  local search = searches[record.table] or new_search(record)
  searches[record.table] = search
  local steps, found = search.steps, search.found
  while steps[search.done + 1] and not (found[class] and steps[search.done + 1].depth > found[class][1].depth) do
    search.done = search.done + 1
    look_into(search, steps[search.done])
  end
  if not found[class] then return nil end
  local paths = {}
  for at = 1, #found[class] do paths[at] = path_of(found[class][at]) end
  record.known[class] = paths
  return paths
end

--- The paths that an earlier search has found, if they still lead to the class.
---@param record Environment
---@param class table
---@return string[]?
local function known_in(record, class)
  local paths = record.known[class] or nil
  for at = 1, paths and #paths or 0 do
    if not rawequal(follow(record, paths and paths[at] or ""), class) then return nil end
  end
  return paths
end

--- The paths to a class in one environment.
---@param searches table<table, Search>? those of this save; with none, only what is known counts
---@param record Environment
---@param class table
---@return string[]?
function class_paths.find(searches, record, class)
  return known_in(record, class) or (searches and search_in(searches, record, class))
end

--- The first of these environments that holds a class, by its position, and the paths there. Where it has been
--- searched for in vain before, that is done again only if no other has it.
---@param searches table<table, Search>
---@param records Environment[]
---@param class table
---@return integer?, string[]?
function class_paths.find_among(searches, records, class)
  for round = 1, 2 do
    for at = 1, #records do
      local record = records[at]
      if round == 2 or record.known[class] ~= false then
        local paths = class_paths.find(searches, record, class)
        if paths then return at, paths end
        record.known[class] = false
      end
    end
  end
end

class_paths.follow = follow

--- Loads a module with the environment's own `require`.
---@param record Environment
---@param name string
function class_paths.require(record, name)
  local require = global(globals_of(record.table), "require")
  if require then require(name) end
end

--- Lets a mod's `getmetatable` show a metatable, as it does once the mod has made an instance itself.
---@param record Environment
---@param metatable table?
function class_paths.show(record, metatable)
  if record.setmetatable then record.setmetatable({}, metatable) end
end

return class_paths
