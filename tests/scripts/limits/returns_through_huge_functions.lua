-- expect: time
-- Long stretches of code that run after each return of a deep recursion are stopped.
loadstring([[local function f(n) if n > 0 then f(n - 1) end local a = n ]] ..
  ("a = a ^ 0.7 + n "):rep(100000) .. " end f(19000)")()
