-- expect: time
-- A traceback is charged for the depth of the stack.
local function descend(depth)
  if depth > 0 then return 1 + descend(depth - 1) end
  while true do debug.traceback() end
end
descend(19000)
