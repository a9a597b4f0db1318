-- frames: 2
-- reports: on purpose
-- An error in any method leaves the object alive, and the other objects and phases running.
local counts = {}
Bad, Good = ScriptObject(), ScriptObject()
local methods = { "Start", "DelayedStart", "Update", "FixedUpdate", "FixedPostUpdate", "PostUpdate", "Stop" }
for _, method in ipairs(methods) do
  Good[method] = function() counts[method] = (counts[method] or 0) + 1 end
  Bad[method] = function() Good[method](); error({ message = "on purpose" }) end
end
local made, frames = {}, 0
for index = 1, 100 do made[index] = CreateScriptObject(index % 3 == 0 and "Good" or "Bad") end
Hooks:Add("PostUpdate", made, function()
  frames = frames + 1
  if frames < 2 then return end
  for _, object in ipairs(made) do object:Destroy() end
  for _, method in ipairs(methods) do assert(counts[method] == (method:find("Update") and 200 or 100), method) end
  print("ok")
end)
