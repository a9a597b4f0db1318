-- frames: 3
-- An object that is made anywhere in a frame gets one `DelayedStart`, before its first update of any kind.
local UPDATES = { "Update", "FixedUpdate", "FixedPostUpdate", "PostUpdate" }
local made, frames = {}, 0
for _, update in ipairs(UPDATES) do
  local class = ScriptObject()
  function class:DelayedStart() self.starts = (self.starts or 0) + 1 end
  class[update] = function(self) self.starts_before = self.starts_before or self.starts or 0 end
  _G["Has" .. update] = class
end
local function spawn()
  if frames > 0 then return end
  for _, update in ipairs(UPDATES) do made[#made + 1] = CreateScriptObject("Has" .. update) end
end
Gun = ScriptObject()
Gun.DelayedStart = spawn
for _, update in ipairs(UPDATES) do
  Gun[update] = spawn
  Hooks:Add(update, "spawn", spawn)
end
CreateScriptObject("Gun")
Hooks:Add("PostUpdate", "check", function()
  frames = frames + 1
  if frames == 1 then assert(made[8].starts_before == 1, "one made in Update has PostUpdate in that frame") end
  if frames < 3 then return end
  assert(#made == 36)
  for at, object in ipairs(made) do assert(object.starts == 1 and object.starts_before == 1, at) end
  print("ok")
end)
