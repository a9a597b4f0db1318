-- Without "b", Windows turns "\n" into CR LF and back. With it, no system changes a byte.
local is_windows = package.config:sub(1, 1) == "\\"
local name = os.tmpname()
local function round_trip(bytes, write_mode, read_mode)
  local file = assert(io.open(name, write_mode))
  assert(file:write(bytes) and file:close())
  file = assert(io.open(name, read_mode))
  return file:read("*a"), file:close()
end
assert(round_trip("a\r\n\26\0\nb", "wb", "rb") == "a\r\n\26\0\nb")
assert(round_trip("a\nb\n", "w", "r") == "a\nb\n")
assert(round_trip("a\nb\n", "w", "rb") == (is_windows and "a\r\nb\r\n" or "a\nb\n"))
assert(round_trip("a\r\nb\r\n", "wb", "r") == (is_windows and "a\nb\n" or "a\r\nb\r\n"))
local lines = {}
for line in io.lines(name) do lines[#lines + 1] = line end
assert(table.concat(lines, "|") == (is_windows and "a|b" or "a\r|b\r"))
assert(os.remove(name))

local file = assert(io.tmpfile())
assert(file:write("a\n\26b") and file:seek("cur") == 4 and file:seek("set") == 0)
assert(file:read("*a") == "a\n\26b" and file:close())
print("ok")
