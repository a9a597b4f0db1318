-- frames: 0
-- A buffer reads back what it wrote, little-endian, and seeks.
local buffer = VectorBuffer()
assert(buffer.size == 0 and buffer.position == 0 and buffer.eof)
local cases = {
  { "Bool", true, 1 }, { "Bool", false, 1 }, { "Byte", -128, 1 }, { "UByte", 255, 1 }, { "Short", -32768, 2 },
  { "UShort", 65535, 2 }, { "Int", -2 ^ 31, 4 }, { "UInt", 2 ^ 32 - 1, 4 }, { "Float", 1.5, 4 }, { "Double", 0.1, 8 },
  { "String", "", 1 }, { "String", "né", 4 }, { "String", "a\0\192\128\192", 8 }, { "StringHash", StringHash("x"), 4 },
  { "Vector2", Vector2(1, 2), 8 }, { "Vector3", Vector3(1, 2, 3), 12 }, { "Quaternion", Quaternion(10, 20, 30), 16 },
  { "Variant", Variant(), 1 }, { "Variant", Variant(7), 5 },
}
for i, case in ipairs(cases) do
  local before = buffer.size
  assert(buffer["Write" .. case[1]](buffer, case[2]) == true)
  assert(buffer.size == before + case[3] and buffer.position == buffer.size, i)
end
buffer:Seek(0)
for i, case in ipairs(cases) do assert(not buffer.eof and buffer["Read" .. case[1]](buffer) == case[2], i) end
assert(buffer.eof and buffer:IsEof() and buffer:GetSize() == buffer:GetPosition())

buffer:Clear()
buffer:WriteUInt(0x04030201)
buffer:Seek(3)
buffer:WriteUShort(0x0605)
buffer:WriteQuaternion(Quaternion.IDENTITY)
buffer:Seek(0)
assert(table.concat(buffer:ReadBytes(9), " ") == "1 2 3 5 6 0 0 128 63" and buffer.size == 21)

local map, inner = VariantMap(), VariantMap()
inner.at = Vector3(1, 2, 3)
local values = { true, -7, 0.1, "a\0b", { 1, 2 }, { "x", "" }, { 300, { "y" }, {} }, StringHash(4e9), Variant() }
for i, value in ipairs(values) do map[i] = value end
map.one, map.two = inner, { inner }
buffer:Clear()
buffer:WriteVariantMap(map)
buffer:WriteVariant(map)
buffer:WriteVariant("plain")
buffer:Seek(0)
for _, back in ipairs { buffer:ReadVariantMap(), buffer:ReadVariant():GetVariantMap() } do
  for i in ipairs(values) do assert(back[i] == map[i] and back[i].typeName == map[i].typeName, i) end
  assert(back.one:Get().at:Get() == Vector3(1, 2, 3) and back.two:Get()[1].at == inner.at)
end
assert(buffer:ReadVariant():GetString() == "plain" and buffer.eof)

local text = VectorBuffer("one\r\n\ntwo")
assert(text:ReadLine() == "one" and text:ReadLine() == "" and text:ReadLine() == "two" and text.eof)
assert(text:Write { 1, 2 } == 2 and VectorBuffer(text).size == 11 and VectorBuffer(text).position == 0)
print("ok")
