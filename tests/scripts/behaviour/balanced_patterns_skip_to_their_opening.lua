-- Looking ahead for the opening byte of a "%b" loses no match, whatever is around it.
local function all(...) return table.concat({ ... }, "|") end
assert(all(("a)b((c)d"):find("%b()")) == "5|7")
assert(all(("x(a)y(b)*"):find("%b()*")) == "6|9")
assert(all(("x(a)y(b)-"):match("(%b())-")) == "(b)")
assert(all(("ab  (c)"):find("%s*%b()")) == "3|7" and all(("ab(c)"):find("%s*%b()")) == "3|5")
assert(all(("f(a) g(b) h"):match("^(.*)(%b())")) == "f(a) g|(b)")
assert(all(("f(a g(b) h"):match("^(.-)(%b())")) == "f(a g|(b)")
assert(all(("a.b.c%d%"):gsub("%b..", "!")) == "a!c%d%|1" and all(("a%d%"):find("%b%%")) == "2|4")
assert(all(("a\200b\201"):find("%b\200\201")) == "2|4" and ("abc"):find("%b()") == nil)
assert(("bbb"):find("a%b") == nil and not pcall(string.find, "bbb", "a*%b"))
print("ok")
