-- frames: 0
-- A failing hook is reported and the others still run, with their context and every argument.
-- reports: broken mod
local context, seen = {}
Hooks:Add("Hit", {}, function() error("broken mod") end)
Hooks:Add("Hit", context, function(self, ...) seen = { self = self, n = select("#", ...), ... } end)
local private = Hooks.new()
private:Add("Hit", context, function() seen = nil end)
Hooks:Call("Hit", 1, nil, 3, nil)
assert(seen.self == context and seen.n == 4 and seen[3] == 3)
Hooks:Call("NobodyListens")
Hooks:Remove("NobodyListens", context)
print("ok")
