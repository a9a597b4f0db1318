-- frames: 0
-- reports: on purpose
-- `Ask` stops at the first hook that returns something other than nil, and gives all of its results.
local log = {}
local function add(name, answer)
  Hooks:Add("CanOpen", name, function(context, ...) log[#log + 1] = context; return answer(...) end)
end
add("silent", function() end)
add("broken", function() error("on purpose") end)
add("nil", function() return nil, "ignored" end)
add("guard", function(door) if door == "vault" then return false, nil, "locked" end end)
add("last", function(door, _, third) if door == "gate" then return third end end)

local function asked(...)
  log = {}
  local results = { Hooks:Ask("CanOpen", ...) }
  return table.concat(log, " "), results[1], results[3]
end
local ran, answer, reason = asked("vault")
assert(ran == "silent broken nil guard" and answer == false and reason == "locked")
ran, answer = asked("gate", nil, 7)
assert(ran == "silent broken nil guard last" and answer == 7)
assert(select(2, asked("shed")) == nil and Hooks:Ask("Unheard") == nil and Hooks.new():Ask("CanOpen") == nil)

log = {}
Hooks:Call("CanOpen", "vault")
assert(log[5] == "last", "Call goes on past an answer")

Hooks:Add("Slow", 1, function() return select(2, waitSignal("answer")) end)
runProcess(function() answer = Hooks:Ask("Slow") end)
signal("answer", 42)
assert(answer == 42)
print("ok")
