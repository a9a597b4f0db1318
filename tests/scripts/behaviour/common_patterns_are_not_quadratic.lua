-- A repeated first item that leads nowhere is not tried again from within its run.
local blanks = (" "):rep(2 ^ 20)
assert((blanks .. "x"):find("%s+$") == nil and blanks:match("(.-)\n") == nil)
assert(("aaa-aa"):match("(a+)-%1$") == "aa", "a back reference needs every start")
print("ok")
