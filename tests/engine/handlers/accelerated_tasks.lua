-- Generates tasks that wait in many ways, and start, wake and cancel each other, and gives all that they saw.
local seed, rounds = ...

local function random(count)
  seed = seed * 16807 % 2147483647
  return seed % count + 1
end

local seen, handles, started = {}, {}, 0
local function see(...)
  local parts = { select("#", ...) }
  for i = 1, parts[1] do parts[i + 1] = tostring((select(i, ...))) end
  seen[#seen + 1] = table.concat(parts, " ")
end

local NAMES, VALUES = { "a", "b", 1, 0.5, true }, { 1, "two", false, nil, 5 }
local function some_values() return unpack(VALUES, random(3), random(5)) end

local WAITS = {
  function(name) waitSignal(name) end,
  function(name) see((waitSignal(name))) end,
  function(name)
    local a, b, c, d = waitSignal(name, random(3))
    see(a, b, c, d)
  end,
  function(name) see(waitSignal(name)) end,
  function(name) return waitSignal(name) end,
  function(name) see(pcall(waitSignal, name)) end,
  function(name) see(coroutine.wrap(function() return (waitSignal(name)) end)()) end,
  function() see((waitFrames(random(2)))) end,
  function() see(coroutine.yield(1)) end,
}

local act

local function body(...)
  see("starts", ...)
  for _ = 1, random(5) - 1 do
    WAITS[random(#WAITS)](NAMES[random(#NAMES)])
    if random(3) == 1 then act() end
  end
  if random(6) == 1 then error("fails", 0) end
  return some_values()
end

local ACTIONS = {
  function() runProcess(body, some_values()) end,
  function()
    started = started + 1
    handles[started % 8 + 1] = runProcess(body, some_values())
  end,
  function() signal(NAMES[random(#NAMES)], some_values()) end,
  function() see(signal(NAMES[random(#NAMES)], random(9))) end,
  function()
    local task = handles[random(8)]
    see(task and task:status())
    if task and random(2) == 1 then task:cancel() end
  end,
}

function act() ACTIONS[random(#ACTIONS)]() end

for _ = 1, rounds do
  act()
  if random(8) == 1 then wakeUpWaitingThreads(1) end
end
return seen
