-- Class libraries in the styles that are common. Each gives `define(name, base)` and `new(class, ...)`.
local styles = {}

-- The class is the metatable, and its base is the class's.
styles.chained = {
  define = function(_, base)
    local class = { super = base, __call = function() end }
    class.__index = class
    return setmetatable(class, base)
  end,
  new = function(class) return setmetatable({}, class) end,
}

-- The class is the metatable, has copies of its base's fields, and is called through a metatable of its own.
styles.copied = {
  define = function(_, base)
    local class = {}
    for key, value in pairs(base or {}) do class[key] = value end
    class.__index, class._base = class, base
    return setmetatable(class, { __call = function() return setmetatable({}, class) end })
  end,
  new = function(class) return class() end,
}

-- The class holds the metatable, and each instance holds the class.
styles.dictionary = {
  define = function(name, base)
    local methods = {}
    for key, value in pairs(base and base.methods or {}) do methods[key] = value end
    methods.__index = methods
    return setmetatable({ name = name, super = base, methods = methods }, {
      __newindex = methods,
      __call = function(class) return setmetatable({ class = class }, methods) end,
    })
  end,
  new = function(class) return class() end,
}

-- The library lists its instances, and their methods check that.
local instances = setmetatable({}, { __mode = "k" })
styles.listed = {
  define = function(_, base)
    local class = { check = function(self) assert(instances[self] == "listed") end }
    class.__index = class
    return setmetatable(class, base)
  end,
  new = function(class)
    local instance = setmetatable({ class = class }, class)
    instances[instance] = "listed"
    return instance
  end,
}

-- Each instance has a metatable of its own.
styles.prototype = {
  define = function(_, base) return setmetatable({}, base and { __index = base }) end,
  new = function(class) return setmetatable({}, { __index = class }) end,
}

-- The class becomes a metatable with its first instance.
local function instance_of(class)
  class.__index = class
  return setmetatable({}, class)
end
styles.late = { define = function(_, base) return base and instance_of(base) or {} end, new = instance_of }

return styles
