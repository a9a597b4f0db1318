-- A value stored with `debug.setupvalue` survives, when the upvalue is already marked
-- and the closure that it is set through is not.
local function pair()
  local shared = false
  return function() return shared end, function() return shared end
end
local weak = setmetatable({}, { __mode = "v" })
local ballast = {}
for i = 1, 2000 do ballast[i] = { i } end

local function store(hidden)
  weak[1] = {}
  debug.setupvalue(hidden[1], 1, weak[1])
end
local function attempt(steps)
  local hidden = setmetatable({}, { __mode = "v" })
  local get
  collectgarbage()
  collectgarbage("stop")
  get, hidden[1] = pair()
  for _ = 1, steps do collectgarbage("step") end
  if not hidden[1] then return 0 end
  store(hidden)
  repeat until collectgarbage("step")
  assert(weak[1] ~= nil and weak[1] == get(), "the value was collected")
  return 1
end
local tried = 0
for steps = 1, 60, 3 do tried = tried + attempt(steps) end
assert(tried > 5 and #ballast == 2000)
print("ok")
