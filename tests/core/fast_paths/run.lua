-- Calls each function of generate.lua several times, first with plain values, then with odd ones.
local random = math.random
local log

local function show(value)
  if type(value) == "number" then return ("%.17g"):format(value) end
  return (type(value) == "table" or type(value) == "function") and type(value) or tostring(value)
end

local function note(...)
  for index = 1, select("#", ...) do log[#log + 1] = show((select(index, ...))) end
end

local function sum(x, y, z)
  note(x, y, z)
  return (tonumber(x) or 1) + (tonumber(y) or 2)
end

local function pair(...) return 4, ... end

-- Has every metamethod, and notes the operands that each gets.
local spy = {}
for event in ("add sub mul div mod pow unm concat eq lt le index newindex call"):gmatch("%a+") do
  spy["__" .. event] = function(x, y, z)
    note(event, x, y, z)
    return #event
  end
end

-- Keys that are picked by their order make a table salt its hashes.
local salted, many, seen = {}, {}, 0
for index = 1, 2 ^ 15 do many["key " .. index] = true end
for key in pairs(many) do
  if seen % 256 == 0 then salted[key] = true end
  seen = seen + 1
end
many = nil

local oddness
local function odd_or(usual)
  if random() >= oddness then return usual end
  local odd = { "2", "x", "", true, false, 0 / 0, 1 / 0, -1 / math.huge, 2 ^ 53, 1.5, {}, setmetatable({}, spy) }
  return odd[random(#odd + 1)]
end

local function number() return odd_or(random(3)) end

local function new_list()
  local list = { number(), number(), number(), number(), [0] = number(), [5] = number(), x = 1, y = 2, n = 3, get = sum }
  return random() < oddness and setmetatable(list, spy) or list
end

-- A chain of classes, which is now and then longer than the fast path follows.
local function new_classes()
  local classes = {}
  for depth = 1, random() < oddness and 12 or 3 do
    local class = depth == 2 and random(4) == 1 and salted or {}
    class.__index, class.__newindex, class.get, class.n = class, nil, depth == 1 and sum or nil, depth
    classes[depth] = setmetatable(class, classes[depth - 1])
  end
  return classes
end

-- Objects of several shapes, so that a remembered node is often the wrong one.
local function new_object(classes)
  local object = {}
  for extra = 1, random(0, 3) ^ 2 do object["extra" .. extra] = extra end
  object.x, object.y, object.list, object.name = number(), number(), new_list(), odd_or("xy")
  object.flag, object.next = odd_or(random(2) == 1), new_list()
  return setmetatable(object, classes[random(#classes)])
end

local OPENING = [[
local note, sum, pair, callable, up, shared, items, classes = ...
return function(o, p, list, grid, flags, name, a, b, i)
]]

local function outcome_of(source)
  local make = assert(loadstring(OPENING .. source .. "\nend", "=generated"))
  log, global_sum = { source }, sum
  for round = 0, 7 do
    oddness = math.max(round - 2, 0) / 25
    local classes = new_classes()
    local o, shared, list, items = new_object(classes), new_object(classes), new_list(), new_list()
    world, count = new_object(classes), number()
    local run = make(note, sum, pair, setmetatable({}, spy), number(), shared, items, classes)
    local grid, flags = { new_list(), odd_or(new_list()), new_list() }, { 1, random(2) == 1 and 2, 3 }
    for _ = 1, 2 do
      log[#log + 1] = "\n"
      note("called", pcall(run, o, odd_or(shared), list, grid, flags, odd_or("x"), number(), number(), number()))
    end
    for _, changed in ipairs { o, shared, world, list, items, grid[1], { count } } do
      for key, value in pairs(changed) do note(key, value) end
    end
  end
  return table.concat(log, " ")
end

return function(sources)
  local outcomes = {}
  for index, source in ipairs(sources) do outcomes[index] = outcome_of(source) end
  return outcomes
end
