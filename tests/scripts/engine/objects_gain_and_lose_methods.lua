-- frames: 8
-- A method counts from when it is there, on the class, on a base class or on the object, in the object's own place.
local log = {}
local function update(self) log[#log + 1] = self.name end
Base, Derived, Lone, Strict = ScriptObject(), ScriptObject(), ScriptObject(), ScriptObject()
setmetatable(Derived, { __index = Base })
setmetatable(Strict, { __index = function(_, name)
  return name:find("Update") and error("no member " .. name) or Base[name]
end })
function Lone:__tostring() return "lone " .. self.name end
local made = {}
for index, class in ipairs { "Lone", "Derived", "Lone", "Strict" } do
  made[index] = CreateScriptObject(class)
  made[index].name = index
end
assert(tostring(made[1]) == "lone 1" and getmetatable(made[1]) == Lone and next(Derived) == nil)
for field in pairs(made[1]) do assert(field == "name" or field == "hooks", field) end
local steps = {
  function() made[3].Update = update end,
  function() rawset(Base, "Update", update) end,
  function() made[1].Update, made[3].Update = update, nil end,
  function() Base.Update, made[1].Update, made[3].Update = nil, nil, update end,
  function() made[1].Update = update end,
  function() made[1].Update = false end,
  function() made[1].Update = update end,
  function()
    assert(table.concat(log, " ") == "| 3 | 2 3 | 1 2 | 3 | 1 3 | 3 | 1 3 |", table.concat(log, " "))
    print("ok")
  end,
}
Hooks:Add("PostUpdate", log, function() log[#log + 1] = "|"; table.remove(steps, 1)() end)
