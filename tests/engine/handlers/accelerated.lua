-- Generates hooks and subscriptions that change each other, fail and call each other, and gives all that they saw.
local seed, rounds = ...

local function random(count)
  seed = seed * 16807 % 2147483647
  return seed % count + 1
end

local seen, depth = {}, 0
local NAMES, ARGUMENTS = { "A", "B", "C" }, { 1, "two", false, nil, 5, 6, 7, 8, 9, 10, 11, 12 }
local sets, objects = { Hooks, Hooks.new() }, {}
Thing = ScriptObject()
for i = 1, 3 do objects[i] = CreateScriptObject("Thing") end

local function see(label, ...)
  local parts = { label, select("#", ...) }
  for i = 1, parts[2] do
    local value = select(i, ...)
    parts[i + 2] = (type(value) == "table" or type(value) == "userdata") and type(value) or tostring(value)
  end
  seen[#seen + 1] = table.concat(parts, " ")
end

local act

local function recurse(levels) return levels > 0 and 1 + recurse(levels - 1) or 0 end

local function new_handler()
  local label, ending = "handler " .. #seen, random(8)
  return function(...)
    see(label, ...)
    if depth < 12 and random(3) == 1 then act() end
    if ending == 1 then error(label .. " fails") end
    if ending == 2 then return recurse(random(300)), ... end
    if ending == 3 then return see("in a tail call", ...) end
    if ending == 4 then collectgarbage("step") end
  end
end

local ACTIONS = {
  function(set, name) set:Add(name, random(4), new_handler()) end,
  function(set, name) set:Add(name, objects[random(3)], new_handler()) end,
  function(set, name) set:Add(name, "native", tostring) end,
  function(set, name) set:Remove(name, random(4)) end,
  function(set, name) set:Remove(name, objects[random(3)]) end,
  function(set, name) see("call", set:Call(name, unpack(ARGUMENTS, 1, random(13) - 1))) end,
  function(set, name) return set:Call(name) end,
  function(set, name) see("two results", (set:Call(name, 1)), 2) end,
  function(set, name) see("protected", pcall(set.Call, set, name, 1)) end,
  function(set, name) see("wrapped", coroutine.wrap(set.Call)(set, name, 1)) end,
  function(set, name) string.gsub("x", ".", function() set:Call(name, "under a native call") end) end,
  function(set, name) see("misused", pcall(function() set.Call(name) end)) end,
  function(set) see("unnamed", pcall(function() set:Call() end)) end,
  function(_, name) SubscribeToEvent(name, new_handler()) end,
  function(_, name) objects[random(3)]:SubscribeToEvent(name, new_handler()) end,
  function(_, name) objects[random(3)]:SubscribeToEvent(objects[1], name, new_handler()) end,
  function(_, name) objects[random(3)]:UnsubscribeFromEvent(name) end,
  function(_, name) see("sent", SendEvent(name, VariantMap())) end,
  function(_, name) objects[1]:SendEvent(name) end,
}

function act()
  depth = depth + 1
  ACTIONS[random(#ACTIONS)](sets[random(2)], NAMES[random(3)])
  depth = depth - 1
end

for _ = 1, rounds do act() end
return seen
