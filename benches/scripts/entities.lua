-- A game's update loop: objects with inherited methods, fields and a little state.
local function class(parent)
  local new = setmetatable({}, parent)
  new.__index = new
  return new
end

local Entity = class()

function Entity:move(dt)
  local position, velocity = self.position, self.velocity
  position.x = position.x + velocity.x * dt
  position.y = position.y + velocity.y * dt
  if position.x < 0 or position.x > 100 then velocity.x = -velocity.x end
  if position.y < 0 or position.y > 100 then velocity.y = -velocity.y end
end

function Entity:distance_to(other)
  return math.abs(self.position.x - other.position.x) + math.abs(self.position.y - other.position.y)
end

function Entity:is_alive() return self.health > 0 end

function Entity:damage(amount) self.health = math.max(self.health - amount, 0) end

function Entity:update(dt) self:move(dt) end

local Monster = class(Entity)

function Monster:update(dt)
  self:move(dt)
  if self.state == "hunting" then
    if self.target:is_alive() and self:distance_to(self.target) < 30 then
      self.target:damage(1)
      self.state, self.rest = "resting", 0.5
    end
  else
    self.rest = self.rest - dt
    if self.rest <= 0 then self.state = "hunting" end
  end
end

local entities = {}
for i = 1, 1000 do
  entities[i] = setmetatable({
    position = { x = i * 37 % 100, y = i * 61 % 100 },
    velocity = { x = i % 11 - 5, y = i % 7 - 3 },
    health = 100,
    state = "hunting",
    target = entities[i - 1],
  }, i % 3 == 1 and Entity or Monster)
end

for _ = 1, 1500 do
  for _, entity in ipairs(entities) do
    if entity:is_alive() then entity:update(1 / 64) end
  end
end

local sum = 0
for _, entity in ipairs(entities) do sum = sum + entity.health + entity.position.x end
print(string.format("%.3f", sum))
