-- Keys that follow a pattern never crowd one node, which would be refused.
local makers = {
  function(i) return 2^52 + i * 2^32 end,
  function(i) return i * 2^40 end,
  function(i) return -i end,
  function(i) return i / 65536 end,
  function(i) return 2^(i % 2000 - 1000) * (1 + math.floor(i / 2000) / 8) end,
  function(i) return ("%7s%c%7s%c"):format("", i % 100 + 1, "", math.floor(i / 100) + 1) end,
  function(i) return ("-"):rep(63) .. string.char(i % 256) .. ("-"):rep(63) .. string.char(math.floor(i / 256)) .. ("-"):rep(99) end,
  function(i) return ("\0"):rep(i % 150) .. math.floor(i / 150) end,
  function() return {} end,
}
for _, make in ipairs(makers) do
  local t, count = {}, 0
  for i = 1, 8000 do t[make(i)] = true end
  for _ in pairs(t) do count = count + 1 end
  assert(count == 8000)
end
print("ok")
