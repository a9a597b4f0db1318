-- frames: 0
-- Reading past the end and writing what does not fit are errors that change nothing.
local function fails(pattern, f, ...)
  local worked, message = pcall(f, ...)
  assert(not worked and message:find(pattern), message or "it worked")
end
local buffer = VectorBuffer()
for name in ([[Bool Byte UByte Short UShort Int UInt Float Double String Line StringHash Vector2 Vector3
               Quaternion Variant VariantMap]]):gmatch("%w+") do
  fails("past the end", buffer["Read" .. name], buffer)
end
buffer:Write("abcdefg")
buffer:Seek(1)
for _, name in ipairs { "Double", "String", "Vector2" } do fails("past the end", buffer["Read" .. name], buffer) end
fails("past the end", buffer.Read, buffer, 2 ^ 31)
fails("past the end", buffer.Seek, buffer, 8)
fails("%-1", buffer.Seek, buffer, -1)
fails("read%-only", function() buffer.size = 0 end)
for _, case in ipairs {
  { "Byte", 128 }, { "UByte", -1 }, { "Short", 2 ^ 15 }, { "UShort", 2 ^ 16 }, { "Int", 2.5 }, { "UInt", 2 ^ 32 },
  { "Float", 1e300 }, { "Double", "1" }, { "Bool" }, { "String", 1 }, { "Vector3", Vector2() }, { "VariantMap", {} },
} do
  fails("expected", buffer["Write" .. case[1]], buffer, case[2])
end

local cyclic, deep, shared = VariantMap(), VariantMap(), VariantMap()
cyclic.list = { 1, cyclic }
for level = 1, 1000 do
  local above = VariantMap()
  above.below, deep = deep, above
  if level <= 60 then
    above = VariantMap()
    above.left, above.right, shared = shared, shared, above
  end
end
fails("contains itself", buffer.WriteVariantMap, buffer, cyclic)
fails("contains itself", buffer.WriteVariant, buffer, cyclic)
fails("nested more than 128", buffer.WriteVariantMap, buffer, deep)
fails("shared parts", buffer.WriteVariantMap, buffer, shared)
assert(buffer.size == 7 and buffer.position == 1 and buffer:ReadUByte() == 98)
print("ok")
