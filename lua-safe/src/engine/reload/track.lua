-- Wraps a file's chunk so that the reloader hears of its run. The wrapper is a Lua function, so that
-- a module can wait while it loads. A mod's `require` gives it the mod's environment.

local getfenv, setfenv = getfenv, setfenv

---@param chunk function
---@param note fun(chunk: function, environment: table, has_ended: boolean, result: any)
---@return function
return function(chunk, note)
  ---@param environment table
  ---@param ... any
  local function finish(environment, ...)
    note(chunk, environment, true, (...))
    return ...
  end

  return function(...)
    local environment = getfenv(1)
    setfenv(chunk, environment)
    note(chunk, environment, false)
    return finish(environment, chunk(...))
  end
end
