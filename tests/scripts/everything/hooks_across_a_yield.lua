-- Line, call and return hooks go on in order when a coroutine yields inside pcall.
local thread = coroutine.create(function()
  pcall(function()
    coroutine.yield()
    return 1
  end)
end)
local events = {}
debug.sethook(thread, function(event, line) events[#events + 1] = line or event end, "crl")
assert(coroutine.resume(thread) and coroutine.resume(thread))
assert(table.concat(events, " ") == "call 3 6 3 call call 4 call return 5 return return 7 return")
print("ok")
