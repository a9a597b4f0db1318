-- frames: 0
-- A map is indexed by a string, an unsigned integer or a StringHash, and any string is a key.
local function fails(pattern, f, ...)
  local worked, message = pcall(f, ...)
  assert(not worked and message:find(pattern), message or "it worked")
end
local map, hash = VariantMap(), StringHash("name")
map.name = "by string"
assert(map[hash]:GetString() == "by string" and map[hash.value]:GetString() == "by string")
map[hash.value] = "by number"
assert(map.name:GetString() == "by number" and map.Name == nil and map[7] == nil)
for _, key in ipairs { 0, 2 ^ 32 - 1, "delete", "is_alive", "new", "typeName", "a\0b", "\255", "3" } do
  assert(map[key] == nil)
  map[key] = key
  assert(map[key]:Get() == key)
end
assert(map[3] == nil and map.a == nil)
for _, key in ipairs { -1, 2.5, 2 ^ 32, 0 / 0, true, {}, Vector2() } do
  fails("expected", function() map[key] = 1 end)
  fails("expected", function() return map[key] end)
end
map.name = nil
assert(map.name == nil)

map.a, map.b = 1, 2
map.a, map.b = map.b, map.a
assert(map.a:GetInt() == 2 and map.b:GetInt() == 1)
local copy = VariantMap(map)
copy.a:Set(9)
assert(map.a:GetInt() == 2 and copy.b:GetInt() == 1)

VariantMap.delete(copy)
fails("deleted", function() return copy.a end)

assert(StringHash("").value == 0 and StringHash() == StringHash.ZERO)
assert(StringHash("\255").value == 255 and StringHash("a") ~= StringHash("A"))
local expected, long = 0, "NodeCollisionStart"
for i = 1, #long do expected = (expected * 65599 + long:byte(i)) % 2 ^ 32 end
assert(StringHash(long).value == expected and StringHash(expected) == StringHash(StringHash(long)))
assert(tostring(StringHash("a")) == "00000061" and StringHash("a") < StringHash("b"))
fails("read%-only", function() hash.value = 1 end)
print("ok")
