-- A world with 100,000 coroutines that have not started. Gives the function that plays a frame, and how many to time.

local COROUTINES, FRAMES, REPLACED_PER_FRAME, GARBAGE_PER_FRAME = 100000, 1500, 20, 500

local function body() end

local waiting, replaced = {}, 0
for i = 1, COROUTINES do waiting[i] = coroutine.create(body) end
collectgarbage()

local function frame()
  for _ = 1, REPLACED_PER_FRAME do
    replaced = replaced + 1
    local at = replaced * 7919 % COROUTINES + 1
    assert(coroutine.resume(waiting[at]))
    waiting[at] = coroutine.create(body)
  end
  for i = 1, GARBAGE_PER_FRAME do local _ = { x = i, y = replaced } end
end

return frame, FRAMES
