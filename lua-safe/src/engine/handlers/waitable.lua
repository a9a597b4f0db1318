-- The engine's only functions that can be on the stack of a coroutine that waits.
--
-- Unlike the other modules, this one is not private: a snapshot holds these functions as it holds a script's,
-- with their text, and a later release runs that text. So they may refer only to what scripts can reach, and to
-- functions that `docs/snapshot-format.md` names and that keep their meaning.

local waitable = {}

--- Makes the loop that runs a job: see `jobs.lua`.
---@param advance fun(level: integer, ok: boolean, ...: any): integer|false, ...
---@param protected fun(id: integer, handler: function, ...: any): boolean, ...
---@return fun(level: integer, id: integer|false, ...: any): ...
function waitable.loop(advance, protected)
  local function loop(level, id, ...)
    if not id then return ... end
    return loop(level, advance(level, protected(id, ...)))
  end
  return loop
end

--- Makes the function that calls an object's method, and gives whether it has one other than `nothing`.
---@param nothing function
---@return fun(object: table, name: string, ...: any): boolean
function waitable.invoke(nothing)
  return function(object, name, ...)
    local method = object[name]
    if not method or method == nothing then return false end
    method(object, ...)
    return true
  end
end

---@param handler function
local function call(handler, ...) handler(...) end

--- Makes a handler that is looked up by its name each time.
---@param resolve fun(environment: table, own: table, name: string, is_for_object: boolean, ...: any): function, ...
---@param environment table
---@param own table
---@param name string
---@param is_for_object boolean
---@return function
function waitable.named(resolve, environment, own, name, is_for_object)
  return function(...) call(resolve(environment, own, name, is_for_object, ...)) end
end

return waitable
