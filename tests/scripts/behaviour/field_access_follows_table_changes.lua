-- One instruction reads and writes the right field as tables of different
-- shapes, and changing metatables, pass through it.
local function get(t) return t.key end
local function set(t, value) t.key = value end
local function call(t) return t:key() end
for size = 0, 40 do
  local t = {}
  for i = 1, size do t["other" .. i] = i end
  assert(get(t) == nil)
  set(t, size)
  assert(get(t) == size and rawget(t, "key") == size)
  set(t, nil)
  collectgarbage("step")
  assert(get(t) == nil)
end

local root = { key = function() return "root" end }
local object = root
for _ = 1, 20 do
  object = setmetatable({}, { __index = object })
  assert(call(object) == "root")
end
local meta = getmetatable(object)
meta.__index = nil
assert(get(object) == nil and object[1] == nil)
meta.__index = function() return function() return "computed" end end
assert(call(object) == "computed" and object[1])
meta.__newindex = root
set(object, 1)
assert(root.key == 1 and rawget(object, "key") == nil)
print("ok")
