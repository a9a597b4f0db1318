-- Collections that text and game both fill: listeners by event, lists with lengths, and a world with systems.

local BUSES = {
  lists = [[
    local listeners = {}
    function on(event, f) listeners[event] = listeners[event] or {} table.insert(listeners[event], f) end
    function each(event) return ipairs(listeners[event] or {}) end]],
  sets = [[
    local listeners = setmetatable({}, { __index = function(t, event) rawset(t, event, {}) return t[event] end })
    function on(event, f) listeners[event][f] = f end
    function each(event) return pairs(rawget(listeners, event) or {}) end]],
}
local HEAR = [[ function hear(event)
  local words = {}
  for _, f in each(event) do words[#words + 1] = f() end
  table.sort(words)
  return table.concat(words)
end]]

for kind, bus in pairs(BUSES) do
  for _, is_apart in ipairs({ false, true }) do
    test("the game's listeners stay while the text's come and go, in " .. kind, function()
      local hit, heal = "on('hit', function() return 't' end)", "on('heal', function() return 'u' end)"
      local game = start({ bus = bus, main = (is_apart and "require 'bus'" or bus) .. "\n" .. hit .. "\n--more" }, HEAR)
      game:run("on('hit', function() return 'g' end) on('heal', function() return 'h' end)")
      game:edit("main", "--more", heal)
      game:edit("main", "'u'", "'v'")
      game:expect("hear 'hit', hear 'heal'", "gt hv")
      game:edit("main", "on('heal'", "--on('heal'")
      game:edit("main", "on('hit'", "--on('hit'")
      game:expect("hear 'hit', hear 'heal'", "g h")
      game:edit("main", "--on('hit'", "on('hit'")
      game:expect("hear 'hit', hear 'heal'", "gt h")
    end)
  end
end

test("a number that is the length of a list stays that", function()
  local game = start("bag = { items = {}, n = 0 } function put(x) local n = bag.n + 1 bag.items[n], bag.n = x, n end\n"
    .. "put 'a' put 'b'")
  game:run("put 'x' put 'y'")
  game:edit("main", "put 'b'", "put 'b' put 'c'")
  game:expect("bag.n, #bag.items", "5 5")
  game:edit("main", "put 'a' put 'b'", "")
  game:expect("bag.n, table.concat(bag.items)", "3 cxy")
end)

--- Its lists know their sizes and the positions of their items, and it swaps two of them as its queue.
local WORLD = [[
  local function push(list, item) local at = list.size + 1 list[at], list[item], list.size = item, at, at end
  local function names(list)
    local found, entries = {}, 0
    for at, item in ipairs(list) do assert(list[item] == at, 'misplaced') found[at] = item.name .. (item.x or '') end
    for _ in pairs(list) do entries = entries + 1 end
    assert(list.size == #list and entries == 2 * #list + 1, 'miscounted')
    table.sort(found)
    return table.concat(found)
  end
  local World = {} World.__index = World
  function World:add(entity) push(self.front, entity) end
  function World:system(needs) push(self.systems, { world = self, needs = needs, pool = { size = 0 } }) end
  function World:flush()
    self.front, self.back = self.back, self.front
    assert(self.front ~= self.back and names(self.front) == '' and names(self.back))
    for at, entity in ipairs(self.back) do
      push(self.all, entity)
      for _, system in ipairs(self.systems) do
        if entity[system.needs] then push(system.pool, entity) end
      end
      self.back[at], self.back[entity] = nil, nil
    end
    self.back.size = 0
  end
  function World:show() self:flush() return names(self.all), names(self.systems[1].pool) end
  return function()
    return setmetatable({ front = { size = 0 }, back = { size = 0 }, all = { size = 0 }, systems = { size = 0 } }, World)
  end]]
local MAKE, FILL = "world = require 'world'() world:system 'x' world:system 'name'\n",
  "a = { name = 'a', x = 1 } world:add(a)\nworld:add { name = 'b' }\n--more"

for flushes = 1, 2 do
  for _, file in ipairs({ "main", "level" }) do
    test("entities come and go in a world that swaps its queues, by " .. file .. " " .. flushes, function()
      local game = start({ world = WORLD, main = MAKE .. (file == "main" and FILL or "require 'level'"), level = FILL })
      game:run("world:add { name = 'g', x = 2 }" .. (" world:flush()"):rep(flushes))
      game:edit(file, "--more", "world:add { name = 'c', x = 3 }")
      game:expect("world:show()", "a1bc3g2 a1c3g2")
      game:edit(file, "world:add(a)", "")
      game:expect("world:show()", "bc3g2 c3g2")
      game:edit(file, "x = 3", "x = 4")
      game:edit(file, "world:add { name = 'b' }", "")
      game:expect("world:show()", "c4g2 c4g2")
    end)
  end
end

test("what a world would have sorted in another way is reported, but only once it has sorted", function()
  local game = start({ world = WORLD, main = MAKE .. FILL })
  game:edit("main", "name = 'b'", "name = 'b', y = 1")
  game:edit("main", "system 'name'", "system 'name' world:system 'y'")
  game:run("world:flush()")
  game:edit("main", "y = 1", "x = 1", "world.front[2].x: this field comes", "world.front[2].y: this field goes")
  game:edit("main", "system 'y'", "system 'y' world:system 'z'", "world.systems[4]: this is new")
end)

test("an edit does not bring back an entry that the game has cleared", function()
  local game = start("coins = { first = { x = 30 }, second = { x = 60 } }")
  game:run("coins.first = nil")
  game:edit("main", "30", "35", "coins.first.x: the game has taken")
  game:edit("main", "60", "65")
  game:expect("coins.first, coins.second.x", "nil 65")
end)

test("an edited default does not replace what has been played", function()
  local game = start("storage.gold = storage.gold or 10 if not lives then lives = 3 end\n"
    .. "storage.hero = storage.hero or { level = 1, speed = 5 }")
  game:run("storage.gold, storage.hero.level = 130, 7")
  game:edit("main", "or 10", "or 50", "storage.gold: the text only gives this a default")
  game:edit("main", "level = 1, speed = 5", "level = 2, speed = 6", "storage.hero.level: the text only gives")
  game:edit("main", "lives = 3", "lives = 4")
  game:expect("storage.gold, storage.hero.level, storage.hero.speed, lives", "130 7 6 4")
end)

test("the items of a list in storage take edits after a restore", function()
  local game = start("storage.quests = { { id = 'a', pay = 1 }, { id = 'b', pay = 2 }, { id = 'c' }, { 3 }, { 4 } }\n"
    .. "function show() local t = {} for at, it in ipairs(storage.quests) do\n"
    .. "  t[at] = (it.id or it[1]) .. (it.pay or '') .. (it.is_done and '!' or '') end return unpack(t) end")
  game:save()
  game:restore()
  game:run("storage.quests[1].is_done = true table.remove(storage.quests, 3)")
  game:save()
  game:run("storage.quests[1].pay = 0")
  game:restore()
  game:resume()
  game:edit("main", "pay = 1", "pay = 9")
  game:edit("main", "{ id = 'b'", "{ id = 'z' }, { id = 'b'")
  game:expect("show()", "a9! z b2 3 4")
  game:edit("main", "{ id = 'a', pay = 9 }, { id = 'z' }", "{ id = 'z' }, { id = 'a', pay = 9 }")
  game:edit("main", "{ 3 }, ", "")
  game:expect("show()", "z a9! b2 4")
end)

test("a plain assignment is no default, whatever comes before it", function()
  for _, case in ipairs({
    { "storage.gold = storage.gold or 1 storage.gold = 5", "storage.gold" },
    { "storage.hero = storage.hero or { hp = 1 } storage.hero.hp = 5", "storage.hero.hp" },
    { "setmetatable(_G, { __newindex = function(t, k, v) rawset(t, k, v) end }) speed = 5", "speed" },
    { "sword = { hp = 5 } storage.bag = storage.bag or { sword }", "sword.hp" },
  }) do
    local game = start(case[1])
    game:run(case[2] .. " = 44")
    game:edit("main", "= 5", "= 9")
    game:expect(case[2], "9")
  end

  local game = start("Options = Options or { sound = { volume = 5 } }")
  game:run("Options.sound.volume = 44")
  game:resume()
  game:edit("main", "= 5", "= 6", "Options.sound.volume: the text only gives")
  game:edit("main", "= 6", "= 9", "Options.sound.volume: the text only gives")
  game:expect("Options.sound.volume", "44")
end)

test("items that a restore cannot tell apart are not taken for each other", function()
  local game = start("storage.rats = { { hp = 5, x = 1 }, { hp = 5, x = 2 } }")
  game:save()
  game:run("storage.rats[1].x, storage.rats[2].x = 2, 3")
  game:restore()
  game:edit("main", "hp = 5, x = 1", "hp = 9, x = 1", "storage.rats[1].hp: the game has taken")
  game:expect("storage.rats[2].hp", "5")
end)
