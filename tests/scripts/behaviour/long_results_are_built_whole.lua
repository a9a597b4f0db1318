-- Results that outgrow one block are complete, also when a callback collects or fails on the way.
local words = ("word "):rep(30000)
local calls = 0
assert(words:gsub("%a+", function(word)
  calls = calls + 1
  if calls % 5000 == 0 then collectgarbage() end
  return word:upper()
end) == ("WORD "):rep(30000))
assert(("<%s|%s>"):format(words, words) == "<" .. words .. "|" .. words .. ">")
assert(table.concat({ words, 1, words }, ",") == words .. ",1," .. words)
assert(("@AZ[`az{\193\225"):rep(9):lower() == ("@az[`az{\193\225"):rep(9))
assert(("@AZ[`az{\193\225"):rep(9):upper() == ("@AZ[`AZ{\193\225"):rep(9))
assert(words:reverse() == (" drow"):rep(30000))

collectgarbage()
local before = collectgarbage("count")
for _ = 1, 20 do assert(not pcall(string.gsub, "aab", ".", { a = words, b = {} })) end
collectgarbage()
assert(collectgarbage("count") < before + 100, "a failed gsub kept its memory")
print("ok")
