-- Each case is called directly, which the interpreter does itself, and through pcall, which it does not.
assert(require "bit" == bit)
local MIN = -2 ^ 31
for _, case in ipairs {
  { 0, "tobit", 0.5 }, { 2, "tobit", 1.5 }, { 2, "tobit", 2.5 }, { -2, "tobit", -1.5 }, { -1, "tobit", 2 ^ 32 - 1 },
  { MIN, "tobit", 2 ^ 31 }, { 5, "tobit", 2 ^ 40 + 5 }, { 1, "tobit", 2 ^ 53 + 2 }, { 0, "tobit", 1 / 0 },
  { 0, "tobit", 0 / 0 }, { 16, "tobit", "0x10" }, { -1, "bnot", 0 }, { 0x78563412, "bswap", 0x12345678 },
  { -1, "band", 0xffffffff }, { 0x0f, "band", 0xff, 0x0f }, { 4, "band", 7, 6, 12 }, { 3, "band", 7, "3" },
  { 15, "bor", 1, 2, 4, 8 }, { 31, "bor", 1, 2, 4, 8, 16 }, { 15, "bor", 1, 2, 4, "8" }, { 7, "bor", 1, 2, "4" },
  { 6, "bxor", 5, 3 }, { 7, "bxor", 5, 3, 1 }, { 3, "bxor", 5, 3, 1, 4 },
  { MIN, "lshift", 1, 31 }, { 1, "lshift", 1, 32 }, { MIN, "lshift", 1, -1 }, { 15, "rshift", -1, 28 },
  { -1, "rshift", -1, 0 }, { -16, "arshift", -256, 4 }, { 16, "arshift", 256, 36 },
  { 0x34567812, "rol", 0x12345678, 8 }, { 0x78123456, "ror", 0x12345678, 8 }, { 5, "rol", 5, 0 }, { 5, "ror", 5, 32 },
  { "ffffffff", "tohex", -1 }, { "0ff", "tohex", 255, 3 }, { "CD", "tohex", 0xabcd, -2 }, { "", "tohex", 1, 0 },
  { "0000ffffffff", "tohex", -1, 12 },
} do
  local f = bit[case[2]]
  assert(f(unpack(case, 3)) == case[1] and select(2, pcall(f, unpack(case, 3))) == case[1], case[2])
end
assert(#bit.tohex(1, MIN) == 254)

local function fails(text, f) assert(select(2, pcall(f)):find(text, 1, true), text) end
fails("#1 to 'band' (number expected, got no value)", function() bit.band() end)
fails("#3 to 'bor' (number expected, got nil)", function() bit.bor(1, 2, nil, 4) end)
fails("#2 to 'lshift' (number expected, got no value)", function() bit.lshift(1) end)
fails("#1 to 'bnot' (number expected, got table)", function() bit.bnot {} end)
print("ok")
