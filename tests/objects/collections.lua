-- Does the same random things to the fields of two objects, and to plain tables.
local seed, steps = ...
local function random(n)
  seed = seed * 48271 % 2147483647
  return seed % n + 1
end

local serial = 0
local function number()
  serial = serial + 1
  return serial * 7919 % 1000
end

-- Each makes a new value twice: for the objects, and for the model.
local make, inner = {}, {}
function make.number() local n = number() return n, n end
function make.word() local word = "w" .. number() return word, word end
function make.item()
  local n = number()
  return Item(n), { count = n, tags = {} }
end
function make.loot()
  local n = number()
  return { count = n, tags = { "t" } }, { count = n, tags = { "t" } }
end
for kind, of in pairs { items = "item", loots = "loot", numbers = "number", words = "word", rows = "numbers" } do
  inner[kind] = of
  make[kind] = function()
    local real, model = {}, {}
    for i = 1, random(4) - 1 do real[i], model[i] = make[of]() end
    return real, model
  end
end
function make.named() return {}, {} end
local fields = {
  bag = { items = "items", loots = "loots", numbers = "numbers", rows = "rows", named = "named" },
  item = { count = "number", tags = "words" },
  loot = { count = "number", tags = "words" },
}
local names = { bag = { "items", "loots", "numbers", "rows", "named" }, item = { "count", "tags" } }
names.loot = names.item

local function is_plain(kind) return kind == "number" or kind == "word" end

local function check(kind, real, model)
  if is_plain(kind) or model == nil then
    assert(real == model, "a value differs")
  elseif fields[kind] then
    for name, of in pairs(fields[kind]) do check(of, real[name], model[name]) end
  else
    local of, count = inner[kind] or "item", 0
    assert(#real == #model, "a length differs")
    for key, value in pairs(real) do
      check(of, value, assert(model[key], "a key too many"))
      count = count + 1
    end
    for _ in pairs(model) do count = count - 1 end
    for i, value in ipairs(real) do assert(value == real[i]) end
    assert(count == 0 and select("#", unpack(real)) == #model and (next(real) == nil) == (next(model) == nil))
    if is_plain(of) then assert(table.concat(real, ",") == table.concat(model, ",")) end
  end
end

-- The values that have been read, which a script may use at any later time.
local held = {}
for i = 1, 2 do
  held[i] = { "bag", Bag(), { items = {}, loots = {}, numbers = {}, rows = {}, named = {} } }
end

local function hold(kind, real, model)
  check(kind, real, model)
  if is_plain(kind) or model == nil then return end
  for _, other in ipairs(held) do
    assert(rawequal(other[2], real) == (other[3] == model), "an identity differs")
  end
  held[#held < 24 and #held + 1 or 2 + random(22)] = { kind, real, model }
end

local function value_of(kind)
  local other = held[random(#held)]
  for _ = 1, 6 do
    if other[1] == kind then return other[2], other[3] end
    other = held[random(#held)]
  end
  local real, model = make[kind]()
  if kind == "item" then hold(kind, real, model) end
  return real, model
end

local function rank(value)
  if type(value) == "number" then return value end
  return type(value) == "string" and #value or value.count or #value
end
local function by_rank(a, b) return rank(a) < rank(b) end

for step = 1, steps do
  local kind, real, model = unpack(held[random(3) == 1 and random(2) or random(#held)])
  local action, key, of = random(10), nil, inner[kind]
  if fields[kind] then
    key = names[kind][random(#names[kind])]
    of = fields[kind][key]
  elseif of then
    key = random(#model + 1)
  else
    key, of = "k" .. random(4), "item"
  end
  local is_list = inner[kind] ~= nil
  if action <= 3 then
    hold(of, real[key], model[key])
  elseif action == 4 then
    real[key], model[key] = value_of(of)
  elseif action == 5 and inner[of] and model[key] then
    real[key], model[key] = { unpack(real[key]) }, { unpack(model[key]) }
  elseif action == 6 and kind == "item" then
    real:add(1)
    model.count = model.count + 1
  elseif action == 6 and kind == "named" then
    real[key], model[key] = nil, nil
  elseif is_list and action <= 7 then
    local a, b = value_of(of)
    table.insert(real, key, a)
    table.insert(model, key, b)
  elseif is_list and action == 8 then
    hold(of, (table.remove(real, key)), (table.remove(model, key)))
  elseif is_list and action == 9 and key <= #model then
    local other = random(#model)
    real[key], real[other] = real[other], real[key]
    model[key], model[other] = model[other], model[key]
  elseif is_list and key % 2 == 0 then
    table.sort(real, by_rank)
    table.sort(model, by_rank)
  elseif is_list and #model > 0 then
    real[#real], model[#model] = nil, nil
  end
  if step % 50 == 0 then collectgarbage() end
  if step % 10 == 0 then
    -- The host's own view comes first, since a read could mend what it looks at.
    for i = 1, 2 do check("bag", held[i][2]:clone(), held[i][3]) end
    for _, value in ipairs(held) do check(unpack(value)) end
  end
end
