-- frames: 0
-- Vector2 and Vector3: constructors, fields, operators, methods and constants.
local function fails(pattern, f, ...)
  local worked, message = pcall(f, ...)
  assert(not worked and message:find(pattern), message or "it worked")
end
local function near(a, b) return math.abs(a - b) < 1e-4 end
local a, b = Vector3(1, 2, 2), Vector3(4, -6, 8)
local copy = Vector3(a)
copy.z = 7
assert(a.z == 2 and copy.z == 7 and Vector3() == Vector3.ZERO and a ~= copy and a ~= Vector2(1, 2))
assert(Vector3(1, 2) == Vector3(Vector2(1, 2)) and Vector3(Vector2(1, 2), 2) == a)
assert(a + b == Vector3(5, -4, 10) and a - b == Vector3(-3, 8, -6) and -a == Vector3(-1, -2, -2))
assert(a * 2 == Vector3(2, 4, 4) and 2 * a == a * 2 and a * b == Vector3(4, -12, 16))
assert(b / 2 == Vector3(2, -3, 4) and b / a == Vector3(4, -3, 4))
assert(a:Length() == 3 and a:LengthSquared() == 9 and a:DotProduct(b) == 8 and a:AbsDotProduct(b) == 32)
assert(a:Normalized():Equals(a / 3) and not a:Equals(b) and Vector3():Normalized() == Vector3.ZERO)
assert(Vector3.RIGHT:CrossProduct(Vector3.UP) == Vector3.FORWARD and Vector3.FORWARD.z == 1)
assert(-Vector3.LEFT - Vector3.DOWN - Vector3.BACK == Vector3.ONE and b:Abs() == Vector3(4, 6, 8))
assert(a:Lerp(b, 0.5) == Vector3(2.5, -2, 5) and a:DistanceToPoint(copy) == 5 and b:ProjectOntoAxis(Vector3.UP) == -6)
assert(near(Vector3.UP:Angle(Vector3(1, 1, 0)), 45) and a:Angle(a) == 0)
assert((Vector3() / 0):IsNaN() and (a / 0):IsInf() and not a:IsNaN() and not a:IsInf())
assert(tostring(Vector3(0, 1, -1) / 0) == "nan inf -inf")
assert(tostring(Vector3(0.1, -2, 1e20)) == "0.1 -2 1e20" and (-Vector2.UP):ToString() == "0 -1")

local flat = Vector2(Vector2(3, 4))
assert(flat:Length() == 5 and flat:DotProduct(Vector2.UP) == 4 and 2 * flat - flat / 1 == flat)
assert(near(Vector2.UP:Angle(Vector2.RIGHT), 90) and near(Vector2.RIGHT:Angle(Vector2.UP), 90))
flat:Normalize()
assert(near(flat.x, 0.6) and near(flat.y, 0.8))

fails("read%-only", function() Vector3.UP.y = 2 end)
fails("read%-only", Vector3.Normalize, Vector3.ONE)
fails("Length", function() return a:Lenght() end)
fails("'z'", function() flat.z = 1 end)
fails("Vector2", function() return a + flat end)
local up = Vector3(Vector3.UP)
up.y = 2
assert(Vector3.UP.y == 1)
print("ok")
