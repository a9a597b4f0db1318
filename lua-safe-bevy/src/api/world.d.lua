--- An entity. Its other fields are its components.
---@class Entity
---@field hooks Hooks Its own set of hooks.
local Entity = {}

--- Whether it has not been despawned.
---@return boolean
function Entity:is_alive() end

--- Whether it has this component.
---@param component ComponentName
---@return boolean
function Entity:has(component) end

--- Inserts or replaces components.
---@param components table<ComponentName, any>
function Entity:insert(components) end

--- Removes those of these components that it has.
---@param ... ComponentName
function Entity:remove(...) end

--- Ends its scripts, and despawns it with its children.
function Entity:despawn() end

--- The object of its `Script`, which is started now if it has yet to be.
---@return ScriptObject?
function Entity:script() end

---@class QueryFilters
---@field with? ComponentName|ComponentName[]
---@field without? ComponentName|ComponentName[]

--- The game's world. Its other fields are the resources.
---@class World
world = {}

--- Spawns an entity with these components.
---@param components? table<ComponentName, any>
---@return Entity
function world:spawn(components) end

--- For a loop over the entities that have these components: it gets each entity, and then those.
---@param ... ComponentName|QueryFilters
---@return fun(): Entity, ...: any
function world:query(...) end

--- A component, or a part of one, as plain data that is tied to nothing.
---@generic T
---@param value T
---@return T
function world:copy(value) end

--- Writes a message.
---@param message MessageName
---@param value? any
function world:send(message, value) end

--- Runs the handler for each such message, until the context ends. The same context again replaces it.
---@param message MessageName
---@param context any
---@param handler fun(context: any, message: any)
function world:listen(message, context, handler) end

--- Undoes `listen`.
---@param message MessageName
---@param context any
function world:unlisten(message, context) end
