-- luacheck: read globals Npc spawn despawn, globals Vec2 boss

---Shows the error that a mistake gets.
---@param mistake fun()
local function try(mistake)
  print(select(2, pcall(mistake)))
end

print(2 * Vec2.UP, Vec2(3, 4).length, Vec2() == Vec2(0, 0))

-- The host takes these two into its world, and gives them back by key.
local ann, bob = spawn(Npc("Ann")), spawn(Npc:new("Bob"))
ann:hit(bob)
print(bob.name .. " has " .. bob.hp .. " hp")

local pos, start = ann.pos, ann.pos:clone()
ann.pos.x = 5
print("the view is at " .. tostring(pos) .. ", the copy at " .. tostring(start))

-- A shared object, of a class that extends Npc, with a field of the script's own.
---@param amount integer
function boss:on_damage(amount)
  self.phase = self.phase + 1
  print(self.name .. " lost " .. amount .. " hp and has " .. self.hp)
end
boss:damage(3)

despawn(bob)
print(ann:is_alive(), bob:is_alive())

try(function() ann:hit(bob) end)
try(function() ann:hit(ann) end)
try(function() ann.damage(1) end)
try(function() return pos.lenght end)
try(function() Vec2.UP.y = 2 end)

Npc:new("Cy"):delete()
Npc:new("Di")
