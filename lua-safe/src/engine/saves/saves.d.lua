--- Saved with the script objects, for what belongs to none of them. The game and each mod have their own.
---@type table
storage = {}

--- Gives a class the name that saves know it by. One that a global or a module holds needs none.
---@param name string
---@param class table the metatable of its instances, or a table that holds that
function NameClass(name, class) end
