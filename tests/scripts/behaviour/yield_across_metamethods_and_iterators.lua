-- Every metamethod that Lua code triggers, and the iterator of a generic for,
-- can yield, and gives its result to the operation that was under way.
local stored
local function answer(value) return function() coroutine.yield() return value end end
local meta = {
  __index = answer("index"), __add = answer("add"), __sub = answer("sub"), __mul = answer("mul"),
  __div = answer("div"), __mod = answer("mod"), __pow = answer("pow"), __unm = answer("unm"),
  __len = answer("len"), __call = answer("call"), __tostring = answer("text"),
  __eq = answer(1), __lt = answer(nil),
  __newindex = function(_, key, value) coroutine.yield() stored = key .. value end,
  __concat = function(left, right)
    coroutine.yield()
    return (type(left) == "userdata" and "<" or left) .. (type(right) == "userdata" and ">" or right)
  end,
}
local a = newproxy(true)
local b = newproxy(a)
for event, handler in pairs(meta) do getmetatable(a)[event] = handler end

local function expect(yields, expected, operation)
  local thread, count = coroutine.create(operation), -1
  local ok, result
  repeat
    ok, result = coroutine.resume(thread)
    assert(ok, result)
    count = count + 1
  until coroutine.status(thread) == "dead"
  assert(count == yields and result == expected, tostring(expected) .. " came as " .. tostring(result))
end

expect(3, "indexindexindex", function() return a.field .. a[1] .. a[b] end)
expect(1, "key1", function() a.key = 1 return stored end)
expect(7, "addsubmuldivmodpowunm", function() return a + 1 .. 1 - a .. a * b .. a / 2 .. a % 2 .. a ^ 2 .. -a end)
expect(3, "lencalltext", function() return #a .. a() .. tostring(a) end)
expect(2, "x1<y<z2", function() return "x" .. 1 .. a .. "y" .. b .. "z" .. 2 end)
expect(1, true, function() return a == b end)
expect(1, false, function() return a ~= b end)
expect(1, false, function() return a < b end)
expect(1, true, function() return a <= b end) -- as not (b < a)
expect(1, "index", setfenv(function() return missing end, setmetatable({}, meta)))
expect(4, 6, function()
  local sum = 0
  for i in function(_, i) coroutine.yield() return i < 3 and i + 1 or nil end, nil, 0 do sum = sum + i end
  return sum
end)
expect(1, nil, function() return setmetatable({}, { __index = coroutine.yield }).field end)
expect(1, nil, function() for _ in coroutine.yield do return "looped" end end)
print("ok")
