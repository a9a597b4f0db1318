-- Rounding keeps signs and huge values, and exponents do not wrap.
assert(math.floor(-0.5) == -1 and math.ceil(0.5) == 1 and 1 / math.ceil(-0.5) == -math.huge)
assert(1 / math.floor(0.5) == math.huge and math.floor(2 ^ 52 - 0.5) == 2 ^ 52 - 1)
assert(math.floor(1e300) == 1e300 and math.ceil(-math.huge) == -math.huge and math.floor("2.5") == 2)
assert(math.ldexp(1, 2 ^ 32 + 1) == math.huge and math.ldexp(1, -2 ^ 32 + 1) == 0)
assert(math.fmod(7, 3) == 1 and math.fmod(-7, 3) == -1 and math.fmod(7.5, 2) == 1.5 and math.fmod(2 ^ 80, 3) == 1)
assert(not pcall(string.char, 2 ^ 32 + 65) and ("aaa"):gsub("a", "b", 2 ^ 32 + 1) == "bbb")
print("ok")
