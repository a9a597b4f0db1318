-- A library for other mods: the town's prices.

local prices = require "prices"

local economy = {}

---@param good string
---@return number
function economy.price(good)
  return prices[good] or error("nobody sells " .. good, 2)
end

return economy
