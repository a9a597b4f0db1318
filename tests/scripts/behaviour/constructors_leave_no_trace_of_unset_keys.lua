-- Keys that a constructor, or the code after it, is about to set are absent until
-- then, and the same constructor gives the same order every time.
local assigned = {}
local class = { __newindex = function(t, key, value) assigned[#assigned + 1] = key rawset(t, key, value) end }
local function keys(t)
  local found = {}
  for key in pairs(t) do found[#found + 1] = key end
  return table.concat(found, " ")
end

local function make(optional)
  local self = setmetatable({ 1, name = "box", tag = optional, { inner = 2 } }, class)
  assert(self.width == nil and #keys(self) == (optional and 12 or 8))
  collectgarbage()
  self.width = 3
  self.height = optional or 4
  self[1.5] = 5
  return self
end

local first = keys(make())
for _ = 1, 4 do
  assigned = {}
  local made = make()
  assert(keys(made) == first and table.concat(assigned, " ") == "width height 1.5")
  assert(made.name == "box" and made.width == 3 and made.height == 4 and made[2].inner == 2 and #made == 2)
  assert(make("x").tag == "x")
  local meta = { __index = { inherited = true } }
  assert(setmetatable({}, meta).inherited)
end
print("ok")
