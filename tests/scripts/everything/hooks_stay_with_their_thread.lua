-- A hook sees every line of its own thread and none of another's, however the two take turns.
local lines = {}
local function note(_, line) lines[#lines + 1] = line end
local function worker()
  return coroutine.create(function()
    while true do
      coroutine.yield()
    end
  end)
end

-- Only the coroutine has one. A library function resumes it, and returns to code that has none.
local hooked = worker()
debug.sethook(hooked, note, "l")
local function resume() return coroutine.resume(hooked) and "b" end
assert(("aaa"):gsub("a", resume) == "bbb")
assert(table.concat(lines, " ") == "7 7 7", table.concat(lines, " "))

-- Only the resumer has one.
local plain = worker()
lines = {}
debug.sethook(note, "l")
coroutine.resume(plain)
local text = ("aa"):gsub("a", coroutine.wrap(function() while true do coroutine.yield("b") end end))
coroutine.resume(plain)
debug.sethook()
assert(text == "bb" and table.concat(lines, " ") == "23 24 25 26", table.concat(lines, " "))
print("ok")
