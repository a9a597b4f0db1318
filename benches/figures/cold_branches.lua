-- The worst case for a debugger: its breakpoints lie within the hottest functions, on branches that are never taken.

local function move(body, dt)
  if body.x < 0 then
    for _ = 1, 3 do -- breakpoint
      body.x = body.x * 2 -- breakpoint
    end
  end
  body.x = body.x + body.speed * dt
  if not body.speed then
    error("no speed") -- breakpoint
  end
  return body.x
end

local body, sum = { x = 0, speed = 2 }, 0
for i = 1, 2000000 do
  sum = sum + move(body, 0.5)
  if i % 100 == 0 and pcall(error, "caught") then
    print("impossible") -- breakpoint
  end
end
print(sum)
