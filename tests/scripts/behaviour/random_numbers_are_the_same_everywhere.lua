-- A seed gives one fixed sequence, and seeds that differ past 32 bits give different ones.
local function draws(seed)
  math.randomseed(seed)
  return table.concat({ math.random(1000), math.random(-5, 5), math.random(2 ^ 40), math.random() }, " ")
end
assert(draws(42) == "84 -1 215719647650 0.92469294532539", draws(42))
assert(draws(2 ^ 32 + 42) ~= draws(42) and draws(0.25) ~= draws(0.5))
assert(math.random(2 ^ 53, 2 ^ 53) == 2 ^ 53)
assert(not pcall(math.random, 0) and not pcall(math.random, 2, 1) and not pcall(math.random, 2 ^ 60))
print("ok")
