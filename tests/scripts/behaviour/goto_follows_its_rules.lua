-- What compiles and what does not, and where a jump lands.
for _, code in ipairs {
  "goto a local x ::a::", "goto a local x ::a:: ::b::", "::a:: do ::a:: end", "do ::a:: end ::a::", "goto\na :: a ::",
  "goto a print(1) ::a::", "x = a.b::c::", "repeat local x goto a ::a:: until x", "::a::;",
  "goto = 1", "goto()", "goto 'x'", "goto {}", "goto.x, goto = 1", "goto:goto()", "local goto = goto goto[1] = 1",
  "function goto(goto) return { goto = goto, goto } end", "for goto = 1, 2 do end", "x = goto y = 1", "goto goto ::goto::",
} do
  assert(loadstring(code))
end

for code, expected in pairs {
  ["\n\ngoto x\n\ngoto y\n"] = "s:3: undefined label 'x'",
  ["do ::a:: end goto a"] = "s:1: undefined label 'a'",
  ["goto a do ::a:: end"] = "s:1: undefined label 'a'",
  ["::a:: function f() goto a end"] = "s:1: undefined label 'a'",
  ["goto a\nlocal x, y\n::a:: print()"] = "s:1: <goto a> jumps into the scope of local 'x'",
  ["do local p, q goto a end local x ::a:: return"] = "s:1: <goto a> jumps into the scope of local 'x'",
  ["repeat goto a local x ::a:: until x"] = "s:1: <goto a> jumps into the scope of local 'x'",
  ["::a::\n\n::a::\nx = 1"] = "s:3: duplicate label 'a'",
  ["::a: :"] = "s:1: '::' expected near ':'",
  ["::1::"] = "s:1: '<name>' expected near '1'",
  ["goto"] = "s:1: '=' expected near '<eof>'",
} do
  local _, message = loadstring(code, "=s")
  assert(message == expected, message)
end

local path = ""
for i = 1, 3 do
  for _, j in ipairs { 1, 2, 3 } do
    if j == 2 then goto continue end
    if i == 2 then goto next_row end
    if i + j == 6 then goto done end
    local cell = i .. j
    path = path .. cell .. " "
    ::continue::
  end
  ::next_row::
end
path = "not skipped"
::done::
assert(path == "11 13 31 ")

local rounds = 0
::same::
rounds = rounds + 1
do
  if rounds == 1 then goto same end
  rounds = 100
  ::same::
end
assert(rounds == 1, "the innermost label wins")

assert(loadstring [[
  ::top::
  local fresh
  assert(fresh == nil)
  fresh, again = true, not again
  if again then goto top end
]])()

-- Many labels and jumps, open all at once, fit in the budget.
local jumps, labels = {}, {}
for i = 1, 20000 do jumps[i], labels[i] = "goto l" .. i, "::l" .. i .. ":: n = n + 1" end
local code = "local n = 0 " .. ("do "):rep(150) .. table.concat(jumps, " ") .. (" end"):rep(150) .. " " .. table.concat(labels, " ")
assert(assert(loadstring(code .. " return n"))() == 20000)
print("ok")
