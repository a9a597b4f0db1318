-- expect: time
-- An abort in a coroutine that has yielded before passes its resumer too.
local thread = coroutine.create(function()
  coroutine.yield()
  while true do end
end)
coroutine.resume(thread)
coroutine.resume(thread)
error("the script went on after its time was up")
