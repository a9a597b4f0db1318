-- frames: 0
-- Quaternion: Euler angles in degrees, the other constructors, operators and methods.
local function fails(pattern, f, ...)
  local worked, message = pcall(f, ...)
  assert(not worked and message:find(pattern), message or "it worked")
end
local function near(a, b) return math.abs(a - b) < 1e-3 end
local function same(a, b) return (a - b):Length() < 1e-3 end
local X, Y, Z = Vector3.RIGHT, Vector3.UP, Vector3.FORWARD
assert(Quaternion() == Quaternion.IDENTITY and Quaternion().w == 1)
assert(same(Quaternion(0, 90, 0) * Z, X) and same(Quaternion(90, 0, 0) * Y, Z) and same(Quaternion(90) * X, Y))
local q = Quaternion(10, 20, 30)
assert(same(q, Quaternion(20, Y) * Quaternion(10, X * 5) * Quaternion(30, Z)) and Quaternion(Vector3(10, 20, 30)) == q)
assert(same(q:EulerAngles(), Vector3(10, 20, 30)))
assert(near(q:PitchAngle(), 10) and near(q:YawAngle(), 20) and near(q:RollAngle(), 30))
assert(same(Quaternion(Quaternion(90, 40, 0):EulerAngles()), Quaternion(90, 40, 0)))

local raw = Quaternion(1, 2, 3, 4)
local copy = Quaternion(raw)
copy.w = 5
assert(raw.w == 1 and raw.x == 2 and raw.y == 3 and raw.z == 4 and tostring(copy) == "5 2 3 4")
assert(raw + raw == raw * 2 and 2 * raw - raw == raw and -raw == raw * -1 and raw:Conjugate().x == -2)
assert(raw:LengthSquared() == 30 and raw:DotProduct(copy) == 34 and near(raw:Normalized():Length(), 1))
assert((raw * raw:Inverse()):Equals(Quaternion()) and same(q:Inverse() * (q * X), X))
assert(same(Quaternion(Z, X * 3) * Z, X) and same(Quaternion(Z, -Z) * Z, -Z))
assert(same(Quaternion(q * X, q * Y, q * Z), q))
local yaw = Quaternion(0, 90, 0)
assert(near(yaw:Angle(), 90) and same(yaw:Axis(), Y))
assert(near(Quaternion():Slerp(yaw, 1 / 3):YawAngle(), 30) and near(Quaternion():Nlerp(-yaw, 0.5, true):YawAngle(), 45))

copy:FromEulerAngles(10, 20, 30)
assert(copy == q)
copy:FromAngleAxis(90, Y)
assert(same(copy, yaw))
copy:FromRotationTo(X, Y)
assert(same(copy * X, Y))
copy:FromAxes(X, Y, Z)
assert(same(copy, Quaternion()))
assert(copy:FromLookRotation(X) and same(copy, yaw) and not copy:FromLookRotation(Vector3()) and same(copy, yaw))
assert(copy:FromLookRotation(Y, Y) and same(copy * Z, Y))

local zero = Quaternion(0, 0, 0, 0)
assert(zero * X == X and not zero:Normalized():IsNaN() and not zero:Slerp(zero, 0.5):IsNaN())
assert(Quaternion(90, Vector3()) == Quaternion() and Quaternion(Vector3(), X) == Quaternion())
fails("Quaternion", Quaternion, "north", 1)
print("ok")
