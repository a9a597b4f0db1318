-- Strings stay unique while their table grows and shrinks, and its memory comes back.
local kept = {}
for i = 1, 500 do kept["kept" .. i] = i end
local function peak()
  local strings = {}
  for i = 1, 150000 do
    strings[i] = "s" .. i
    if i % 50 == 0 then assert(kept["kept" .. i % 499 + 1]) end
  end
end
collectgarbage()
local before = collectgarbage("count")
peak()
for _ = 1, 3 do
  local i = 0
  repeat
    i = i % 500 + 1
    assert(kept["kept" .. i] == i)
  until collectgarbage("step", 4)
end
assert(collectgarbage("count") < before + 100)
print("ok")
