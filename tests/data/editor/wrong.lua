-- LuaLS must flag each line that names a diagnostic, and no other.
world.scores("soon") -- param-type-mismatch
world.scores() -- missing-parameter
world.drop_loot({}, { 1, 2 }, "green") -- param-type-mismatch
world.drop_loot({ { count = 2 } }, { 1, 2 }) -- missing-fields
world.draw(7) -- param-type-mismatch
world.drop_lot({}) -- undefined-field
math.clamp(world.TITLE, 0, 1) -- param-type-mismatch
net["send-raw"](true) -- param-type-mismatch
wait("long") -- param-type-mismatch

local point = Point(1)
local npc = Npc(point)
npc:move("north") -- param-type-mismatch
npc:follow(point) -- param-type-mismatch
npc:follow(point + point) -- param-type-mismatch
Npc:new(3) -- param-type-mismatch
point.x = "far" -- assign-type-mismatch
print(point.z) -- undefined-field
bit.band("one", 2) -- param-type-mismatch
utf8.length("text") -- undefined-field
