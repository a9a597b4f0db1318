-- Building and taking apart strings: concatenation, formatting, bytes and conversions.
local sum = 0
for round = 1, 30 do
  local lines = {}
  for i = 1, 5000 do
    local name = "item" .. i .. ":" .. round
    lines[i] = string.format("%s=%d (%.2f)", name:upper(), i * round, i / 4)
  end
  local text = table.concat(lines, "\n")
  for i = 1, #text, 3 do sum = (sum * 31 + text:byte(i)) % 1000003 end

  local counts = {}
  for i = 1, #text - 2, 7 do
    local piece = text:sub(i, i + 2)
    counts[piece] = (counts[piece] or 0) + 1
  end
  sum = sum + counts.ITE

  local path = ""
  for i = 1, 500 do path = path .. string.char(97 + i % 26) .. "/" end
  for i = 1, 3000 do sum = sum + tonumber(tostring(i * round)) % 7 end
  sum = sum + #path:reverse():rep(3)
end
print(string.format("%.0f", sum))
