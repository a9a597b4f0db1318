-- Sells umbrellas, for more in the rain. It works without `weather` too.
-- luacheck: read globals Hooks announce mods

local economy, weather = mods.economy, mods.weather

announce(weather and "open, with an eye on the sky" or "open, in any weather")

Hooks:Add("Update", "stall", function()
  local factor = weather and weather.is_raining and 3 or 1
  announce("an umbrella costs " .. economy.price("umbrella") * factor)
end)
