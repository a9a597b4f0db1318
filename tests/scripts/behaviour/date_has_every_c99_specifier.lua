-- The specifiers that C99 added, which the older C library of Windows lacks.
local function gives(expected, format, time)
  local text = os.date("!" .. format, time)
  assert(text == expected, format .. " gave " .. tostring(text))
end
local afternoon = 1709647629 -- a Tuesday
gives("20|03/05/24| 5|2024-03-05|Mar|\n|\t|2", "%C|%D|%e|%F|%h|%n|%t|%u", afternoon)
gives("02:07:09 PM|14:07|14:07:09|+0000", "%r|%R|%T|%z", afternoon)
gives("12:00:00 AM", "%r", 0)

-- Around New Year, a week belongs to the year of its Thursday.
for time, expected in pairs({
  [0] = "1970-01-01 1970 70 01 4",
  [1104537600] = "2005-01-01 2004 04 53 6",
  [1136073600] = "2006-01-01 2005 05 52 7",
  [1230508800] = "2008-12-29 2009 09 01 1",
  [1262476800] = "2010-01-03 2009 09 53 7",
  [1609372800] = "2020-12-31 2020 20 53 4",
  [4133894400] = "2100-12-31 2100 00 52 5",
}) do
  gives(expected, "%F %G %g %V %u", time)
end
print("ok")
