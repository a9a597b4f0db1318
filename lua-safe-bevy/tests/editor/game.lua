local Guard = ScriptObject()

function Guard:Update(dt)
  local transform = self.node.Transform
  transform.translation.x = transform.translation.x + dt * world.Time.delta_secs
  transform.translation = transform.translation + Vector3.UP
  print(transform.translatoin) -- undefined-field
  print(world:spawn().Trasnform) -- undefined-field
  self.node.Bag.items[1].count = "many" -- assign-type-mismatch
  self.node.Bag.mood = "Calm"
  self.node.Bag.mood = "Clam" -- assign-type-mismatch
  world.Score = world.Score + 1
  print(self.node:has("Bag"), self.node.Name:upper(), self.node.ChildOf:is_alive())
  print(self.node:has("Score")) -- param-type-mismatch
  for entity, bag in world:query("Bag", { without = "Enemy" }) do
    world:send("Damage", { target = entity, amount = #bag.items })
  end
  world:send("Bag") -- param-type-mismatch
  world:spawn { Transform = {}, Enemy = true }:despawn()
end

return Guard
