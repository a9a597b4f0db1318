-- string.format gives what C's printf gives, keeps zero bytes, and refuses what would wrap.
local function gives(expected, ...)
  local got = string.format(...)
  assert(got == expected, got)
end
gives("   42|42   |00042|+42| 42|  042|", "%5d|%-5d|%05d|%+d|% i|%5.3d|%.0d", 42, 42, 42, 42, 42, 42, 0)
gives("ff 0XFF 017 ffffffffffffffff 18446744073709549568", "%x %#X %#o %x %u", 255, 255, 15, -1, 2 ^ 64 - 2048)
gives("1180591620717411303424 -3 0", "%d %d %d", 2 ^ 70, -3.9, -0.5)
gives("2 4 0.12 -001.500 1.", "%.0f %.0f %.2f %08.3f %#.0f", 2.5, 3.5, 0.125, -1.5, 1)
gives("1.000000e+03 1E-300 1e+06 100000 1.00000", "%e %.0E %g %g %#g", 1000, 1e-300, 1e6, 1e5, 1)
gives("0.1000000000000000055511151231257827", "%.34f", 0.1)
gives("  inf|-INF", "%05f|%G", math.huge, -math.huge)
gives("a\0b|\0|  a\0|1.5", "%s|%c|%4.2s|%s", "a\0b", 0, "a\0b", 1.5)
gives('"\\000\\r\\\n\\"\\\\"', "%q", '\0\r\n"\\')
assert(#string.format("%99.99f", -1e308) == 410)
for _, call in ipairs({ { "%x", 2 ^ 64 }, { "%u", -2 ^ 64 }, { "%c", 321 }, { "%d", 0 / 0 }, { "%d" }, { "%y", 1 },
  { "%", 1 }, { "%100d", 1 }, { "%------d", 1 }, { "%s", {} } }) do
  assert(not pcall(string.format, unpack(call)), call[1])
end
print("ok")
