-- frames: 2
-- A new coroutine takes over the stacks of the task that has finished last. That one's coroutine stays dead and empty.
local kept, closures, ended = {}, {}, 0
local function body(number)
  kept[#kept + 1], closures[#closures + 1] = coroutine.running(), function() return number end
  if number % 3 == 0 then waitFrames(1) end
  ended = ended + 1
end
for number = 1, 300 do
  runProcess(body, number)
  local fresh = coroutine.wrap(function(...) return select("#", ...), coroutine.yield(...) end)
  assert(fresh(number) == number and fresh() == 1)
  if number % 50 == 0 then collectgarbage() end
  runProcess(type, number)
  if number % 7 == 0 then collectgarbage() end
end
runProcess(function()
  waitFrames(2)
  assert(ended == 300)
  for number, thread in ipairs(kept) do
    assert(coroutine.status(thread) == "dead" and not coroutine.resume(thread, 1, 2, 3))
    assert(closures[number]() == number and (number == 1 or thread ~= kept[number - 1]))
  end
  print("ok")
end)
