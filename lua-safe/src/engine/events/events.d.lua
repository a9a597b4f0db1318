---@alias EventName string|StringHash
---@alias EventSender table|userdata
---@alias EventHandler string|fun(eventType: StringHash, eventData: VariantMap)

--- Subscribes this environment. A handler's name, such as `"Fn"` or `"Class:Fn"`, must exist now, and is
--- looked up again at each dispatch. The same sender and name again replaces the handler.
---@param name EventName
---@param handler EventHandler
---@overload fun(sender: EventSender, name: EventName, handler: EventHandler)
function SubscribeToEvent(name, handler) end

--- Ends the subscription to this name from anyone, or from one sender.
---@param name EventName
---@overload fun(sender: EventSender, name: EventName)
function UnsubscribeFromEvent(name) end

--- Ends the subscriptions that name this sender.
---@param sender EventSender
function UnsubscribeFromEvents(sender) end

--- Ends all of this environment's subscriptions.
function UnsubscribeFromAllEvents() end

--- Whether there is a subscription to this name from anyone, or from one sender.
---@param name EventName
---@return boolean
---@overload fun(sender: EventSender, name: EventName): boolean
function HasSubscribedToEvent(name) end

--- Runs the receivers that named the sender, then the general ones. They can write into `data`.
---@param name EventName
---@param data? VariantMap
---@overload fun(sender: EventSender, name: EventName, data?: VariantMap)
function SendEvent(name, data) end
