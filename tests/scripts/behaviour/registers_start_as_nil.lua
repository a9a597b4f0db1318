-- Locals without a value, missing arguments and leading nils are nil, whatever an
-- earlier call has left on the stack.
local function litter() local a, b, c, d, e, f = 1, 2, 3, 4, 5, 6 return a + b + c + d + e + f end
local functions = {
  function() local a, b, c return a or b or c end,
  function() return nil end,
  function(_, b, c) return b or c end,
  function(_) local b, c return b or c end,
  function(_, b, ...) local c return b or c or select(3, ...) end,
  function(_, ...) local _ = ... return arg end,
}
for i, f in ipairs(functions) do
  litter()
  local direct = f(1)
  litter()
  local surplus = i ~= 3 and f(1, nil, 3, 4)
  local function tail() litter() return f(1) end
  assert(direct == nil and not surplus and tail() == nil and select(2, pcall(f, 1)) == nil, i)
end
print("ok")
