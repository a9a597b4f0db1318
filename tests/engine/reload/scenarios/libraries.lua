-- Writes that go through libraries: classes that copy methods down, a grid of colliders, and an entity system.

local CLASS = [[
  local function spread(class, name, method)
    class.all[name] = method
    for child in pairs(class.children) do
      if child.own[name] == nil then spread(child, name, method) end
    end
  end
  return function(base)
    local class = { own = {}, all = {}, children = setmetatable({}, { __mode = 'k' }) }
    class.all.__index = class.all
    for name, method in pairs(base and base.all or {}) do
      if name ~= '__index' then class.all[name] = method end
    end
    if base then base.children[class] = true end
    function class.new() return setmetatable({}, class.all) end
    return setmetatable(class, { __newindex = function(_, name, method)
      class.own[name] = method
      spread(class, name, method)
    end })
  end]]

test("methods of a base class come, change and go in its subclasses", function()
  local game = start({
    class = CLASS, main = "Dog = require 'dog'",
    animal = "local A = require 'class'() function A:eat() return 'eat' end -- more\nreturn A",
    dog = "local D = require 'class'(require 'animal') function D:bark() return 'woof' end -- more\nreturn D",
  })
  game:run("dog = Dog.new()")
  game:edit("animal", "-- more", "function A:run() return 'run' end")
  game:edit("animal", "'eat'", "'EAT'")
  game:expect("dog:run(), dog:eat()", "run EAT")
  game:edit("dog", "-- more", "function D:run() return 'dash' end")
  game:expect("dog:run(), require('animal').new():run()", "dash run")
  game:edit("dog", "function D:run() return 'dash' end", "")
  game:expect("dog:run()", "run")
  game:edit("animal", "function A:run() return 'run' end", "")
  game:edit("class", "return setmetatable({}, class.all)", "return setmetatable({ is_new = true }, class.all)")
  game:expect("dog.run, Dog.new().is_new, dog:bark()", "nil true woof")
end)

