-- Two teams wear each other down, and heal on orbs. Run with --watch, and edit this while it plays.

-- luacheck: read globals CreateScriptObject Hooks HEIGHT ScriptObject WIDTH runProcess spawn waitSeconds
-- luacheck: globals Fighter Orb

local FULL_HEALTH, TEAM_SIZE = 100, 9
local COLORS = { red = { 255, 107, 92 }, blue = { 84, 178, 255 }, orb = { 132, 232, 140 }, spark = { 255, 214, 102 } }

--- The health that each team has left.
---@type table<string, number>
local strength = { red = 0, blue = 0 }

---@param name string
---@param opacity number from 0 to 1
---@return integer[]
local function color(name, opacity)
  local red, green, blue = unpack(COLORS[name] or { 255, 255, 255 })
  return { red, green, blue, math.floor(255 * math.max(0, math.min(1, opacity))) }
end

--- A ring that widens and fades. It is a hook for as long as a task waits.
---@param x number
---@param y number
local function spark(x, y)
  local ring = { age = 0 }
  Hooks:Add("Update", ring, function(self, dt) self.age = self.age + dt end)
  Hooks:Add("PostDraw", ring, function(self, draw)
    draw:Add { type = "Ring", x = x, y = y, radius = 5 + 60 * self.age, width = 2.5,
      color = color("spark", 1 - self.age / 0.6) }
  end)
  runProcess(function()
    waitSeconds(0.6)
    Hooks:Remove("Update", ring)
    Hooks:Remove("PostDraw", ring)
  end)
end

Hooks:Add("Draw", "floor", function(_, draw)
  draw:Add { type = "Box", x = 0, y = 0, width = WIDTH, height = HEIGHT, color = { 20, 24, 36, 255 } }
  local faint = color("white", 0.05)
  for x = 50, WIDTH, 50 do draw:Add { type = "Line", from = { x, 0 }, to = { x, HEIGHT }, width = 1, color = faint } end
  for y = 25, HEIGHT, 50 do draw:Add { type = "Line", from = { 0, y }, to = { WIDTH, y }, width = 1, color = faint } end
  draw:Add { type = "Ring", x = WIDTH / 2, y = HEIGHT / 2, radius = 100, width = 2, color = color("white", 0.1) }
end)

Fighter = ScriptObject()

-- The hooks call methods by name, so that a reload changes them too. They go with the object.
function Fighter:Start()
  self.health, self._trail = 0, {}
  self:Heal(FULL_HEALTH)
  self.node.hooks:Add("Collision", self, function(_, other, speed) self:OnCollision(other, speed) end)
  Hooks:Add("Draw", self, function(_, draw) self:Draw(draw) end)
end

---@param amount number
function Fighter:Heal(amount)
  local health = math.max(0, math.min(FULL_HEALTH, self.health + amount))
  strength[self.node.team] = strength[self.node.team] + health - self.health
  self.health = health
  if health == 0 then self.node:Remove() end
end

---@param other table
---@param speed number
function Fighter:OnCollision(other, speed)
  if other.team == nil then
    self:Heal(30)
  elseif other.team ~= self.node.team then
    self:Heal(-speed / 9)
  end
end

function Fighter:PostUpdate()
  table.insert(self._trail, 1, { self.node.x, self.node.y })
  self._trail[24] = nil
end

---@param draw table
function Fighter:Draw(draw)
  local body, trail = self.node, self._trail
  for at = 1, #trail - 1 do
    local left = 1 - at / #trail
    draw:Add { type = "Line", from = trail[at], to = trail[at + 1], width = 1.4 * body.radius * left,
      color = color(body.team, 0.1 * left) }
  end
  draw:Add { type = "Ring", x = body.x, y = body.y, radius = body.radius, width = 2, color = color(body.team, 1) }
  draw:Add { type = "Disc", x = body.x, y = body.y, radius = (body.radius - 3) * self.health / FULL_HEALTH,
    color = color(body.team, 1) }
end

Orb = ScriptObject()

function Orb:Start()
  self.node.hooks:Add("Collision", self, function() self.node:Remove() end)
  Hooks:Add("Draw", self, function(_, draw)
    draw:Add { type = "Disc", x = self.node.x, y = self.node.y, radius = 13, color = color("orb", 0.15) }
    draw:Add { type = "Disc", x = self.node.x, y = self.node.y, radius = 5, color = color("orb", 1) }
  end)
end

Hooks:Add("ObjectCreated", "sparks", function(_, body)
  body.hooks:Add("Collision", "sparks", function(_, other)
    if body.team == "red" and other.team == "blue" then spark((body.x + other.x) / 2, (body.y + other.y) / 2) end
  end)
end)

Hooks:Add("GUIDraw", "strength", function(_, draw)
  local red, blue = 300 * strength.red / (TEAM_SIZE * FULL_HEALTH), 300 * strength.blue / (TEAM_SIZE * FULL_HEALTH)
  draw:Add { type = "Box", x = WIDTH / 2 - 308, y = 10, width = 616, height = 16, color = { 0, 0, 0, 160 } }
  draw:Add { type = "Box", x = WIDTH / 2 - 4 - red, y = 14, width = red, height = 8, color = color("red", 1) }
  draw:Add { type = "Box", x = WIDTH / 2 + 4, y = 14, width = blue, height = 8, color = color("blue", 1) }
end)

for place = 1, TEAM_SIZE do
  for _, side in ipairs { { team = "red", heading = 1 }, { team = "blue", heading = -1 } } do
    local body = spawn {
      x = WIDTH / 2 - side.heading * math.random(220, 340), y = place * HEIGHT / (TEAM_SIZE + 1),
      vx = side.heading * math.random(120, 240), vy = math.random(-90, 90), radius = math.random(13, 21),
    }
    -- After a reload, a body that has fallen since is handed back too.
    if body:is_alive() then body.team = side.team end
    CreateScriptObject(body, "Fighter")
  end
end

runProcess(function()
  while true do
    CreateScriptObject(spawn { x = math.random(30, WIDTH - 30), y = math.random(50, HEIGHT - 30), radius = 6 }, "Orb")
    waitSeconds(0.4)
  end
end)
