-- Numbers print as "%.14g" does, and text reads as strtod does in the C locale.
for _, text in ipairs({ "0", "-1", "0.1", "99999999999999", "1e+14", "1.2345678901234e+15", "0.0001", "1e-05",
  "3.1415926535898", "1e+100", "4.9406564584125e-324", "1.7976931348623e+308", "inf", "-inf" }) do
  assert(tostring(tonumber(text)) == text, text)
end
assert(tostring(99999999999999.5) == "1e+14" and tostring(0.1 + 0.2) == "0.3")
assert(tostring(1000000000000.25) == "1000000000000.2", "a tie rounds to even")
local read = { [" 0x10 "] = 16, ["-0X.8p1"] = -1, ["+.5"] = 0.5, ["5."] = 5, ["1E3\n"] = 1000,
  ["1e999999999999999999999"] = math.huge, ["9007199254740993"] = 2 ^ 53, Infinity = math.huge,
  ["9007199254740993." .. ("0"):rep(2000) .. "1"] = 2 ^ 53 + 2, ["0." .. ("0"):rep(20000) .. "1e20001"] = 1 }
for text, number in pairs(read) do assert(tonumber(text) == number, text) end
for _, text in ipairs({ "", " ", ".", "1e", "1e+", "0x", "0x1p", "1,5", "1 2", "--1", "1..2", "infinit", "nan(" }) do
  assert(tonumber(text) == nil, text)
end
print("ok")
