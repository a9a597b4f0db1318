-- Nothing passes through C's `long`, which has 32 bits on Windows.
assert(("%d %i %u"):format(2 ^ 31, -2 ^ 31 - 1, 2 ^ 32) == "2147483648 -2147483649 4294967296")
assert(("%x %X %o"):format(2 ^ 32, 2 ^ 40 - 1, 2 ^ 33) == "100000000 FFFFFFFFFF 100000000000")
assert(("%x"):format(-2 ^ 31) == "ffffffff80000000")
assert(tonumber("100000000", 16) == 2 ^ 32 and tonumber("zzzzzzzz", 36) == 36 ^ 8 - 1)
assert(0x100000000 == 2 ^ 32 and tonumber("0x1fffffffffffff") == 2 ^ 53 - 1 and tonumber("0x1.8p40") == 3 * 2 ^ 39)
assert(tostring(2 ^ 40) == "1099511627776" and ("abc"):sub(2, 2 ^ 32 + 1) == "bc")
assert(math.random(2 ^ 40, 2 ^ 40) == 2 ^ 40 and math.floor(2 ^ 40 + 0.5) == 2 ^ 40)

assert(os.date("!%Y-%m-%d %H:%M:%S %s", 2 ^ 32):find("^2106%-02%-07 06:28:16 4294967296$"))
for _, time in ipairs({ 2 ^ 31, 2 ^ 32 + 1, 2 ^ 34 }) do
  assert(os.time(os.date("*t", time)) == time)
end
print("ok")
