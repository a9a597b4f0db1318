-- A key that was removed, outlived a collection, and was set again is visited once.
for size = 2, 40 do
  local t, keys = {}, {}
  for i = 1, size do keys[i] = {}; t[keys[i]] = i end
  for i = 1, size, 2 do t[keys[i]] = nil end
  collectgarbage()
  for i = size, 1, -1 do t[keys[i]] = i end
  local visits = 0
  for key in pairs(t) do
    visits = visits + 1
    assert(visits <= size, "the traversal goes round")
    t[key] = nil
    if visits % 8 == 0 then collectgarbage() end
  end
  assert(visits == size and next(t) == nil)
end
print("ok")
