-- Characters of each size, positions from either end, and text that is not UTF-8.
assert(require "utf8" == utf8)
local text = "a\u{E9}\u{20AC}\u{1F600}\0"
local function joined(...) return table.concat({ ... }, " ") end
local function fails(part, ...) assert(select(2, pcall(...)):find(part, 1, true), part) end

assert(utf8.char(97, 0xe9, 0x20ac, 0x1f600, 0) == text and utf8.char() == "")
assert(joined(utf8.codepoint(text, 1, -1)) == "97 233 8364 128512 0" and joined(utf8.codepoint(text, 4)) == "8364")
assert(joined(utf8.codepoint(text, 3, 2)) == "" and select("#", utf8.codepoint(("\u{20AC}"):rep(7000), 1, -1)) == 7000)
assert(utf8.len(text) == 5 and utf8.len(text, 4) == 3 and utf8.len(text, 1, 2) == 2 and utf8.len(text, 12) == 0)
assert(utf8.len("") == 0 and utf8.len(utf8.char(0xd800)) == 1 and select(2, text:gsub(utf8.charpattern, "")) == 5)
assert(joined(utf8.offset(text, 3), utf8.offset(text, -2), utf8.offset(text, 0, 9), utf8.offset(text, 6)) == "4 7 7 12")
assert(utf8.offset(text, 7) == nil and utf8.offset(text, -6) == nil and utf8.offset(text, 2, 4) == 7)
assert(utf8.offset(text, 1e300) == nil and utf8.offset(text, -1e300) == nil)

local function walk(subject)
  local seen = {}
  for position, code in utf8.codes(subject) do seen[#seen + 1] = position .. ":" .. code end
  return joined(unpack(seen))
end
assert(walk(text) == "1:97 2:233 4:8364 7:128512 11:0" and walk("") == "")
for _, position in ipairs { 11, 12, 1e300 } do assert(utf8.codes(text)(text, position) == nil) end

for _, bad in ipairs { "\x80", "\xc0\x80", "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xff", "\xe2\x82", "\xc3(" } do
  local count, position = utf8.len("ab" .. bad)
  assert(count == nil and position == 3)
  fails("invalid UTF-8 code", utf8.codepoint, "ab" .. bad, 1, -1)
  fails("invalid UTF-8 code", walk, "ab" .. bad)
end
fails("value out of range", utf8.char, 0x110000)
fails("value out of range", utf8.char, -1)
fails("no integer representation", utf8.char, 1.5)
fails("initial position out of string", utf8.len, text, 13)
fails("final position out of string", utf8.len, text, 1, 12)
fails("out of range", utf8.codepoint, text, -12)
fails("out of range", utf8.codepoint, text, 1, 12)
fails("string slice too long", utf8.codepoint, ("a"):rep(1e5), 1, -1)
fails("position out of range", utf8.offset, text, 1, 13)
fails("continuation byte", utf8.offset, text, 1, 3)
print("ok")
