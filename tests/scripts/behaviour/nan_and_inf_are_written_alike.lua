-- NaN has no sign, whichever the processor has given it.
for _, case in ipairs { { 0 / 0, "nan" }, { -(0 / 0), "nan" }, { 1 / 0, "inf" }, { -1 / 0, "-inf" } } do
  local number, text = case[1], case[2]
  assert(tostring(number) == text and number .. "" == text and table.concat { number } == text)
  assert(string.rep(number, 1) == text and ("x"):gsub("x", number) == text)
  for _, format in ipairs { "%s", "%f", "%e", "%g", "%.3f" } do assert(format:format(number) == text) end
  assert(("%G"):format(number) == text:upper() and ("%06f"):format(number) == ("%6s"):format(text))
end
assert(("%+f %+f %+f"):format(0 / 0, -(0 / 0), 1 / 0) == "nan nan +inf")
print("ok")
