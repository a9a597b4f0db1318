-- What a coroutine gets or makes at its start survives, though the collector has marked it before.
local alive = setmetatable({}, { __mode = "k" })
local function new()
  local object = {}
  alive[object] = true
  return object
end

local function body(given)
  local own = given or new()
  coroutine.yield()
  return own
end

local waiting = {}
for i = 1, 900 do waiting[i] = i % 2 == 0 and coroutine.wrap(body) or coroutine.create(body) end

collectgarbage()
local started = 0
repeat
  if started < #waiting then
    started = started + 1
    local it, given = waiting[started * 7 % #waiting + 1], started % 3 == 0 and new()
    if type(it) == "function" then it(given) else assert(coroutine.resume(it, given)) end
  end
until collectgarbage("step")

local count = 0
for _ in pairs(alive) do count = count + 1 end
assert(count == started)
print("ok")
