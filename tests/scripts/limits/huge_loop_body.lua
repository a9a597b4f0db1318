-- expect: time
-- A loop with a huge body is stopped as promptly as a small one.
loadstring("local a, b = 0, 3 while true do " .. ("a = a % b "):rep(100000) .. " end")()
