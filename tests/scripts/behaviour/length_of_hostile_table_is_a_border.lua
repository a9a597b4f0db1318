-- With a key at every doubling, up to the largest numbers, the length is still a border.
for _, first in ipairs({ 1, 3, 5 }) do
  local t = {}
  for i = 1, 200 do t["room" .. i] = true end
  for i = 1, first do t[i] = true end
  for power = 0, 60 do t[first * 2^power], t[2^power] = true, true end
  t[2^31 - 1] = true
  assert(#t > 0 and t[#t] and not t[#t + 1])
end
print("ok")
