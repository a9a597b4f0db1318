-- Replaces the functions of `host` that every handler needs by ones that the interpreter mostly does by itself.
-- The core's `lsafe/accelerated.h` lists the kinds.

---@type Host
local host = ...

local accelerate, rawget = host.accelerate, rawget

host.running = accelerate("running", coroutine.running)
host.acting = accelerate("acting", host.acting)
host.hidden = accelerate("hidden", host.hidden)
host.budgets_used = accelerate("budgets_used", host.budgets_used)

--- Whether a table itself has one of the keys.
---@param holder table
---@param keys any[]
---@return boolean
local function has_any(holder, keys)
  for at = 1, #keys do
    if rawget(holder, keys[at]) ~= nil then return true end
  end
  return false
end

return { has_any = accelerate("has_any", has_any) }
