-- Edits to what a library has sorted or filed the game's objects by: the filter of a system, the size of a cell.

local ENTITIES = [[
  local World = {} World.__index = World
  local function accepts(system, entity)
    for _, name in ipairs(system.needs or {}) do
      if entity[name] == nil then return false end
    end
    return not system.filter or system:filter(entity)
  end
  function World:join(system) self.systems[#self.systems + 1], system.members = system, {} return system end
  function World:add(entity)
    self.all[#self.all + 1] = entity
    for _, system in ipairs(self.systems) do
      if accepts(system, entity) then table.insert(system.members, entity) end
    end
  end
  function World:update()
    for _, system in ipairs(self.systems) do
      for _, entity in ipairs(system.members) do system:process(entity) end
    end
  end
  local function with(...)
    local names = { ... }
    return function(_, entity)
      for _, name in ipairs(names) do
        if entity[name] == nil then return false end
      end
      return true
    end
  end
  local function compiled(name) return loadstring('return function(_, e) return e.' .. name .. ' end')() end
  return { with = with, compiled = compiled, new = function() return setmetatable({ all = {}, systems = {} }, World) end }]]

local MOVER = [[
  local ecs, least = require 'entities', 'x'
  local mover = { speed = 1, %s }
  function mover:pace(entity) return self.speed * 2 end
  function mover:process(entity) entity.moved = self:pace(entity) end
  ]]
local WORLD = "world = require('entities').new() mover = world:join(%s) world:add { x = 1 }"
local SORTED = ": this has changed, but the objects that the game has sorted"

for _, case in ipairs({
  { "filter", "filter = function(_, e) return e.x ~= nil end", "e.x", "e.y" },
  { "filter", "filter = function(_, e) return e[least] ~= nil end", "'x'", "'y'" },
  { "filter", "filter = ecs.with('x' )", "'x' )", "'y' )" },
  { "filter", "filter = ecs.compiled('x' )", "'x' )", "'y' )" },
  { "needs", "needs = { 'x' }", "{ 'x' }", "{ 'y' }" },
}) do
  for _, is_apart in ipairs({ false, true }) do
    local name, mover = is_apart and "mover" or "main", MOVER:format(case[2])
    local files = { entities = ENTITIES, main = mover .. WORLD:format("mover"):gsub("mover =", "_G.mover =") }
    if is_apart then files.mover, files.main = mover .. "return mover", WORLD:format("require 'mover'") end

    test("with nothing played, an edit sorts as a fresh start does: " .. case[2], function()
      local game = start(files)
      game:edit(name, case[3], case[4])
      game:expect("#mover.members", "0")
    end)

    test("an edited filter is reported, and no other edit of the system: " .. case[2], function()
      local game = start(files)
      game:run("world:add { x = 1 } world:add { y = 1 }")
      game:edit(name, "speed = 1", "speed = 2")
      game:edit(name, "* 2", "* 3")
      game:edit(name, "entity.moved =", "entity.went =")
      game:edit(name, case[3], case[4], (is_apart and "package.loaded." or "") .. "mover." .. case[1] .. SORTED)
      game:edit(name, "speed = 2", "speed = 3")
    end)
  end
end

test("a filter is reported also if it has let nothing in, is inherited, or comes from another file", function()
  local game = start({
    entities = ENTITIES, rules = "return { is_big = function(_, e) return e.size > 5 end }",
    class = "Eater = { filter = function(_, e) return e.food end } Eater.__index = Eater",
    main = [[
      require 'class' world = require('entities').new()
      eater = world:join(setmetatable({}, Eater))
      big = world:join { filter = require('rules').is_big }]],
  })
  game:run("world:add { size = 3 }")
  game:edit("class", "e.food", "e.size", "Eater.filter" .. SORTED)
  game:edit("rules", "5", "1", "big.filter" .. SORTED)
end)

test("an edited filter is reported also in a world that was made during play", function()
  local game = start({ entities = ENTITIES, main = "mover = { filter = function(_, e) return e.x end }" })
  game:run("world = require('entities').new() world:join(mover) world:add { x = 1 }")
  game:edit("main", "e.x", "e.y", "mover.filter" .. SORTED)
  game:run("world:add { x = 2 } world:add { y = 3 }")
  game:expect("#mover.members, mover.members[1].x, mover.members[2].y", "2 1 3")
end)

test("a game's own questions are not reported", function()
  local game = start([[
    local least, foes, times, map = 5, {}, {}, {}
    local function is_foe(unit) return unit.anger > least end
    function spawn(unit) if is_foe(unit) then foes[unit] = true end end
    bag, RING, TILE = { items = {}, most = 3 }, 60, 16
    function bag:fits(item) return #self.items < 30 end
    function bag:put(item) if self:fits(item) then table.insert(self.items, item) end end
    function tick(frame, dt) times[frame % RING + 1] = dt end
    function dig(x) map[1] = map[1] or {} map[1][math.floor(x / TILE)] = 0 end]])
  game:run("spawn { anger = 9 } bag:put {} tick(1, 0.1) dig(40)")
  for _, edit in ipairs({ { "= 5", "= 4" }, { "< 30", "< 20" }, { "60", "90" }, { "16", "32" } }) do
    game:edit("main", edit[1], edit[2])
  end
end)

test("a number that many methods of one name hand on is followed in bounded time", function()
  local text = "SLOW = 0.5 function tick(all, dt) for _, it in ipairs(all) do it:update(dt * SLOW) end end "
  for number = 1, 12 do
    text = text .. ("K%d = {} function K%d:update(dt) self.trail[math.floor(dt)] = dt self.part:update(dt) end "):format(number, number)
  end
  local game = start(text)
  game:edit("main", "0.5", "0.25")
  game:expect("SLOW", "0.25")
end)

test("a size is reported in a script object, and on its way through a field or `...`", function()
  for _, body in ipairs({
    "self.cells[math.floor(it.x / self.size - it.origin)] = it",
    "it.cell = math.floor(it.x / self.size) self.cells[it.cell] = it",
    "put(self, math.floor(it.x / self.size), it)",
  }) do
    local game = start([[
      Grid = ScriptObject() Grid.size = 32
      local function store(grid, key, it) if it then grid.cells[key] = it end end
      function put(...) store(...) end
      function Grid:add(it) ]] .. body .. " end")
    game:run("grid = CreateScriptObject('Grid') grid.cells = {} grid:add { x = 100, origin = 0 }")
    game:edit("main", "32", "64", "Grid.size: this has changed")
  end
end)

test("a question whose answers are not kept is not reported", function()
  local game = start([[
    Game = { units = {}, dead = {}, shots = {} }
    function Game.is_seen(unit) return unit.x < 100 end
    local function is_alive(unit) return unit.hp > 0 end
    local function can_fire(unit) return unit.ammo > 1 end
    function Game:update()
      self.shown = {}
      local kept = 0
      for _, unit in ipairs(self.units) do
        if self.is_seen(unit) then table.insert(self.shown, unit) end
      end
      for _, unit in ipairs(self.units) do
        if can_fire(unit) then table.insert(self.shots, { from = unit }) end
        if is_alive(unit) then kept = kept + 1 self.units[kept] = unit else self.dead[#self.dead + 1] = unit end
      end
    end]])
  game:run("Game.units[1] = { x = 1, hp = 1, ammo = 9 } Game:update()")
  game:edit("main", "< 100", "< 200")
  game:edit("main", "> 0", "> -1")
  game:edit("main", "> 1", "> 2")
end)

test("a question that no library asks is not reported", function()
  local game = start({
    entities = ENTITIES,
    main = [[
      world = require('entities').new()
      hero = { world = world, items = {}, tags = { 'a' }, can_jump = function(self) return self.fuel > 1 end }
      world:add(hero)]],
  })
  game:run("world:add {} hero.items[1] = {}")
  game:edit("main", "> 1", "> 2")
  game:edit("main", "'a'", "'b'")
end)

-- How each kind of grid keeps an object in `self.cells` under `key`, and counts those under it.
local GRIDS = {
  cells = {
    "self.boxes[item] = { x = x } local row = self.cells[0] or {} self.cells[0] = row "
      .. "row[key] = row[key] or { key = key, items = {} } row[key].items[item] = true",
    "self.cells[0] and self.cells[0][key] and next(self.cells[0][key].items)",
  },
  sets = { "self.cells[key] = self.cells[key] or {} self.cells[key][item] = item", "next(self.cells[key] or {})" },
  lists = {
    "key = key .. ',0' self.cells[key] = self.cells[key] or {} table.insert(self.cells[key], item)",
    "(self.cells[key .. ',0'] or {})[1]",
  },
}
local GRID = [[
  local World = {} World.__index = World
  function World:add(item, x) local key = math.floor(x / self.size) %s end
  function World:at(x) local key = math.floor(x / self.size) return ((%s) or {}).name end
  function World:fall() return self.gravity end
  return function(size) return setmetatable({ size = size, gravity = 9, cells = {}, boxes = {} }, World) end]]

for kind, code in pairs(GRIDS) do
  local grid = GRID:format(code[1], code[2])
  local level = "world = require 'grid'(10) world.music = 1 game = { speed = 1, space = world } "

  test("with nothing played, another size files as a fresh start does: " .. kind, function()
    local game = start({ grid = grid, main = level .. "world:add({ name = 'wall' }, 45)" })
    game:edit("main", "(10)", "(20)")
    game:expect("world:at(41), world:at(85)", "wall nil")
  end)

  test("an edited size is reported, and no other edit around the grid: " .. kind, function()
    local game = start({ grid = grid, main = level .. "world:add({ name = 'wall' }, 45)" })
    game:run("world:add({ name = 'shot' }, 75)")
    game:edit("main", "speed = 1", "speed = 2")
    game:edit("main", "music = 1", "music = 2")
    game:edit("grid", "gravity = 9", "gravity = 8")
    game:edit("main", "45", "55")
    game:edit("main", "(10)", "(20)", "world.size: this has changed, but what the game has filed in `cells` stays")
    game:expect("world:at(41)", "wall")
    game:edit("main", "(20)", "(10)", "world.size: this has changed")
    game:expect("world:at(51), world:at(71)", "wall shot")
  end)

  test("only the size is reported if another number is edited with it: " .. kind, function()
    local game = start({ grid = grid, main = level .. "world:add({ name = 'wall' }, 45)" })
    game:run("world:add({ name = 'shot' }, 75)")
    game:change("grid", "gravity = 9", "gravity = 8")
    game:edit("main", "(10)", "(20)", "world.size: this has changed")
  end)

  test("an edited size is reported also if only the game has filed objects: " .. kind, function()
    local game = start({ grid = grid, main = level })
    game:edit("main", "(10)", "(30)")
    game:edit("main", "(30)", "(10)")
    game:run("world:add({ name = 'shot' }, 75)")
    game:edit("grid", "gravity = 9", "gravity = 8")
    game:edit("main", "(10)", "(20)", "world.size: this has changed")
  end)

  test("a number that only moves what is filed is not reported: " .. kind, function()
    local game = start({ grid = grid, main = level .. [[
      local SPEED, TILE = 5, 16
      hero = { x = 3, name = 'hero' }
      function walk(dt) world:add(hero, hero.x + SPEED * dt) end
      function place(column) world:add({}, column * TILE) end]] })
    game:run("walk(1) place(4)")
    game:edit("main", "5, 16", "6, 16")
    game:edit("main", "6, 16", "6, 32")
    game:edit("main", "x = 3", "x = 4")
  end)
end

for _, case in ipairs({
  { "SIZE", "local SIZE = 10", "x / SIZE" },
  { "SIZE", "SIZE = 10", "x / SIZE" },
  { "config.cell", "local config = { cell = 10 }", "x / config.cell" },
  { "World.cell", "World.cell = 10", "x / self.cell" },
  { "inverse", "local inverse = 1 / 10", "x * inverse" },
  { "SIZE", "local SIZE = 10 local function scale(x) return x / SIZE end", "scale(x)" },
  { "SIZE", "local SIZE = 10 function World:scale(x) return (x - x % SIZE) end", "self:scale(x)" },
  { "SHIFT", "local SHIFT = 10", "bit.rshift(x, SHIFT)" },
  { "World.add", "", "x / 10" },
}) do
  local grid = GRID:format(unpack(GRIDS.cells)):gsub("x / self%.size", function() return case[3] end)
    :gsub("World.__index = World", function(line) return line .. " " .. case[2] end)
  for _, made in ipairs({ "world = require 'grid'()", "require 'grid'" }) do
    test("a size is reported wherever it is kept: " .. case[2] .. ", " .. made, function()
      local game = start({ grid = grid, main = made })
      game:edit("grid", "10", "12")
      game:run("world = world or require 'grid'()")
      game:edit("grid", "12", "14")
      game:run("world:add({ name = 'shot' }, 75)")
      game:edit("grid", "gravity = 9", "gravity = 8")
      game:edit("grid", "14", "20", case[1] .. ": this has changed, but what the game has filed in `cells`")
    end)
  end
end

test("a size is reported in a grid whose cells were there before, and in one of plain functions", function()
  local game = start([[
    local size, cells = 10, { {}, {}, {} }
    function file(item, x) table.insert(cells[math.floor(x / size) + 1], item) end
    function new_map() return { step = 8, spots = {} } end
    function mark(map, item, x, y) rawset(map.spots, ('%d,%d'):format(x / map.step, y / map.step), item) end
    map = new_map() file({}, 5)]])
  game:edit("main", "10", "11")
  game:run("file({}, 15) mark(map, {}, 1, 2)")
  game:edit("main", "11", "12", "size: this has changed, but what the game has filed in `cells`")
  game:edit("main", "8", "9", "map.step: this has changed, but what the game has filed in `spots`")
end)

test("lists of entities and maps of tiles are no grids", function()
  local game = start("game = { speed = 1, foes = {}, alive = {}, tiles = { { {}, { wall = true } }, { { id = 1 } } } }")
  game:run([=[
    for at = 1, 3 do
      game.foes[at] = { hp = 1, path = { { x = 1 } }, targets = { [game.foes[1] or game] = true } }
      game.alive[game.foes[at]] = true
    end
    game.tiles[2][1] = { id = 2 }]=])
  game:edit("main", "speed = 1", "speed = 2")
end)

test("a number beside tables that only look like a grid is not reported", function()
  local game = start([[
    game = { speed = 1, byLevel = {} }
    Game = { volume = 1, teams = { {}, {} }, scores = {} }
    function Game:join(team, player) self.teams[team][player], self.scores[player] = true, { 0 } end
    function Game:play() return self.volume end
    host = {} Game:join(1, host)]])
  game:run("Game:join(1, {}) game.byLevel[3], game.byLevel[7] = { { name = 'orc' } }, { { name = 'bat' } }")
  game:edit("main", "speed = 1", "speed = 2")
  game:edit("main", "volume = 1", "volume = 2")
  game:change("main", "join(1, host)", "join(2, host)")
  game:edit("main", "volume = 2", "volume = 3")
  game:expect("game.speed, Game.volume, Game.teams[2][host]", "2 3 true")
end)
