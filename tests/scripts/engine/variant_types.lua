-- frames: 0
-- The type that each Lua value gets in a Variant, and what cannot be stored.
local function fails(pattern, f, ...)
  local worked, message = pcall(f, ...)
  assert(not worked and message:find(pattern), message or "it worked")
end
local cases = {
  { true, "Bool" }, { false, "Bool" }, { -2 ^ 31, "Int" }, { 2 ^ 31 - 1, "Int" }, { 2 ^ 31, "Double" },
  { 0.1, "Double" }, { 1 / 0, "Double" }, { "3", "String" }, { "", "String" }, { StringHash("Update"), "Int" },
  { { 0, 255 }, "Buffer" }, { VectorBuffer(), "Buffer" }, { { "1", "" }, "StringVector" },
  { { 0, 256 }, "VariantVector" }, { { -1 }, "VariantVector" }, { { 1, 2.5 }, "VariantVector" },
  { { "a", 1 }, "VariantVector" }, { { 1, "2" }, "VariantVector" }, { { { 1 } }, "VariantVector" },
  { {}, "VariantVector" }, { { 1, nil, 3 }, "VariantVector" }, { VariantMap(), "VariantMap" },
  { Vector2(), "Vector2" }, { Vector3.UP, "Vector3" }, { Quaternion(), "Quaternion" }, { Variant(), "None" },
}
local map, boxed = VariantMap(), Variant()
for i, case in ipairs(cases) do
  map.it = case[1]
  boxed:Set(case[1])
  assert(map.it.typeName == case[2] and Variant(case[1]).typeName == case[2] and boxed:GetTypeName() == case[2], i)
  assert(boxed == map.it and boxed ~= Variant("other"), i)
end
assert(Variant(nil).typeName == "None" and Variant().empty and not Variant(false):IsEmpty())
assert(1 / Variant(-1 / math.huge):Get() == -math.huge and Variant(2 ^ 53 - 1):Get() == 2 ^ 53 - 1)

Thing = ScriptObject()
local loop, deep, deleted = { 1 }, {}, Vector2()
loop[2] = loop
for _ = 1, 10000 do deep = { deep } end
deleted:delete()
map.it = "kept"
boxed:Set("kept")
for _, case in ipairs {
  { print, "function cannot be stored" }, { coroutine.create(function() end), "thread cannot be stored" },
  { newproxy(), "userdata cannot be stored" }, { Vector2, "cannot be stored" }, { { 1, 2, x = 3 }, "x" },
  { { 1, { "a", print } }, "%[2%]%[2%].*function" }, { loop, "itself" }, { deep, "nested" },
  { { [1e9] = true }, "array" }, { deleted, "Vector2 that no longer" }, { CreateScriptObject("Thing"), "array" },
} do
  fails(case[2], function() map.it = case[1] end)
  fails(case[2], function() boxed:Set(case[1]) end)
  fails(case[2], Variant, case[1])
end
assert(map.it:GetString() == "kept" and boxed:GetString() == "kept")
print("ok")
