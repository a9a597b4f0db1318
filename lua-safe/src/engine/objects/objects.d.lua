---@alias ObjectEventHandler string|fun(self: any, eventType: StringHash, eventData: VariantMap)

--- A class of script objects, or one of its objects.
---@class ScriptObject
---@field node any The host object that it was created on, if any.
---@field hooks Hooks Its own set of hooks.
---@field [string] any
local Object = {}

--- Declares a class.
---@return ScriptObject
function ScriptObject() end

--- Creates an object, and runs its `Start`. A file is run first if the class is not there yet.
---@param class string
---@return ScriptObject
---@overload fun(file: string, class: string): ScriptObject
---@overload fun(node: table|userdata|nil, class: string): ScriptObject
---@overload fun(node: table|userdata|nil, file: string, class: string): ScriptObject
function CreateScriptObject(class) end

--- Runs at creation. This one does nothing, so a class can always call its base's.
function Object:Start() end

--- Runs at destruction. This one does nothing, so a class can always call its base's.
function Object:Stop() end

--- Runs `Stop`, and ends the object's hooks, subscriptions and tasks. A second call does nothing.
function Object:Destroy() end

--- The node that it was created on.
---@return any
function Object:GetNode() end

--- Starts a task that ends with this object.
---@param fn function
---@param ... any
---@return Task
function Object:runProcess(fn, ...) end

--- Subscribes this object. The handler gets it first.
---@param name EventName
---@param handler ObjectEventHandler
---@overload fun(self: ScriptObject, sender: EventSender, name: EventName, handler: ObjectEventHandler)
function Object:SubscribeToEvent(name, handler) end

--- Ends all subscriptions to this name, or the one that names this sender.
---@param name EventName
---@overload fun(self: ScriptObject, sender: EventSender, name: EventName)
function Object:UnsubscribeFromEvent(name) end

--- Ends the subscriptions that name this sender.
---@param sender EventSender
function Object:UnsubscribeFromEvents(sender) end

--- Ends all of this object's subscriptions.
function Object:UnsubscribeFromAllEvents() end

--- Ends all subscriptions but those to these names.
---@param names EventName[]
function Object:UnsubscribeFromAllEventsExcept(names) end

--- Whether there is any subscription to this name, or one that names this sender.
---@param name EventName
---@return boolean
---@overload fun(self: ScriptObject, sender: EventSender, name: EventName): boolean
function Object:HasSubscribedToEvent(name) end

--- Sends an event with this object as its sender.
---@param name EventName
---@param data? VariantMap
function Object:SendEvent(name, data) end
