-- Code with `goto` is ordinary bytecode, which the checker takes.
local function sum(limit)
  local getters, i, total = {}, 0, 0
  ::top::
  i = i + 1
  local n = i
  if n % 2 == 0 then goto top end
  getters[#getters + 1] = function() return n end
  if n < limit then goto top end
  for _, get in ipairs(getters) do total = total + get() end
  return total
end
assert(sum(9) == 25 and assert(loadstring(string.dump(sum)))(9) == 25)
print("ok")
