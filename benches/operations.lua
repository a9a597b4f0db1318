-- The script's side of the operations. Every contestant runs this same text.
-- luacheck: allow defined top, ignore 131, read globals add measure fail Vec2

---@param count integer
---@return number
function call_host(count)
  local add, sum = add, 0
  for i = 1, count do sum = add(sum, i) end
  return sum
end

---@param count integer
---@return number
function call_closure(count)
  local measure, sum = measure, 0
  for _ = 1, count do sum = sum + measure("hello, world") end
  return sum
end

---@param a number
---@param b number
---@return number
function script_add(a, b)
  return a + b
end

counter = 0
player = { name = "Ada", level = 3, score = 0 }

numbers = {}
for i = 1, 1000 do numbers[i] = i - 0.5 end

---@param count integer
---@param target { damage: fun(self, amount: number) }
function method(count, target)
  for _ = 1, count do target:damage(1) end
end

---@param count integer
---@param npc { hp: number }
function property(count, npc)
  for _ = 1, count do npc.hp = npc.hp + 1 end
end

---@param count integer
---@return userdata? last
function construct(count)
  local Vec2, last = Vec2, nil
  for _ = 1, count do last = Vec2(1, 2) end
  collectgarbage()
  return last
end

---@param value number
function echo(value)
  local yield = coroutine.yield
  while true do value = yield(value) end
end

---@param count integer
---@return integer caught
function host_error(count)
  local pcall, fail, caught, last = pcall, fail, 0, nil
  for _ = 1, count do
    local ok, problem = pcall(fail)
    if not ok then caught, last = caught + 1, problem end
  end
  assert(tostring(last):find("no such item", 1, true), "the error lost its message")
  return caught
end

BoxX, BoxY = 0, 0
local vx, vy = 3, 5

---@param dt number
function update(dt)
  BoxX, BoxY = BoxX + vx * dt, BoxY + vy * dt
  if BoxX > 1 or BoxX < -1 then vx = -vx end
  if BoxY > 1.5 or BoxY < -1.5 then vy = -vy end
end
