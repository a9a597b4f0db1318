-- Makes the environments that keep mods apart. Runs once in a state, and gives the maker.

---@type table, table, fun(f: function): function
local host, package, with_frame = ...

local error, getfenv, getmetatable, ipairs, next, pairs = error, getfenv, getmetatable, ipairs, next, pairs
local collectgarbage, load, loadstring, pcall, rawset = collectgarbage, load, loadstring, pcall, rawset
local require, select, setfenv, setmetatable = require, select, setfenv, setmetatable
local tonumber, tostring, type = tonumber, tostring, type
local gmatch, match = string.gmatch, string.match

--- There is no `newproxy`: a finalizer would run in the calls of other mods, on their budget.
local BASE = {
  "_VERSION", "assert", "error", "gcinfo", "ipairs", "next", "pcall", "print", "rawequal",
  "rawget", "select", "setmetatable", "tonumber", "tostring", "type", "unpack", "xpcall",
}

--- For each library, the names that a mod gets of it, or `true` for all.
---@type table<string, true|string[]>
local LIBRARIES = {
  bit = true, coroutine = true, math = true, string = true, table = true, utf8 = true,
  debug = { "traceback" }, os = { "clock", "date", "difftime", "time" },
}

--- `require` lets one task wait for a module that another is loading. A mod's modules go through it
--- under keys of their own, whose loaders are here for as long as a call needs them.
---@type table<string, function>
local pending = setmetatable({}, { __mode = "v" })
--- The loaders that have run. A task that was waiting for one still has to find it.
---@type table<function, true>
local finished = setmetatable({}, { __mode = "k" })
setmetatable(package.preload, { __index = pending })
local host_loaded, host_loaders, host_preload = package.loaded, package.loaders, package.preload
local count = 0

--- Copies what is no table, so that the copy leads to nothing that can be changed.
---@param source table
---@param names true|string[]
---@return table
local function copy(source, names)
  local result = {}
  if names == true then
    for name, value in next, source do
      if type(value) ~= "table" then result[name] = value end
    end
  else
    for _, name in ipairs(names) do result[name] = source[name] end
  end
  return result
end

---@param env table
---@param loaded table<string, any>
local function add_libraries(env, loaded)
  ---@type table<table, table>
  local contents = {}

  ---@param name string
  ---@param content table
  ---@return table
  local function read_only(name, content)
    local view = setmetatable({}, {
      __index = content,
      __newindex = function() error("attempt to change '" .. name .. "', which is read-only", 2) end,
      __metatable = false,
    })
    contents[view] = content
    return view
  end

  for name, names in next, LIBRARIES do
    if type(host[name]) == "table" then
      env[name] = read_only(name, copy(host[name], names))
      loaded[name] = env[name]
    end
  end
  local string_metatable = read_only("the string metatable", { __index = env.string })

  function env.getmetatable(...)
    if type((...)) == "string" then return string_metatable end
    return getmetatable(...)
  end

  function env.rawset(...)
    if contents[...] then error("attempt to change a library, which is read-only", 2) end
    return rawset(...)
  end

  function env.pairs(...)
    local content = contents[...]
    if content then return pairs(copy(content, true)) end
    return pairs(...)
  end
end

--- A mod sees and changes the environment of its own functions only: those whose environment is
--- its own, or a table that it has made one.
---@param env table
---@return fun(f: function|integer, table: table): function? set_own
local function add_environment_functions(env)
  ---@type table<table, true>
  local own = setmetatable({ [env] = true }, { __mode = "k" })

  --- Counts a level from a function that `with_frame` has wrapped.
  ---@param target any
  ---@return any
  local function beyond_wrapper(target)
    local level = tonumber(target)
    return level and level >= 1 and level + 2 or target
  end

  env.getfenv = with_frame(function(target)
    local found = getfenv(beyond_wrapper(target == nil and 1 or target))
    return own[found] and found or env
  end)

  local set_own = with_frame(function(target, table)
    target = beyond_wrapper(target)
    if not own[getfenv(target)] or (tonumber(target) or 1) < 1 then
      error("'setfenv' cannot change environment of given object", 3)
    end
    local changed = setfenv(target, table)
    own[table] = true
    return changed
  end)
  env.setfenv = set_own

  ---@param chunk function?
  ---@param message string?
  local function adopt(chunk, message)
    if chunk then return setfenv(chunk, env) end
    return nil, message
  end
  function env.loadstring(...) return adopt(loadstring(...)) end
  function env.load(...) return adopt(load(...)) end

  return set_own
end

---@param env table
---@param loaded table<string, any>
---@param set_own fun(f: function|integer, table: table): function?
local function add_modules(env, loaded, set_own)
  count = count + 1
  local suffix = " (of mod " .. count .. ")"
  local preload, loaders = {}, {}
  env.package = { loaded = loaded, preload = preload, loaders = loaders }
  loaded.package, loaded._G = env.package, env

  ---@param name string
  ---@return function
  local function search(name)
    local found = preload[name] or host_preload[name]
    if found then return found end
    local tried = "\n\tno field package.preload['" .. name .. "']"
    for _, list in ipairs({ loaders, host_loaders }) do
      for index = list == loaders and 1 or 2, #list do
        found = list[index](name)
        if type(found) == "function" then
          -- Fails for a function of the host, which has no environment to leak.
          if list == host_loaders then pcall(setfenv, found, env) end
          return found
        end
        if type(found) == "string" then tried = tried .. found end
      end
    end
    error("module '" .. name .. "' not found:" .. tried, 3)
  end

  function env.require(name)
    if type(name) ~= "string" then
      error("bad argument #1 to 'require' (string expected, got " .. type(name) .. ")", 2)
    end
    if loaded[name] then return loaded[name] end
    local key = name .. suffix
    local open = pending[key]
    if not open or finished[open] then
      local chunk = search(name)
      function open()
        if loaded[name] then return end
        local module = chunk(name)
        if module ~= nil then loaded[name] = module elseif loaded[name] == nil then loaded[name] = true end
      end
      pending[key] = open
    end
    require(key)
    host_loaded[key], finished[open] = nil, true
    return loaded[name]
  end

  function env.package.seeall(module)
    local metatable = getmetatable(module) or {}
    metatable.__index = env
    setmetatable(module, metatable)
  end

  function env.module(name, ...)
    local module = loaded[name]
    if type(module) ~= "table" then
      module = env
      for part in gmatch(name, "[^.]+") do
        if module[part] == nil then module[part] = {} end
        module = module[part]
        if type(module) ~= "table" then error("name conflict for module '" .. tostring(name) .. "'", 2) end
      end
      loaded[name] = module
    end
    if module._NAME == nil then module._M, module._NAME, module._PACKAGE = module, name, match(name, ".*%.") or "" end
    set_own(2, module)
    for index = 1, select("#", ...) do select(index, ...)(module) end
  end
end

--- The collector is everyone's, so a mod may run it and not retune it.
---@param option string?
---@param ... any
local function collect(option, ...)
  if option == "stop" or option == "restart" or option == "setpause" or option == "setstepmul" then return 0 end
  return collectgarbage(option, ...)
end

---@return table
return function()
  local env, loaded = copy(host, BASE), {}
  env._G, env.collectgarbage = env, collect
  add_libraries(env, loaded)
  add_modules(env, loaded, add_environment_functions(env))
  return env
end
