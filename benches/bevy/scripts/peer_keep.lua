local transform

function on_update(dt)
  transform = transform or world.get_component(entity, world.get_type_by_name("Transform"))
  local position = transform.translation
  position.x = position.x + dt
end
