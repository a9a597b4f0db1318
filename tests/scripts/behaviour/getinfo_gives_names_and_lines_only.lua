-- The sandbox's `debug.getinfo` gives what stock's does, less the function and a chunk's own text.
local function named()
  local info, caller = debug.getinfo(1), debug.getinfo(2, "Sl")
  return info, caller
end
local info, caller = named()
assert(info.name == "named" and info.namewhat == "local" and info.what == "Lua" and info.nups == 0)
assert(info.currentline == 3 and info.linedefined == 2 and info.lastlinedefined == 5)
assert(info.source:find("^@.*lines_only%.lua$") and info.short_src:find("lines_only%.lua$"))
assert(caller.what == "main" and caller.currentline == 6 and caller.name == nil)
assert(debug.getinfo(print).what == "C" and debug.getinfo(100) == nil and debug.getinfo(named, "L").activelines[3])

local waiting = coroutine.create(function() coroutine.yield() end)
coroutine.resume(waiting)
assert(debug.getinfo(waiting, 1, "l").currentline == 13)
for _, options in ipairs { "f", "flnSu", "Lf" } do
  assert(debug.getinfo(1, options).func == nil and debug.getinfo(named, options).func == nil)
  assert(debug.getinfo(waiting, 1, options).func == nil)
end
assert(debug.getinfo(loadstring("local a\nlocal password = 'x'"), "S").source == '=[string "local a..."]')
assert(not pcall(debug.getinfo, 1, ">f") and not pcall(debug.getinfo, 1, "x") and not pcall(debug.getinfo))
print("ok")
