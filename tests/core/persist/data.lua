-- Tables, closures and the libraries. Each step says what it sees.
local steps = ...

local function add(step) steps[#steps + 1] = step end

local function keys(t)
  local list = {}
  for key in pairs(t) do list[#list + 1] = tostring(key) end
  return table.concat(list, " ")
end

do -- the order of pairs, with every kind of key, and with keys that come and go
  local t, made = { [true] = 1, [0.5] = 2, [print] = 3, [string] = 4, [_G] = 5, [type] = 6 }, {}
  add(function(round)
    for i = 1, 7 do
      local key = ({ {}, function() return i end, "k" .. round * i, round * 100 + i, coroutine.create(keys) })[i % 5 + 1]
      t[key], made[#made + 1] = i, key
    end
    for _ = 1, 4 do t[table.remove(made, math.random(#made))] = nil end
    return keys(t)
  end)
end

do -- a traversal that is at a key which has been removed
  local t, at = {}, nil
  for i = 1, 20 do t[i % 2 == 0 and "name" .. i or {}] = i end
  add(function()
    local value
    at, value = next(t, at)
    t[at] = nil
    return value
  end)
end

do -- borders
  local t = { 1, 2, nil, 4, nil, nil, 7, nil }
  add(function(round)
    t[math.random(12)] = round % 3 ~= 0 and round or nil
    return #t .. ":" .. keys(t)
  end)
end

do -- a shared upvalue, and an environment
  local count, env = 0, { base = 100 }
  local function bump() count = count + 1 end
  local read = setfenv(loadstring("return base"), env)
  add(function()
    bump()
    env.base = env.base + count
    return count .. " " .. read()
  end)
end

do -- numbers and strings
  local values = { 0, -1 / math.huge, 1 / 0, -1 / 0, 2 ^ 53, -2 ^ 31, 1e-310, 0.1, 0 / 0 }
  local long, bytes = ("long "):rep(500), "a\0b\255"
  local by_text = { [long] = "long", [bytes] = "bytes" }
  add(function()
    local list = { by_text[("long "):rep(500)], by_text["a\0b" .. "\255"], tostring(values[9] ~= values[9]) }
    for i = 1, 8 do list[#list + 1] = ("%.17g/%g"):format(values[i], 1 / values[i]) end
    return table.concat(list, " ")
  end)
end

do -- metatables, also a protected one, and changed libraries
  local Account = { __metatable = "closed" }
  Account.__index, Account.__add = Account, function(a, n) return a.gold + n end
  local account = setmetatable({ gold = 5 }, Account)
  function string.shout(text) return text:upper() .. "!" end
  add(function(round) return (getmetatable(account) .. account + round):shout() end)
end

do -- weak tables
  local kept = {}
  local by_key, by_value = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "v" })
  add(function(round)
    collectgarbage()
    local count = 0
    for _ in pairs(by_key) do count = count + 1 end
    for _ in pairs(by_value) do count = count + 100 end
    kept[round % 3] = {}
    by_key[kept[round % 3]], by_value[round] = round, kept[round % 3]
    return count
  end)
end

do -- finalizers
  local held, ended = {}, {}
  add(function(round)
    for i = 1, 2 do
      local proxy = newproxy(true)
      getmetatable(proxy).__gc = function() ended[#ended + 1] = round .. "." .. i end
      held[#held + 1] = proxy
    end
    if round % 3 == 0 then held = {} end
    collectgarbage()
    return table.concat(ended, " ")
  end)
end

do -- iterators of the libraries
  local words = ("one two three four five six seven eight nine ten eleven twelve"):gmatch("%a+")
  local codes, text, at = utf8.codes("añb€c😀defghijk")
  local step, list, index = ipairs({ "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l" })
  add(function()
    local code, letter
    at, code = codes(text, at)
    index, letter = step(list, index)
    return words() .. code .. letter
  end)
end

do -- modules, the host's functions and the output
  local counter = require("counter")
  add(function(round)
    print(round)
    io.write(round)
    io.stdout:write("\n")
    local native = round > 2 and require("native").negate(round) or 0
    return counter() + require("counter")() .. " " .. native .. " " .. bit.bxor(round, 5) .. " " .. math.random(1000)
  end)
end
