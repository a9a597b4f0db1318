-- Computes many numbers in every way that a script can, and returns a checksum of their bits for each way.
local sums, buffer = {}, VectorBuffer()

local function add(name, ...)
  local sum = sums[name] or 0
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    buffer:Clear()
    if type(value) == "number" then
      buffer:WriteDouble(value)
      buffer:WriteFloat(math.min(math.max(value, -1e38), 1e38))
      buffer:WriteVariant(Variant(value))
    else
      buffer:WriteString(tostring(value))
    end
    buffer:Seek(0)
    while not buffer:IsEof() do sum = (sum * 257 + buffer:ReadUByte() + 1) % 2147483647 end
  end
  sums[name] = sum
end

math.randomseed(20)
local function any(scale) return math.ldexp(math.random() * 2 - 1, math.random(-scale, scale)) end
local zero = 0
local inputs = { 0, -zero, 1, -1, 0.5, 2, 10, math.pi, math.huge, -math.huge, zero / zero, 5e-324, 1e308, 2 ^ 53 }
for i = 1, 600 do inputs[#inputs + 1] = any(i % 3 == 0 and 1070 or i % 3 == 1 and 40 or 3) end

for i, x in ipairs(inputs) do
  local y = inputs[i * 7 % #inputs + 1]
  for name in ("abs acos asin atan ceil cos cosh deg exp floor frexp log log10 modf rad sin sinh sqrt tan tanh"):gmatch("%S+") do
    add("math", math[name](x))
  end
  add("math", math.atan2(x, y), math.fmod(x, y), math.pow(x, y), math.ldexp(x, -i * 2), math.min(x, y), math.max(x, y))
  add("operators", x + y, x - y, x * y, x / y, x % y, x ^ y, -x, math.abs(x) ^ any(2), x * y + x, bit.tobit(x))
  add("text", tostring(x), ("%.17g %e %.3f"):format(x, x, y), tonumber(("%.25e"):format(x)))
  add("text", tonumber(("0x%x.%xp%d"):format(math.random(2 ^ 50), math.random(2 ^ 30), math.random(-1130, 980))))
  add("operators", loadstring(("return %.17g ^ %.17g"):format(math.abs(any(3)), any(3)))())
end

for _ = 1, 200 do
  local u, v, t = Vector3(any(8), any(8), any(8)), Vector3(any(2), any(2), any(2)), math.random()
  add("vectors", u + v * t, u / v, u:Length(), u:Normalized(), u:DotProduct(v), u:CrossProduct(v), u:Angle(v))
  add("vectors", u:Lerp(v, t), u:DistanceToPoint(v), u:ProjectOntoAxis(v), Vector2(u.x, u.y):Angle(Vector2(v.x, v.y)))

  local p, q, r = Quaternion(u), Quaternion(any(1), any(1), any(1), any(1)), Quaternion()
  r:FromLookRotation(u, v)
  add("rotations", p, r, p * q, q * v, q:Length(), q:Normalized(), q:Inverse(), p:DotProduct(q), q:EulerAngles())
  add("rotations", q:Axis(), q:Angle(), p:Slerp(q, t), p:Nlerp(q, t), Quaternion(u.x, v), Quaternion(u, v))
end
return sums
