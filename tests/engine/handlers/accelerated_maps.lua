-- Generates stores into maps, reads of them and events that carry them, and gives all that they showed.
local seed, rounds = ...

local function random(count)
  seed = seed * 16807 % 2147483647
  return seed % count + 1
end

local seen = {}
local function see(...)
  local parts = {}
  for i = 1, select("#", ...) do parts[i] = tostring((select(i, ...))) end
  seen[#seen + 1] = table.concat(parts, " ")
end

local VALUES = { 0, -1 / math.huge, 7, -7, 2 ^ 31, -2 ^ 31, 0.5, math.huge, true, false, "text", Vector3(1, 2, 3), print }
local NAMES = { "", "\1", "\2", "a", "b", "c", "Amount", "Level", "\255\128 high", ("x"):rep(64), ("x"):rep(65) }

-- Only a key that is a constant of the code takes the interpreter's path.
local reads, writes = {}, {}
for at, name in ipairs(NAMES) do
  reads[at] = assert(loadstring(("local map = ...  map = map[%q]  return map"):format(name), "=read"))
  writes[at] = assert(loadstring(("local map, value = ...  map[%q] = value"):format(name), "=write"))
end

local function show(ok, variant)
  if ok and variant then return see(variant.typeName, variant) end
  see(ok, variant)
end

local maps, kept = { VariantMap(), VariantMap(), VariantMap() }, nil

for at, name in ipairs(NAMES) do
  SubscribeToEvent(name, function(kind, data)
    see(kind, kind == StringHash(name), rawequal(kind, kept), pcall(kind.delete, kind))
    show(pcall(reads[at], data))
    see(pcall(writes[random(#NAMES)], data, at))
    kept = kind
    if random(8) == 1 then error("fails", 0) end
  end)
end

local function write(map, at) see(pcall(writes[at], map, VALUES[random(#VALUES + 1)])) end
local function read(map, at) show(pcall(reads[at], map)) end

local ACTIONS = {
  write, write, write, write, read, read, read,
  function(map, at) map[NAMES[at]] = at end,
  function(map, at) map[at] = at end,
  function(map, at) show(true, map[NAMES[at]]) end,
  function(map, at) see(rawequal(reads[at](map), map[StringHash(NAMES[at])])) end,
  function(map, at)
    local before = reads[at](map)
    writes[at](map, 1)
    show(true, before)
  end,
  function(map, at) reads[at](map):Set(random(9)) end,
  function(map)
    local buffer = VectorBuffer()
    buffer:WriteVariantMap(map)
    see(buffer.size)
  end,
  function() maps[random(3)] = VariantMap() end,
  function() maps[random(3)] = VariantMap:new() end,
  function(map) maps[random(3)] = VariantMap(map) end,
  function(map) return random(4) == 1 and VariantMap.delete(map) end,
  function(map, at) see(SendEvent(NAMES[at], map)) end,
  function(map, at) return SendEvent(NAMES[at], map) end,
  function(map, at) SendEvent(NAMES[at], map, "more") end,
  function(map) SendEvent("unheard", map) end,
  function(_, at) SendEvent(NAMES[at], VALUES[random(#VALUES + 1)]) end,
  function(map, at) coroutine.wrap(function() SendEvent(NAMES[at], map) end)() end,
  function() collectgarbage("step") end,
}

for _ = 1, rounds do see(pcall(ACTIONS[random(#ACTIONS)], maps[random(3)], random(#NAMES))) end
return seen
