-- Weak tables that change between small steps of the collector, against a model that holds only numbers.
-- An object may die whenever it is not in `held`. But then it leaves all tables at once, and for good.

local seed = assert(SEED)
local function random(count)
  seed = seed * 16807 % 2147483647
  return seed % count + 1
end

local MODES = { "v", "k", "kv" }
local METATABLES = { v = { __mode = "v" }, k = { __mode = "k" }, kv = { __mode = "kv" } }
local BIG, SMALL = 6, 900

local held, held_ids, dead, places, made = {}, {}, {}, {}, 0
local cases = {}
tables = {}

local function hold(object)
  if not held[object.id] then held_ids[#held_ids + 1] = object.id end
  held[object.id] = object
end

local function new_object()
  made = made + 1
  places[made] = {}
  local object = { id = made, inside = { "object " .. made } }
  hold(object)
  return object
end

local function some_object() return #held_ids > 0 and random(3) > 1 and held[held_ids[random(#held_ids)]] or new_object() end

-- With weak values, a code stands for a key of the array part, for another number, or for a string.
local function key_of(case, code)
  if code <= case.size then return code end
  return code % 2 == 0 and code + 0.5 or "key " .. code
end

local function code_of(key)
  return type(key) == "table" and key.id or type(key) == "string" and tonumber(key:sub(5)) or math.floor(key)
end

-- `expected` is an object's id, or the negative number of a string or a table that only the entry holds.
local function check_value(value, expected)
  if expected > 0 then return assert(value.id == expected) end
  assert((type(value) == "table" and value[1] or value) == "text " .. expected)
end

local function check_alive(object)
  assert(not dead[object.id], "a dead object has come back")
  assert(object.inside[1] == "object " .. object.id)
end

local function check_entry(case, code, value)
  local expected = case.model[code]
  if value ~= nil then
    check_value(value, assert(expected, "an entry that was removed"))
    if expected > 0 then check_alive(value) end
  elseif expected then
    assert(expected > 0 and not held[expected], "a living entry has gone")
    assert(not case.is_strong or case.was_weak[code], "a strong table has lost an entry")
    dead[expected], case.model[code] = true, nil
  end
end

-- Whoever has an object finds it in every table that it was put in.
local function meet(object)
  check_alive(object)
  local was_held = held[object.id]
  held[object.id] = object
  for index, code in pairs(places[object.id]) do
    local case = cases[index]
    if case.mode ~= "v" then
      check_entry(case, object.id, tables[index][object])
    elseif case.model[code] == object.id then
      assert(tables[index][key_of(case, code)] == object, "an object has left one table, and not the other")
    end
  end
  held[object.id] = was_held
  if random(8) == 1 then hold(object) end
end

local function store(case, t, code)
  local is_object = case.mode ~= "k" and random(4) > 1
  local value, expected = is_object and some_object(), -random(1e6)
  if is_object then expected = value.id else value = "text " .. expected end
  if case.mode == "k" and random(2) == 1 then value = { value } end
  local key = case.mode == "v" and key_of(case, code) or some_object()
  if case.mode ~= "v" then code = key.id end
  if random(2) == 1 then t[key] = value else rawset(t, key, value) end
  case.model[code], case.was_weak[code] = expected, not case.is_strong
  if case.mode ~= "v" then places[key.id][case.index] = code elseif is_object then places[value.id][case.index] = code end
end

for index = 1, BIG + SMALL do
  local case = { index = index, mode = MODES[index % 3 + 1], size = index <= BIG and 200 * index or 6 }
  case.model, case.was_weak = {}, {}
  cases[index], tables[index] = case, setmetatable({}, METATABLES[case.mode])
  for code = 1, case.size + case.size / 2 do store(case, tables[index], code) end
end

local function walk(case, t, iterate)
  local seen = {}
  for key, value in iterate(t) do
    local code = code_of(key)
    assert(not seen[code], "a key has come twice")
    seen[code] = true
    check_entry(case, code, value)
    if type(key) == "table" then meet(key) end
    if random(50) == 1 then collectgarbage("step") end
    if random(50) == 1 then t[key], case.model[code] = nil, nil end
  end
  for code, expected in pairs(case.model) do
    if not seen[code] and (case.mode == "v" or held[code]) then
      check_entry(case, code, nil)
    elseif not seen[code] then
      dead[code], case.model[code] = dead[code] or expected < 0 or held[expected] ~= nil, nil
    end
  end
end

local function by_calls(t) return function(_, key) return next(t, key) end end

local function read(case, t, get)
  if case.mode ~= "v" then return meet(some_object()) end
  for _ = 1, 12 do
    local code = random(2 * case.size)
    local value = get(t, key_of(case, code))
    check_entry(case, code, value)
    if type(value) == "table" then meet(value) end
  end
end

local function check_list(case, t)
  if case.mode ~= "v" then return assert(#t == 0) end
  local length, count = #t, 0
  assert(t[length + 1] == nil)
  if length > 0 then check_entry(case, length, assert(t[length])) end
  for code, value in ipairs(t) do
    check_entry(case, code, value)
    count = code
  end
  assert(t[count + 1] == nil)
  check_entry(case, 1, t[1])
  check_entry(case, 2, (select(2, unpack(t, 1, 2))))
  if case.size == 6 then
    check_entry(case, 7, t["key 7"])
    check_entry(case, 8, t[8.5])
    check_entry(case, 9, setmetatable({}, { __index = t })["key 9"])
  end
end

local function move_last(case, t)
  local length = #t
  if case.mode ~= "v" or length < 2 or t[length - 1] == nil then return end
  local last = t[length]
  local value = table.remove(t, length - 1)
  assert(t[length - 1] == last and t[length] == nil)
  t[length] = value
  case.model[length - 1], case.model[length] = case.model[length], case.model[length - 1]
  case.was_weak[length - 1], case.was_weak[length] = true, true
end

-- What a table has when it turns strong, it keeps.
local function switch_weakness(case, t)
  case.is_strong = not case.is_strong
  setmetatable(t, not case.is_strong and METATABLES[case.mode] or nil)
  for code in pairs(case.model) do case.was_weak[code] = true end
  if not case.is_strong then return end
  for key in pairs(t) do case.was_weak[code_of(key)] = false end
end

local function let_go()
  local at = random(math.max(#held_ids, 1))
  if held_ids[at] then held[held_ids[at]] = nil end
  held_ids[at] = held_ids[#held_ids]
  held_ids[#held_ids] = nil
end

local ACTIONS = {
  function(case, t) store(case, t, random(2 * case.size)) end,
  function(case, t) for _ = 1, 8 do store(case, t, random(2 * case.size)) end end,
  function(case, t) read(case, t, function(from, key) return from[key] end) end,
  function(case, t) read(case, t, rawget) end,
  function(case, t) read(case, t, host_get) end,
  function(case, t) if case.index > BIG or random(40) == 1 then walk(case, t, random(2) == 1 and pairs or by_calls) end end,
  function(case, t) if case.index > BIG or random(20) == 1 then check_list(case, t) end end,
  function(case, t) if case.index > BIG or random(40) == 1 then move_last(case, t) end end,
  function(case, t) if case.index > BIG and random(4) == 1 then switch_weakness(case, t) end end,
  function(case, t)
    if case.index <= BIG and random(60) > 1 then return end
    for key, value in pairs(host_copy(t)) do check_entry(case, code_of(key), value) end
  end,
  function() for _ = 1, 3 + #held_ids / 100 do let_go() end end,
}

local cycles = 0

---Plays `count` turns, and gives a text that depends on all that has happened.
function play(count)
  for _ = 1, count do
    for _ = 1, random(4) do
      local index = random(3) == 1 and random(BIG) or random(#cases)
      ACTIONS[random(#ACTIONS)](cases[index], tables[index])
    end
    if collectgarbage("step", random(8) - 1) then cycles = cycles + 1 end
  end
  return table.concat({ seed, made, cycles, collectgarbage("count") }, " ")
end

---Lets go of everything. Steps alone then clear all tables.
function finish()
  for index, case in ipairs(cases) do
    walk(case, tables[index], pairs)
    if case.is_strong then switch_weakness(case, tables[index]) end
  end
  held, held_ids = {}, {}
  for _ = 1, 3 do repeat until collectgarbage("step", 4) end
  for _, t in ipairs(tables) do
    for key, value in pairs(t) do assert(type(key) ~= "table" and type(value) ~= "table", "an entry has stayed") end
  end
end
