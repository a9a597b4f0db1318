-- Scripts count on these being whole, whichever library computes them.
local ten = 1
for n = 0, 22 do
  assert(10 ^ n == ten and math.pow(10, n) == ten and math.log10(ten) == n, n)
  ten = ten * 10
end
for n = -1074, 1023 do assert(2 ^ n == math.ldexp(1, n) and (2 ^ n) * (2 ^ 0) > 0, n) end
for n = 1, 28 do assert(math.log(2 ^ n) / math.log(2) == n, n) end
for n = 0, 1000 do assert((n * n) ^ 0.5 == n and n ^ 3 == n * n * n, n) end
assert(math.exp(0) == 1 and math.log(1) == 0 and math.cos(math.pi) == -1 and math.sin(math.pi / 2) == 1)
assert(math.log(math.exp(1)) == 1 and math.atan2(0, -1) == math.pi and math.acos(-1) == math.pi)

-- Hexadecimal numerals round to the nearest number, ties to even.
for text, value in pairs {
  ["0x1.00000000000008p0"] = 1,
  ["0x1.000000000000080000000001p0"] = 1 + 2 ^ -52,
  ["0x1.00000000000018p0"] = 1 + 2 ^ -51,
  ["0x1p-1075"] = 0,
  ["0x1.00000000000000001p-1075"] = 2 ^ -1074,
  ["0x3p-1075"] = 2 ^ -1073,
  ["0x0.fffffffffffff8p-1022"] = 2 ^ -1022,
  ["0x1.fffffffffffff8p1023"] = math.huge,
  ["0x1p-99999999999"] = 0,
  ["0x0p99999999999"] = 0,
  ["0xffffffffffffffffffff"] = 2 ^ 80,
} do
  assert(tonumber(text) == value, text)
end
print("ok")
