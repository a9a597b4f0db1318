-- Wraps a file's chunk so that the reloader hears of its run. The wrapper is a Lua function, so that
-- a module can wait while it loads. A mod's `require` gives it the mod's environment.

local getfenv, setfenv = getfenv, setfenv

---@param chunk function
---@param note fun(chunk: function, environment: table, has_ended: boolean, result: any): function?
---@return function
return function(chunk, note)
  ---@param environment table
  ---@param end_recording function? tells the file that has set this one off
  ---@param ... any
  local function finish(environment, end_recording, ...)
    note(chunk, environment, true, (...))
    if end_recording then end_recording() end
    return ...
  end

  return function(...)
    local environment = getfenv(1)
    setfenv(chunk, environment)
    local end_recording = note(chunk, environment, false)
    return finish(environment, end_recording, chunk(...))
  end
end
