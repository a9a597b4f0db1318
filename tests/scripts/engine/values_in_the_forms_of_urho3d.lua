-- frames: 0
-- A form that Urho3D's bindings have does the same here, or is an error. No argument is ignored.
local function fails(pattern, f, ...)
  local worked, message = pcall(f, ...)
  assert(not worked and message:find(pattern), message or "it worked")
end

for _, case in ipairs {
  { "Int", "5", "Int", 5 }, { "int", -7, "Int", -7 }, { "Float", "0.5", "Float", 0.5 }, { "Double", 3, "Double", 3 },
  { "Double", 0.1, "Double", 0.1 }, { "Bool", "True", "Bool", true }, { "Bool", 0, "Bool", false },
  { "String", 12, "String", "12" }, { "String", "a b", "String", "a b" },
  { "Vector2", "1 2", "Vector2", Vector2(1, 2) }, { "Vector3", "1 2 3", "Vector3", Vector3(1, 2, 3) },
} do
  local variant = Variant(case[1], case[2])
  assert(variant.typeName == case[3] and variant:Get() == case[4], case[1])
end
assert(Variant("Int"):GetString() == "Int" and Variant():IsEmpty() and Variant(nil):IsEmpty())
local made = Variant:new("Int", "5")
assert(made:GetInt() == 5)
made:delete()
fails("one of the types", Variant, "Color", "1 1 1")
fails("type Int", Variant, "Int", 2.5)
fails("type Vector3", Variant, "Vector3", "1 2")
fails("a string or a number", Variant, "Int", {})
-- The constants for types, such as VAR_INT, are nil here.
fails("string", Variant, nil, "5")
fails("string", Variant, 1, "5")
for _, name in ipairs { "unsigned", "unsigned int", "uint", "UInt" } do
  assert(Variant(-1):Get(name) == 2 ^ 32 - 1)
end

local function boxed(entries) return Variant(VariantMap(entries)) end
assert(boxed { a = 1, b = VariantMap { c = "x" } } == boxed { a = 1, b = VariantMap { c = "x" } })
assert(boxed { a = 1, b = VariantMap { c = "x" } } ~= boxed { a = 1, b = VariantMap { c = "y" } })
assert(boxed { a = 1 } ~= boxed { b = 1 } and boxed { a = 1 } ~= boxed {} and boxed {} == boxed {})
local ring, other = VariantMap(), VariantMap()
ring.next, other.next = ring, other
assert(Variant(ring) == Variant(ring))
fails("nested more than", function() return Variant(ring) == Variant(other) end)

local source = VectorBuffer("abcdef")
source:Seek(1)
local part = VectorBuffer(source, 2)
assert(part.size == 2 and part.position == 0 and part:ReadLine() == "bc" and source.position == 3)
part = source:Read(2)
assert(part.size == 2 and part:ReadUByte() == 100 and source.position == 5)
assert(#part == 2 and part[1] == 100 and part[2] == 101 and part[0] == nil and part[3] == nil)
fails("past the end", VectorBuffer, source, 2)
fails("VectorBuffer", VectorBuffer, "abc", 2)
assert(source.position == 5 and VectorBuffer(source).size == 6)

local tagged = VectorBuffer()
tagged:WriteVariant(5)
tagged:Seek(0)
fails("no argument", tagged.ReadVariant, tagged, 1)
fails("no argument", tagged.ReadVariant, tagged, nil)
assert(tagged:ReadVariant():GetInt() == 5)

-- What is not here is an error, and never nil.
for object, names in pairs {
  [Variant(1)] = "type zero GetType IsZero GetInt64 GetColor",
  [source] = "name checksum Tell SeekRelative SetData Resize ReadVLE ReadBuffer WriteLine WriteVariantData",
  [StringHash("a")] = "ToHash",
} do
  for name in names:gmatch("%w+") do fails(name, function() return object[name] end) end
end
assert(not pcall(function() return StringHash("a") + StringHash("b") end))
assert(not pcall(function() return StringHash:Calculate("a") end))
assert(not pcall(VariantMap, ring, other))
print("ok")
