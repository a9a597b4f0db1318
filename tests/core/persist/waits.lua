-- Coroutines that wait in every place where one can.
local steps, threads = ...
local yield = coroutine.yield

local function add(step) steps[#steps + 1] = step end

-- `body` runs again and again in a coroutine of its own.
local function repeating(body)
  add(coroutine.wrap(function()
    while true do yield(tostring((body()))) end
  end))
end

local function pause() return yield("paused") end

local events = {}
for _, event in ipairs { "index", "add", "sub", "mul", "div", "mod", "pow", "unm", "concat", "call" } do
  events["__" .. event] = function() return pause() + 1 end
end
function events.__newindex(t, _, value) rawset(t, "last", value + pause()) end
function events.__eq() return pause() % 2 == 0 end
function events.__lt() return pause() % 2 == 0 end
local a, b = setmetatable({}, events), setmetatable({}, events)
local sized = newproxy(true)
getmetatable(sized).__len = pause

repeating(function() return a.missing + a[1] end)
repeating(function() a.key = 5 return rawget(a, "last") end)
repeating(function() return (a + 1) + (a - b) * (2 * a) end)
repeating(function() return a / 2 + a % 2 + a ^ 2 + -a end)
repeating(function() return "<" .. 1 .. a .. "x" .. b .. ">" end)
repeating(function() return a(1, 2) + #sized end)
repeating(function() return tostring(a == b) .. tostring(a < b) .. tostring(a <= b) end)
repeating(function() return select(2, pcall(function() error(pause() .. " failed") end)) end)
repeating(function() return select(2, pcall(pcall, pause)) end)
repeating(function()
  return select(2, xpcall(function() error({ pause() }) end, function(thrown) return "handled " .. thrown[1] end))
end)
repeating(function()
  local sum = 0
  for i, got in function(_, i) if i < 3 then return i + 1, pause() end end, nil, 0 do sum = sum + i * got end
  for i = 10, 1, -4.5 do sum = sum + i * pause() end
  return sum
end)
repeating(function()
  local seen = {}
  for key in pairs { x = 1, y = 2, [{}] = 3, 4 } do seen[#seen + 1] = tostring(key) .. pause() end
  return table.concat(seen)
end)
repeating(function() return table.concat({ 1, pause(), 3, pause() }, ",") end)
repeating(function() return (function(...) return select("#", pause(), ...) .. select(3, ...) end)(nil, 2, "z", nil) end)
repeating(function() return host.pause(7) + 1 end)
repeating(function()
  local function down(depth) return depth == 0 and pause() or 1 + down(depth - 1) end
  return down(40) .. debug.traceback():gsub("%s+", " ")
end)
repeating(setfenv(function() return tag .. pause() end, { tag = "own" })) -- luacheck: globals tag

do -- an open upvalue that is shared with the outside
  local bump
  repeating(function()
    local count = 0
    bump = function() count = count + 10 return count end
    pause()
    count = count + 1
    pause()
    return count
  end)
  add(function() return bump() end)
end

do -- fresh, finished and failed ones
  local fresh, done = coroutine.create(function(n) return n end), coroutine.create(function() end)
  local failed = coroutine.create(function() local t return t.x end)
  coroutine.resume(done)
  coroutine.resume(failed)
  add(function(round)
    local first = round == 4 and select(2, coroutine.resume(fresh, "first")) or ""
    return first .. coroutine.status(fresh) .. select(2, coroutine.resume(done)) .. debug.traceback(failed)
  end)
end

local function start(body) threads[#threads + 1] = coroutine.create(body) end

-- The host suspends these through the script's own coroutines, and in a module that is loading.
start(function()
  local inner = coroutine.wrap(function()
    local innermost = coroutine.create(function() while true do yield(wait("deep")) end end)
    while true do yield(select(2, coroutine.resume(innermost))) end
  end)
  while true do yield("got " .. inner()) end
end)
start(function()
  local module = require("slow")
  while true do yield("loaded " .. module.got) end
end)
start(function()
  local ok, module = pcall(require, "slow")
  while true do yield(tostring(ok) .. " " .. tostring(module)) end
end)
