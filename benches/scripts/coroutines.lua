-- Coroutines: generators, a round-robin scheduler, and many short lives.
local function numbers(count)
  return coroutine.wrap(function()
    for i = 1, count do coroutine.yield(i) end
  end)
end

local function evens(source)
  return coroutine.wrap(function()
    for value in source do
      if value % 2 == 0 then coroutine.yield(value) end
    end
  end)
end

local sum = 0
for value in evens(numbers(1500000)) do sum = sum + value end

local function wait(frames)
  for _ = 1, frames do sum = sum + coroutine.yield() end
end

local actors = {}
for i = 1, 200 do
  actors[i] = coroutine.create(function()
    while true do wait(i % 5 + 1) end
  end)
end
for frame = 1, 7500 do
  for i = 1, #actors do assert(coroutine.resume(actors[i], frame % 2)) end
end

for _ = 1, 100000 do
  for value in numbers(2) do sum = sum + value end
end
print(string.format("%.0f", sum))
