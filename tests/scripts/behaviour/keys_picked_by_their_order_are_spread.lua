-- Keys that are picked by their place in `pairs` agree in some bits of their
-- hashes. Every kind of key can be dealt out like that, more than once, and
-- thinned out in place.
local kinds = {
  function(i) return "tile " .. i end,
  function(i) return i + 0.5 end,
  function(i) return -i end,
  function() return {} end,
  function(i) return function() return i end end,
}

local function size(t)
  local count = 0
  for key, value in pairs(t) do
    assert(t[key] == value)
    count = count + 1
  end
  return count
end

local function every_nth(t, n)
  local picked, count = {}, 0
  for key, value in pairs(t) do
    if count % n == 0 then picked[key] = value end
    count = count + 1
  end
  assert(size(picked) == math.ceil(count / n))
  return picked
end

for _, make in ipairs(kinds) do
  local all = {}
  for i = 1, 2 ^ 15 do all[make(i)] = i end
  every_nth(every_nth(every_nth(all, 16), 4), 4)

  local batch = every_nth(all, 256)
  for key in pairs(all) do
    if not batch[key] then all[key] = nil end
  end
  collectgarbage()
  -- The table shrinks once its free nodes are used up.
  for i = 1, 2 ^ 15 do
    all[i + 0.25] = true
    all[i + 0.25] = nil
  end
  assert(size(all) == 128)

  -- Removed keys of a salted table come back, also after a collection.
  for key in pairs(batch) do batch[key] = nil end
  collectgarbage()
  for key, value in pairs(all) do batch[key] = value end
  assert(size(batch) == 128)
end

-- The first keys of many tables of one size.
local firsts, fresh = {}, 0.5
for _ = 1, 300 do
  local t = {}
  for _ = 1, 128 do fresh = fresh + 1; t[fresh] = true end
  firsts[next(t)] = true
end
assert(size(firsts) == 300)
print("ok")
