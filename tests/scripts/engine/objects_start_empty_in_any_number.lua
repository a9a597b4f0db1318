-- frames: 1
-- Objects of classes with few and many fields are each a table of their own, and the tables that were
-- made ahead for them go when they do.
local function used() collectgarbage(); collectgarbage(); return collectgarbage("count") end
local WIDTHS = { 0, 3, 7, 15, 40 }
for _, width in ipairs(WIDTHS) do
  local class = ScriptObject()
  function class:Start()
    assert(next(self) == "hooks" and next(self, "hooks") == nil)
    for field = 1, width do self["field" .. field] = field end
  end
  _G["Wide" .. width] = class
  CreateScriptObject("Wide" .. width)
end

local before, made = used(), {}
for index = 1, 4000 do
  local object = CreateScriptObject("Wide" .. WIDTHS[index % #WIDTHS + 1])
  assert(not made[object])
  made[object] = true
end
for object in pairs(made) do object:Destroy() end
made = nil -- luacheck: ignore
assert(used() - before < 48, used() - before)
print("ok")
