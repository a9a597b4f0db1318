local field = require "field"

local Rules = ScriptObject()

---@param x number
---@param y number
---@return table
local function at(x, y) return { translation = Vector3(x, y) } end

function Rules:Start()
  world.Game.lives = 3
  world:spawn { Transform = at(field.WIDTH / 2, 0), Glyph = "A", Side = "Earth", Script = "ship.lua" }
  for row = 1, 3 do
    for column = 0, 6 do
      world:spawn {
        Transform = at(1 + 4 * column, field.HEIGHT - 2 * row),
        Glyph = "W", Side = "Space", Alien = true, Script = "alien.lua",
      }
    end
  end
  world:listen("Hit", self, self.OnHit)
end

---@param hit { shot: Entity, target: Entity, side: string }
function Rules.OnHit(_, hit)
  if not (hit.shot:is_alive() and hit.target:is_alive() and field.is_playing()) then return end
  local game = world.Game
  hit.shot:despawn()
  if hit.side == "Earth" then
    game.lives = game.lives - 1
    if game.lives == 0 then game.outcome = "Lost" end
  else
    hit.target:despawn()
    game.score = game.score + 10
    local next_alien = world:query("Alien")
    if not next_alien() then game.outcome = "Won" end
  end
end

return Rules