local GRID = [[
  local World = {} World.__index = World
  local function square(world, x)
    local found = world.squares[x]
    if not found then found = { count = 0, items = {} } world.squares[x] = found end
    return found
  end
  function World:add(item, x)
    self.boxes[item] = { x = x }
    local at = square(self, math.floor(x / 10))
    at.items[item], self.used[at] = true, true
    at.count = at.count + 1
  end
  function World:remove(item)
    local at = square(self, math.floor(self.boxes[item].x / 10))
    assert(at.items[item])
    self.boxes[item], at.items[item] = nil, nil
    at.count = at.count - 1
  end
  function World:move(item, x) self:remove(item) self:add(item, x) end
  function World:show()
    local shown, squared = {}, 0
    for x, at in pairs(self.squares) do
      local count = 0
      for item in pairs(at.items) do
        assert(math.floor(self.boxes[item].x / 10) == x, 'in a wrong square')
        shown[#shown + 1], count = item.name .. self.boxes[item].x, count + 1
      end
      assert(count == at.count, 'miscounted')
    end
    for _ in pairs(self.boxes) do squared = squared + 1 end
    assert(squared == #shown, 'in no square')
    table.sort(shown)
    return unpack(shown)
  end
  return function() return setmetatable({ boxes = {}, squares = {}, used = {} }, World) end]]

for _, is_apart in ipairs({ false, true }) do
  test("a grid stays whole while text and game both change it", function()
    local level = "hero = { name = 'hero' } world:add(hero, 15)\nworld:add({ name = 'wall' }, 25)\n-- more"
    local name = is_apart and "level" or "main"
    local main = "world = require 'grid'() " .. (is_apart and "require 'level'" or level)
    local game = start({ grid = GRID, main = main, level = level })
    game:edit(name, "15", "5")
    game:run("world:move(hero, 45) world:add({ name = 'shot' }, 26)")
    game:edit(name, "-- more", "world:add({ name = 'rock' }, 41)\n-- more")
    game:expect("world:show()", "hero45 rock41 shot26 wall25")
    game:edit(name, "25", "75")
    game:expect("world:show()", "hero45 rock41 shot26 wall75")
    game:edit(name, "world:add({ name = 'rock' }, 41)", "")
    game:expect("world:show()", "hero45 shot26 wall75")
    game:edit(name, "hero, 5", "hero, 95", "world.boxes[hero]: the game has moved")
    game:expect("world:show()", "hero45 shot26 wall75")
  end)
end

test("a box that the game has moved is not put back without its square, even by a small edit", function()
  local game = start({
    main = "world = require 'grid'() bats = { { name = 'bat' } } world:add(bats[1], 11)",
    grid = (GRID:gsub("self:remove%(item%) self:add%(item, x%)",
      "local box = self.boxes[item] %0 self.boxes[item], box.x = box, x")),
  })
  game:run("world:move(bats[1], 45)")
  game:edit("main", "11", "12", "world.boxes[bats[1]]: the game has moved")
  game:expect("world:show()", "bat45")
end)

test("an object keeps the position that its box keeps", function()
  local game = start({
    grid = GRID,
    main = "world = require 'grid'()\n"
      .. "hero = { name = 'hero', x = 5, hp = 5 } world:add(hero, hero.x)\n"
      .. "bat = { name = 'bat', at = { 15 } } world:add(bat, bat.at[1])\n"
      .. "coin = { name = 'coin', x = 25 } world:add(coin, coin.x)",
  })
  game:run("hero.x, bat.at[1] = 45, 55 world:move(hero, 45) world:move(bat, 55) world:remove(coin)")
  game:edit("main", "x = 5, hp = 5", "x = 95, hp = 9", "hero.x: the game has moved", "world.boxes[hero]: the game")
  game:edit("main", "{ 15 }", "{ 85 }", "bat.at[1]: the game has moved", "world.boxes[bat]: the game")
  game:edit("main", "x = 25", "x = 75", "world.boxes[coin]: the game has moved or removed")
  game:expect("hero.x, hero.hp, bat.at[1], coin.x, world:show()", "45 9 55 75 bat55 hero45")
end)

local ENTITIES = [[
  local World = {} World.__index = World
  function World:add(entity) self.queue[#self.queue + 1] = entity return entity end
  function World:flush()
    for at, entity in ipairs(self.queue) do
      self.all[#self.all + 1] = entity
      self.index[entity], self.queue[at] = #self.all, nil
    end
  end
  function World:remove(entity)
    local at, last = self.index[entity], self.all[#self.all]
    self.all[at], self.index[last] = last, at
    self.all[#self.all], self.index[entity] = nil, nil
  end
  function World:show()
    local names = {}
    for at, entity in ipairs(self.all) do assert(self.index[entity] == at, 'misplaced') names[at] = entity.name end
    for entity, at in pairs(self.index) do assert(self.all[at] == entity, 'stale') end
    table.sort(names)
    return unpack(names)
  end
  return function() return setmetatable({ queue = {}, all = {}, index = {} }, World) end]]

test("entities that know their positions come and go", function()
  local game = start({
    entities = ENTITIES,
    main = "world = require 'entities'() world:add { name = 'a' } b = world:add { name = 'b' } --[[c]] world:flush()",
  })
  game:run("world:add { name = 'x' } world:add { name = 'y' } world:flush() world:remove(b)")
  game:edit("main", "--[[c]]", "world:add { name = 'c' }")
  game:expect("world:show()", "a c x y")
  game:edit("main", "world:add { name = 'a' }", "")
  game:expect("world:show()", "c x y")
end)

test("an entity that is still queued in the text joins the game's world", function()
  local game = start({ entities = ENTITIES, main = "world = require 'entities'() world:add { name = 'a', hp = 1 } --" })
  game:run("world:flush() world:add { name = 'x' } world:flush()")
  game:edit("main", "--", "world:add { name = 'c' }")
  game:edit("main", "hp = 1", "hp = 2")
  game:expect("world:flush() or world.all[1].hp, world:show()", "2 a c x")
  game:edit("main", "world:add { name = 'a', hp = 2 }", "")
  game:expect("world:show()", "c x")
end)

test("what the game has passed on to another library is reported", function()
  local game = start({
    entities = ENTITIES, grid = GRID,
    main = "world, grid = require 'entities'(), require 'grid'()\n"
      .. "world:add { name = 'a', x = 5 } world:add { name = 'b', x = 25, hp = 1 }",
  })
  game:run("world:flush() for _, it in ipairs(world.all) do grid:add(it, it.x) end")
  game:edit("main", "hp = 1", "hp = 2")
  game:edit("main", "x = 25", "x = 95", "world.queue[2].x: the game has given the old value")
  game:edit("main", "world:add { name = 'a', x = 5 }", "", "world.queue[1]: the library has lost this object")
  game:expect("world:show(), grid:show()", "b a5 b25")
end)
