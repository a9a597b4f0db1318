-- What the other scripts share.
local field = { WIDTH = 40, HEIGHT = 16 }

---@param from Entity
---@param glyph string
---@param speed number rows in a second, upwards
function field.fire(from, glyph, speed)
  world:spawn {
    Transform = { translation = from.Transform.translation },
    Glyph = glyph, Side = from.Side, Shot = { speed = speed }, Script = "shot.lua",
  }
end

---@return boolean
function field.is_playing() return world.Game.outcome == "Playing" end

return field
