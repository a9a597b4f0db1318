-- expect: memory
-- A result that is built piece by piece counts against the cap.
local text = ("x"):rep(2 ^ 20)
text:gsub("x", { x = text })
