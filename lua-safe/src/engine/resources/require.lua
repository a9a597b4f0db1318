-- Lets all spellings of a module's name, such as "a.b" and "a/b", give the same module.
--
-- The spelling that is required first runs the file, and the others share that run. `require` searches
-- again for a name that has had its share only if a script has cleared it from `package.loaded`, so
-- that starts a new run.

--- A module can wait beneath a loader, so a snapshot holds that as it holds a script's function, with `runs`.
local getfenv = getfenv

--- Gives the loader that shares an earlier run, or nothing if the file has to run. The loader is a Lua
--- function, so that it can wait for the module. A mod's `require` gives it the mod's environment.
---
--- `runs` has for each environment, weakly, and each path: the last run. That has the name which ran the file at
--- index 1, and `true` under each name that has been given its result.
---@param runs table<table, table<string, table>>
---@param environment table
---@param path string
---@param name string
---@return (fun(): any)?
return function(runs, environment, path, name)
  local by_path = runs[environment] or {}
  runs[environment] = by_path
  local run = by_path[path]
  if not run or run[name] then
    by_path[path] = { name, [name] = true }
    return nil
  end
  return function()
    local module = getfenv(1).require(run[1])
    by_path[path][name] = true
    return module
  end
end
