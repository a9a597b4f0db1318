-- frames: 0
-- Calls nest, each with its own view of what was added; adding again replaces; sets are independent.
local log = {}
local function say(text) return function(_, ...) log[#log + 1] = text .. select("#", ...) end end
Hooks:Add("Tick", "a", function(_, depth)
  log[#log + 1] = "a" .. depth
  if depth == 1 then
    Hooks:Add("Tick", "late", say "late")
    Hooks:Call("Tick", 2, nil)
  end
end)
Hooks:Add("Tick", "b", say "old")
Hooks:Add("Tick", false, say "c")
Hooks:Add("Tick", "b", say "b")
Hooks:Call("Tick", 1)
assert(table.concat(log, " ") == "a1 a2 b2 c2 late2 b1 c1", table.concat(log, " "))

log = {}
local set = Hooks.new()
set:Add("Tick", "x", function()
  set:Remove("Tick", "y")
  set:Add("Tick", "y", say "again")
  set:Remove("Tick", "x")
end)
set:Add("Tick", "y", say "y")
set:Call("Tick")
assert(#log == 0, "what is removed and added again is new, and waits")
Hooks.Call(set, "Tick", unpack({}, 1, 300))
Hooks.new():Call("Tick")
Hooks.new():Remove("Tick", nil)
assert(table.concat(log, " ") == "again300" and next(set) == nil)
print("ok")
