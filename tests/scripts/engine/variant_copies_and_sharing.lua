-- frames: 0
-- Arrays, buffers, variants and value classes are copied. Maps are shared, and kept alive.
local map, at, list, buffer, boxed = VariantMap(), Vector3(1, 2, 3), { "a" }, VectorBuffer(), Variant(1)
buffer:WriteInt(5)
map.at, map.list, map.buffer, map.boxed, map.mixed = at, list, buffer, boxed, { at, 1 }
at.x, list[1] = 9, "b"
buffer:WriteInt(6)
boxed:Set(2)
map.at:GetVector3().y = 9
map.list:Get()[1] = "c"
map.buffer:GetBuffer():WriteInt(7)
map.mixed:GetVariantVector()[1]:Set(0)
assert(map.at:Get() == Vector3(1, 2, 3) and map.list:Get()[1] == "a" and map.boxed:Get() == 1)
assert(map.buffer:GetBuffer().size == 4 and map.buffer:GetBuffer():ReadInt() == 5)
assert(map.mixed:Get()[1] == Vector3(1, 2, 3))

map.inner = VariantMap()
map.inner:GetVariantMap().word = ("x"):rep(100)
local orphan = (function()
  local owner = VariantMap()
  owner.word = ("y"):rep(100)
  return owner.word
end)()
collectgarbage()
assert(#map.inner:GetVariantMap().word:GetString() == 100 and #orphan:GetString() == 100)

local shared = { true }
for _ = 1, 100 do shared = { shared, shared } end
map.shared = shared
shared = map.shared:Get()
for _ = 1, 100 do shared = shared[2] end
assert(shared[1] == true)
print("ok")
