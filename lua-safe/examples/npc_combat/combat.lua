-- Decides what the guard does when someone comes close.
-- luacheck: globals Guard meet
-- luacheck: read globals Attack InCombat TakeDamage

---@param name string
function meet(name)
  if not InCombat(name) then
    print(Guard.title .. ": Halt, " .. name .. "!")
    Attack(name)
    Guard.challenges = Guard.challenges + 1
  end
  print("in combat with " .. name .. ": " .. tostring(InCombat(name)) .. ", health: " .. TakeDamage(15))
end
