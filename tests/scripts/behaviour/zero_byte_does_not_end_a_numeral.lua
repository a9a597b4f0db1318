-- A string is a number only if all of it is, wherever it is converted.
for _, text in ipairs({ "1\0", "1\0002", "0x10\0junk", " 1 \0 ", "\0001" }) do
  assert(tonumber(text) == nil and tonumber(text, 10) == nil and tonumber(text, 16) == nil)
  assert(not pcall(function() return text + 1 end), "in arithmetic")
  assert(not pcall(function() for _ = text, 1 do end end), "in a loop")
  assert(not pcall(math.floor, text) and not pcall(string.rep, "x", text), "as an argument")
end
assert(tonumber(" 1 ") == 1 and "0x10" + 1 == 17)
print("ok")
