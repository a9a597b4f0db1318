-- An operator gives the same result or error whether each operand is a constant
-- or a variable.
local operands = { "0", "1", "2", "-3", "2.5", "1e308", "'2'", "'a'", "'a\\0b'", "nil", "true", "false" }
local operators = { "+", "-", "*", "/", "%", "^", "..", "==", "~=", "<", "<=", ">", ">=", "and", "or" }
local function outcome(left, operator, right, a, b)
  local source = ("local a, b = %s, %s return (%s) %s (%s)"):format(a, b, left, operator, right)
  local ok, value = pcall(assert(loadstring(source)))
  return ok and (value ~= value and "nan" or type(value) .. tostring(value)) or value:match("attempt to %a+")
end
for _, operator in ipairs(operators) do
  for _, a in ipairs(operands) do
    for _, b in ipairs(operands) do
      local expected = outcome("a", operator, "b", a, b)
      assert(outcome(a, operator, "b", a, b) == expected and outcome("a", operator, b, a, b) == expected
        and outcome(a, operator, b, a, b) == expected, a .. operator .. b)
    end
  end
end
local minus_five, three, huge = -5, 3, 2^70
assert(minus_five % three == 1 and three % minus_five == -2 and huge % 2 == 0 and 5.5 % three == 2.5)
print("ok")
