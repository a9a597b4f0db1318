local Transform = world.get_type_by_name("Transform")

function on_update(dt)
  local position = world.get_component(entity, Transform).translation
  position.x = position.x + dt
end
