-- It rains on every second day.
-- luacheck: read globals Hooks

local weather = { is_raining = false }

Hooks:Add("Morning", "sky", function(_, day)
  weather.is_raining = day % 2 == 0
end)

return weather
