-- Does something wrong on each of the first three days.
-- luacheck: read globals Hooks mods, globals hoard

hoard = {}

---@type fun()[]
local tricks = {
  function() mods.economy.price("moonlight") end,
  function() for index = 1, math.huge do hoard[index] = ("gold"):rep(100000) .. index end end,
  function() while true do hoard = {} end end,
}

Hooks:Add("Morning", "mischief", function(_, day) tricks[day]() end)
