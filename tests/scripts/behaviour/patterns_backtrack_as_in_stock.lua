-- Going back restores captures, long runs in sets match as short ones do, and a
-- fault in a pattern is raised only when matching reaches it.
local function all(...) return table.concat({ ... }, "|") end
assert(all(("key = a=b "):match("^(.-)%s*=%s*(.*%S)")) == "key|a=b")
assert(all(("aaab"):match("((a*)()(a))b")) == "aaa|aa|3|a")
assert(all(("x(a(b))y"):find("%b()")) == "2|7")
assert(("THE (quick) fox"):gsub("%f[%a]%a+", "<%0>") == "<THE> (<quick>) <fox>")
assert(("abc"):gsub("%w*", "-") == "--" and ("abc"):gsub("", ".") == ".a.b.c.")
assert(("abab"):gsub("^ab", "") == "ab" and ("abc"):gsub("()", "%1", 2) == "1a2bc")
assert(("say 'a' \"b'\""):match("([\"'])(.-)%1", 8) == '"')
local long = ("ab_1"):rep(50)
assert((long .. "-" .. long):match("[%w_]+") == long and (long .. "]"):match("[^]]*") == long)
assert(("/" .. long):match("^(.*)[/\\]") == "" and long:find("[%s-]") == nil)
assert(("a"):rep(100):match(("(a?)"):rep(32) .. ("a?"):rep(60) .. ("a"):rep(10) .. "$") == "a")
assert(("b"):find("a[") == nil and not pcall(string.find, "a", "a["))
for pattern, message in pairs({ ["%"] = "ends with", ["(a"] = "unfinished capture", ["a)"] = "invalid pattern capture",
  ["%1"] = "invalid capture index", ["%fa"] = "missing '['", ["%b("] = "unbalanced", [("()"):rep(33)] = "too many" }) do
  assert(select(2, pcall(string.match, "a", pattern)):find(message, 1, true), pattern)
end
print("ok")
