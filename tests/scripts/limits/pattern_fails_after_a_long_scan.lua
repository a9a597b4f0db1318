-- expect: time
-- Reading a huge pattern is charged even when it ends in an error.
local set, parentheses = "[" .. ("a"):rep(2 ^ 24), ("("):rep(2 ^ 24)
while true do
  pcall(string.match, "a", set)
  pcall(string.match, "a", parentheses)
end
