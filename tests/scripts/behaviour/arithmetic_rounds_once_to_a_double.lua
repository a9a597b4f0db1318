-- Every processor gives the same results: none is computed in a wider type, or fused with the next.
local function add(a, b) return a + b end
local function modulo(a, b) return a % b end
-- The x87 rounds this sum up to a tie, and then again.
assert(add(2 ^ 53 + 2, 1 - 2 ^ -16) == 2 ^ 53 + 2)
-- This is 1 - 10 * 0.1, which is not zero unless the product is rounded.
assert(modulo(1, 0.1) == 0)
print("ok")
