-- \x, \u{} and \z mean what they do in LuaJIT. Anything else means what it does in Lua 5.1.
assert("\x00\x41\xfF\x414" == "\0A\255A4")
assert("\u{0}\u{7f}\u{80}\u{7FF}" == "\0\127\194\128\223\191")
assert("\u{800}\u{FFFF}\u{10000}\u{10FFFF}" == "\224\160\128\239\191\191\240\144\128\128\244\143\191\191")
assert("\u{000000000041}" == "A" and "a\zb" == "ab" and "a\z   " == "a" and [[\x41]] == "\\x41")
assert(loadstring("return 'a\\z \t\r\n\n\v\f b'")() == "ab")
assert(select(2, loadstring("x = 'a\\z\r\n\n b' = 1", "=s")):find("^s:3:"))

for _, text in ipairs {
  "users", "x", "x4", "xg1", "x4g", "u", "u{", "u{}", "u{41", "u{4g}", "u{ 41}", "u41", "u{D800}", "u{DFFF}",
  "u{110000}", "u{100000041}", "X41", "U{41}", "Z ",
} do
  assert(assert(loadstring("return '\\" .. text .. "'"))() == text, text)
end
assert("\x4\x41\u{4\n" == "x4Au{4\n")
for _, unfinished in ipairs { "\\x", "\\x4", "\\u{4", "\\z ", "\\x4\n'" } do
  assert(select(2, loadstring("return '" .. unfinished)):find("unfinished string"))
end
print("ok")
