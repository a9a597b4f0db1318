--- A set of hooks. Every script object has one as `.hooks`.
---@class Hooks
Hooks = {}

--- Makes an independent set.
---@return Hooks
function Hooks.new() end

--- Runs `fn(context, ...)` on each call of `event`, in the order of adding. The same event and context
--- again replaces it. If the context is an object, the hook ends with it.
---@param event string
---@param context any
---@param fn fun(context: any, ...: any)
function Hooks:Add(event, context, fn) end

--- Removes a hook, if it is there.
---@param event string
---@param context any
function Hooks:Remove(event, context) end

--- Runs the hooks of `event`. One that fails is reported, and the others run.
---@param event string
---@param ... any
function Hooks:Call(event, ...) end

--- Runs the hooks of `event` until one returns something other than `nil`, and returns its results.
---@param event string
---@param ... any
---@return any ...
function Hooks:Ask(event, ...) end

--- What the hooks `Draw`, `PostDraw` and `GUIDraw` get.
---@class DrawBuffer
local DrawBuffer = {}

--- Appends one of the host's commands.
---@param command any
function DrawBuffer:Add(command) end
