-- Lua patterns over a log file: find, match, gmatch and gsub.
local verbs, lines = { "opened", "looted", "attacked", "greeted" }, {}
for i = 1, 2000 do
  lines[i] = string.format("  [%02d:%02d] player_%d %s npc_%d at x=%d, y=%d  ",
    i % 24, i % 60, i % 17, verbs[i % 4 + 1], i % 101, i * 7 % 1000, i * 13 % 1000)
end
local log, sum = table.concat(lines, "\n"), 0

for _ = 1, 30 do
  for line in log:gmatch("[^\n]+") do
    local trimmed = line:match("^%s*(.-)%s*$")
    local hour, who, verb = trimmed:match("^%[(%d+):%d+%] ([%w_]+) (%a+)")
    sum = sum + tonumber(hour) + #who + #verb + (trimmed:find("attacked", 1, true) or 0)
  end
  for key, value in log:gmatch("(%a)=(%d+)") do sum = sum + #key + #value end
  sum = sum + select(2, log:gsub("%s+", " "))
  sum = sum + #log:gsub("npc_(%d+)", "<%1>")
  sum = sum + #log:gsub("%a+", { opened = "closed" })
  sum = sum + #log:gsub("%b[]", function(time) return time:sub(2, 3) end)
end
print(string.format("%.0f", sum))
