-- A script that picks keys which share one node gets an error before look-ups
-- become slow, and its table stays whole.
local fresh = 0.5

-- The first key of a table with 128 nodes, which tends to belong in the first node.
local function first_among(candidates)
  local t = {}
  for _, key in ipairs(candidates) do t[key] = true end
  for _ = #candidates + 1, 65 do fresh = fresh + 1; t[fresh] = true end
  return (next(t))
end

local t, stored, refusal = {}, {}, nil
while #stored < 128 and not refusal do
  local winners = {}
  for i = 1, 12 do winners[i] = first_among({}) end
  local key = first_among(winners)
  local ok, message = pcall(rawset, t, key, #stored + 1)
  if ok then stored[#stored + 1] = key else refusal = message end
end
assert(refusal and refusal:find("too many table keys with the same hash"), refusal)
assert(#stored >= 100)
for i, key in ipairs(stored) do assert(t[key] == i) end
print("ok")
