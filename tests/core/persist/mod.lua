-- A mod, which has libraries of its own.
local steps = ...

function string.shout(text) return text:lower() .. "?" end
cache = {} -- luacheck: globals cache
local counter, native = require("counter"), require("native")
local forecast = coroutine.wrap(function()
  while true do coroutine.yield(select(2, pcall(host.pause, math.random(1000)))) end
end)

steps[#steps + 1] = function(round)
  print(round)
  cache[round] = loadstring("return #cache")()
  return ("RAIN"):shout() .. counter() .. native.negate(cache[round]) .. tostring(forecast(round)) .. Point(round).x ..
    tostring(getfenv(0) == _G and getfenv(0).bag == nil) .. tostring(getmetatable("").__index == string)
end
