-- frames: 0
-- Each getter gives its type and names both on another; Get unboxes; Set assigns in place.
local function fails(pattern, f, ...)
  local worked, message = pcall(f, ...)
  assert(not worked and message:find(pattern), message or "it worked")
end
local inner = VariantMap()
local held = {
  Bool = true, String = "a\0b", StringVector = { "a" }, VariantVector = { true }, VariantMap = inner,
  Buffer = { 1 }, Vector2 = Vector2(), Vector3 = Vector3(), Quaternion = Quaternion(),
}
for name, value in pairs(held) do
  local boxed = Variant(value)
  assert(boxed["Get" .. name](boxed))
  for other in pairs(held) do
    if other ~= name then fails(other .. ", got " .. name, boxed["Get" .. other], boxed) end
  end
  for _, other in ipairs { "Int", "UInt", "Float", "Double", "StringHash", "Ptr", "VoidPtr" } do
    fails(other .. ", got " .. name, boxed["Get" .. other], boxed)
  end
  fails(name .. ", got None", Variant["Get" .. name], Variant())
  fails(name .. ", got Int", boxed["Get" .. name], Variant(1))
end

local three = Variant(3)
assert(three:GetInt() == 3 and three:GetUInt() == 3 and three:GetFloat() == 3 and three:GetDouble() == 3)
assert(Variant(4e9):GetUInt() == 4e9 and Variant(0.1):GetFloat() == 0.1 and Variant(1e300):GetDouble() == 1e300)
fails("Int, got the Double 2.5", three.GetInt, Variant(2.5))
fails("Int, got the Double 4000000000", three.GetInt, Variant(4e9))
fails("UInt, got the Int %-1", three.GetUInt, Variant(-1))
fails("Float, got the Double 1e300", three.GetFloat, Variant(1e300))
fails("Int, got the Double", three.GetInt, Variant(0 / 0))

local high = StringHash(4e9)
assert(Variant(high):GetStringHash() == high and Variant(high):GetUInt() == 4e9)
assert(Variant(high):Get("StringHash") == high and Variant(4e9):Get("StringHash") == high)
assert(Variant(-1):Get() == -1 and Variant(-1):Get("unsigned") == 2 ^ 32 - 1)
fails("Node, got Int", three.Get, three, "Node")
fails("Buffer, got Int", three.Get, three, "VectorBuffer")
assert(Variant():Get() == nil and Variant(false):Get() == false and Variant(inner):Get() == inner)

local bytes = Variant { 7, 130 }
assert(bytes:GetBuffer():ReadUByte() == 7 and bytes:GetBuffer().position == 0 and bytes:GetBuffer().size == 2)
assert(#bytes:GetRawBuffer() == 2 and bytes:Get()[2] == 130 and bytes:Get("VectorBuffer"):ReadShort() == -32249)
local mixed = Variant { 1000, { "x" }, Vector2(1, 2), { 5 } }
assert(mixed:GetVariantVector()[1]:GetInt() == 1000 and mixed:GetVariantVector()[2].typeName == "StringVector")
local plain = mixed:Get()
assert(plain[1] == 1000 and plain[2][1] == "x" and plain[3] == Vector2(1, 2) and plain[4][1] == 5)
local empty = Variant {}
assert(#empty:GetStringVector() == 0 and #empty:GetRawBuffer() == 0 and empty:GetBuffer().eof)

local map = VariantMap()
map.n = 1
map.n:Set("now a string")
assert(map.n:GetString() == "now a string" and "it is " .. map.n == "it is now a string")
map.n:Set(map.n)
assert(tostring(map.n) == "now a string" and Variant(1.5) .. 2 == "1.52")
map.n:Set(nil)
assert(map.n.typeName == "None")
print("ok")
