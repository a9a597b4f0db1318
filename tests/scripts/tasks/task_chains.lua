-- frames: 0
-- Tasks can signal and start each other in long chains, and each call returns after those it caused.
local LENGTH, returned = 5000, {}
for i = 1, LENGTH do
  runProcess(function()
    waitSignal(i)
    signal(i + 1)
    returned[#returned + 1] = i
  end)
end
signal(1)
assert(#returned == LENGTH and returned[1] == LENGTH and returned[LENGTH] == 1)

local depth, refusal = 0, nil
local function nest()
  depth = depth + 1
  local started, message = pcall(runProcess, nest)
  refusal = refusal or (not started and message)
end
runProcess(nest)
assert(depth == 10000 and refusal:find("more than 10000 deep", 1, true), refusal)

-- Under a native call, a signal still wakes its listeners before it returns.
local heard = 0
runProcess(function() while waitSignal("letter") do heard = heard + 1 end end)
runProcess(function()
  string.gsub("abc", ".", function() signal("letter") end)
  assert(heard == 3)
end)
assert(heard == 3)
print("ok")
