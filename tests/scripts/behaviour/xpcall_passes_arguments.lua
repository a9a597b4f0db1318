-- The arguments after the handler go to the function, nils included.
local function count(...) return select("#", ...), ... end
assert(select(2, xpcall(count, print)) == 0)
local ok, n, a, b, c = xpcall(count, print, 1, nil, 3, nil)
assert(ok and n == 4 and a == 1 and b == nil and c == 3)
assert(select(2, xpcall(count, print, unpack({}, 1, 5000))) == 5000)
assert(select(2, xpcall(error, function(...) return count(...) .. ... end, "x", 0)) == "1x")
assert(select(2, xpcall(setmetatable({}, { __call = function(_, x) return x end }), print, 7)) == 7)
local resume = coroutine.wrap(function() return xpcall(coroutine.yield, print, "out") end)
assert(resume() == "out" and select(2, resume("in")) == "in")
print("ok")
