-- Makes the loaders that `require` gets from the resources. They are Lua functions, so that a module
-- can wait while it loads. A mod's `require` gives a loader the mod's environment.

local getfenv = getfenv

--- The loader for another spelling of `name`, such as "a/b" for "a.b". Both give the same module.
---@param name string
---@return fun(): any
local function alias(name)
  return function()
    local module = getfenv(1).require(name)
    return module
  end
end

return alias
