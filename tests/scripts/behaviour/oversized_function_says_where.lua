-- Too many locals or constants in one function is an error with the chunk and the line.
local _, message = loadstring("\n" .. ("do local a end "):rep(33000), "=big")
assert(message == "big:2: too many local variables", message)
local count = 0
_, message = load(function()
  count = count + 1
  return count == 1 and "return {\n" or count .. ","
end, "=big")
assert(message == "big:2: constant table overflow", message)
print("ok")
