-- Files that use, patch and wrap one another.

test("a copied value follows its source, and only the files that read it run again", function()
  local game = start({
    main = "require 'config' require 'player' require 'other'",
    config = "return { speed = 5, lives = 3 }",
    player = "local speed, x = require('config').speed, 0 function move() x = x + speed return x end",
    other = "lives = require('config').lives",
  })
  game:run("move() lives = 1")
  assert(game:edit("config", "5", "7") == "player.lua")
  game:expect("move(), lives", "12 1")
  assert(game:edit("config", "3", "4") == "other.lua")
  game:expect("move(), lives", "19 4")
end)

test("a module that fills the tables of an edited file does not run again", function()
  local game = start({
    main = "Game = { speed = 1 } function Game.base() return 1 end require 'units' total = Game.units + Game.twice()",
    units = "local Game, base = Game, Game.base Game.units = 10 function Game.twice() return 2 * base() * Game.speed end",
  })
  assert(game:edit("main", "speed = 1", "speed = 2") == "")
  game:expect("total, Game.twice()", "14 4")
  assert(game:edit("main", "return 1", "return 5") == "")
  game:expect("total, Game.twice()", "30 20")
  assert(game:edit("units", "10", "100") == "main.lua")
  game:expect("total", "120")
end)

test("wrappers come, change places and go in the middle of a chain", function()
  local function wrap(mark) return "local inner = title function title() return inner() .. '" .. mark .. "' end" end
  local game = start({
    main = "function title() return 'a' end require 'b' require 'c'", b = wrap("b"), c = wrap("c"), d = wrap("d"),
  })
  game:edit("main", "require 'c'", "require 'd' require 'c'")
  game:expect("title()", "abdc")
  game:edit("main", "require 'b' require 'd' require 'c'", "require 'c' require 'b' require 'd'")
  game:expect("title()", "acbd")
  game:edit("b", wrap("b"), "return")
  game:expect("title()", "acd")
  game:edit("main", "require 'c'", "")
  game:expect("title(), package.loaded.c", "ad nil")
end)

test("a later file's value wins, until its line is deleted", function()
  local game = start({ main = "speed = 1 require 'patch'", patch = "speed = 1 -- patched" })
  game:edit("main", "1", "2")
  game:expect("speed", "1")
  game:edit("patch", "speed = 1", "")
  game:expect("speed", "2")
end)

test("files that are saved together are reloaded together, and a class can move", function()
  local class = "Orc = {} Orc.__index = Orc Orc.kills = 0 function Orc.cry() return 1 end"
  local game = start({ main = "require 'a' require 'b'", a = "-- a", b = class })
  game:run("orc = setmetatable({}, Orc) Orc.kills = 3")
  game:write("a", (class:gsub("return 1", "return 2")))
  game:edit("b", class, "assert(Orc.cry() == 2)")
  game:expect("orc.cry(), orc.kills, getmetatable(orc) == Orc", "2 3 true")
end)

test("a module that was first required in play sees the state of that time", function()
  local game = start({
    main = "level, plugins = 1, {} function load() require 'late' end",
    late = "bonus = level * 10 plugins[#plugins + 1] = { name = 'late', id = #plugins + 1 }",
  })
  game:run("level = 3 plugins[1] = 'a' load() level = 4 bonus = bonus + 1 plugins[3] = 'b'")
  game:edit("late", "'late'", "'LATE'")
  game:expect("bonus, #plugins, plugins[2].name, plugins[2].id, level", "31 3 LATE 2 4")
  game:edit("main", "function", "other = 1 function")
  game:expect("bonus, #plugins, level", "31 3 4")
end)

test("a file does not add itself to a list of the host's twice", function()
  local game = start("table.insert(list, 'x') loads = (loads or 0) + 1 -- 1", " list = { 'host' }")
  game:run("table.insert(list, 'play')")
  game:edit("main", "-- 1", "table.insert(list, 'y')")
  game:expect("table.concat(list, ','), loads", "host,x,play,y 1")
  game:edit("main", "table.insert(list, 'x')", "")
  game:expect("table.concat(list, ',')", "host,play,y")
end)

test("an error in a file that has to run again fails the whole reload", function()
  local game = start({ main = "x = require('m').n + 1", m = "y = 1 return { n = 1 }" })
  game:write("m", "y = 2 return {}")
  assert(game:fail():find("main.lua:1:", 1, true))
  game:expect("x, y, require('m').n", "2 1 1")
end)

test("an optional module that has failed is picked up when it is fixed", function()
  local game = start({ main = "ok, m = pcall(require, 'm') after = 1", m = "half = 1 error('no')" })
  game:edit("m", "half = 1 error('no')", "return 5")
  game:expect("ok, m, half, after", "true 5 nil 1")
  game:write("m", "error('again')")
  assert(game:fail():find("again"))
end)

test("a module that is required inside a task, and waits there, is recorded up to its end", function()
  local game = start({ main = "", quest = "Quest = { n = 1 } waitFrames(1) Quest.m = 1" })
  game:run("runProcess(function() require 'quest' end) other = 1")
  game:step(2)
  game:run("held, Quest.m = Quest, 5")
  game:edit("quest", "n = 1 } waitFrames(1)", "n = 2 }")
  game:expect("held == Quest, Quest.n, Quest.m, other", "true 2 5 1")
end)

test("random numbers and clocks are no edits, and the game's stream goes on", function()
  local text = "math.randomseed(os.time() + os.clock() * 1e6) a, b = math.random(1e9), math.random(1e9) -- 1"
  local game = start(text)
  game:run("a = 0 was = b math.randomseed(5) math.random() want = math.random() math.randomseed(5) math.random()")
  game:edit("main", "-- 1", "c = math.random(1e9)")
  game:expect("a, b == was, math.random() == want", "0 true true")
end)

test("what is commented out and back in has what was played", function()
  local block = "Orc = { kills = 0 } Orc.__index = Orc function Orc.cry() return 1 end"
  local game = start("x = 1 " .. block)
  game:run("orc = setmetatable({}, Orc) Orc.kills = 3")
  game:edit("main", block, "--")
  game:expect("Orc", "nil")
  game:edit("main", "--", (block:gsub("return 1", "return 2")))
  game:expect("orc.cry(), Orc.kills, getmetatable(orc) == Orc", "2 3 true")
end)

test("a level that the host runs anew takes the place of its earlier run", function()
  local game = start("lives = 3 function f() return 1 end")
  for _ = 1, 3 do command(game.id, "run", "main.lua") end
  game:run("lives = 1")
  game:edit("main", "return 1", "return 2")
  game:expect("lives, f()", "1 2")
end)
