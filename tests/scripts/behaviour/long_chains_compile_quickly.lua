-- Tens of thousands of branches compile within the budget, and jump to the right place.
local count = 20000
assert(loadstring("local a, r = ... if a then r = 1 " .. ("elseif a then r = 2 "):rep(count) .. "end return r")(1) == 1)
assert(loadstring("local a, b = ... return " .. ("a and "):rep(count) .. "b")(false, 1) == false)
assert(loadstring("local a, b = ... return " .. ("a or "):rep(count) .. "b")(nil, 7) == 7)
assert(loadstring("local a = ... while true do " .. ("if a then break end "):rep(count) .. "end return 3")(1) == 3)
local _, message = loadstring("while a do " .. ("a = 1 "):rep(70000) .. "end")
assert(message:find("control structure too long"))
print("ok")
