local field = require "field"

local RELOAD_SECONDS = 0.3

local Ship = ScriptObject()

function Ship:Update()
  local keys, position = world.Keys, self.node.Transform.translation
  if keys.left then position.x = math.max(0, position.x - 1) end
  if keys.right then position.x = math.min(field.WIDTH - 1, position.x + 1) end
  if keys.fire and not self.is_reloading and field.is_playing() then
    field.fire(self.node, "|", 24)
    self.is_reloading = true
    runProcess(function()
      waitSeconds(RELOAD_SECONDS)
      self.is_reloading = false
    end)
  end
end

return Ship
