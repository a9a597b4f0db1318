-- frames: 0
-- Globals that raise for an undeclared name do not keep a class's file from being run.
setmetatable(_G, { __index = function(_, name) error("undeclared " .. name, 2) end })
assert(CreateScriptObject("classes/lantern.lua", "Lantern").is_lit)
print("ok")
