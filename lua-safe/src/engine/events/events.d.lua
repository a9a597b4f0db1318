---@alias EventName string|StringHash
---@alias EventSender table|userdata
---@alias EventHandler string|fun(eventType: StringHash, eventData: VariantMap)

--- Subscribes this environment. A handler's name, such as `"Fn"` or `"Class:Fn"`, is looked up at each
--- dispatch. The same sender and name again replaces the handler.
---@param name EventName
---@param handler EventHandler
---@overload fun(sender: EventSender, name: EventName, handler: EventHandler)
function SubscribeToEvent(name, handler) end

--- Ends all subscriptions to this name, or the one that names this sender.
---@param name EventName
---@overload fun(sender: EventSender, name: EventName)
function UnsubscribeFromEvent(name) end

--- Ends the subscriptions that name this sender.
---@param sender EventSender
function UnsubscribeFromEvents(sender) end

--- Ends all of this environment's subscriptions.
function UnsubscribeFromAllEvents() end

--- Ends all subscriptions but those to these names.
---@param names EventName[]
function UnsubscribeFromAllEventsExcept(names) end

--- Whether there is any subscription to this name, or one that names this sender.
---@param name EventName
---@return boolean
---@overload fun(sender: EventSender, name: EventName): boolean
function HasSubscribedToEvent(name) end

--- Runs the receivers that named the sender, then the general ones. They can write into `data`.
---@param name EventName
---@param data? VariantMap
---@overload fun(sender: EventSender, name: EventName, data?: VariantMap)
function SendEvent(name, data) end
