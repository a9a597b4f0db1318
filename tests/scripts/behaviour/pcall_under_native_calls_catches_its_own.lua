-- A pcall inside a callback of a library function catches its own errors, any
-- number of times, and leaves others to the pcall around the library function.
local caught = 0
local ok, message = pcall(string.gsub, "abc", ".", function(letter)
  for _ = 1, 3 do
    if select(2, pcall(error, letter)) == letter then caught = caught + 1 end
  end
  if letter == "c" then error("outer", 0) end
end)
assert(not ok and message == "outer" and caught == 9)
assert(select("#", pcall(pcall, pcall, error)) == 4)
assert(select(2, pcall(nil)):find("attempt to call a nil value"))
print("ok")
