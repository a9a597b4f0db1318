-- Functions that the game holds, has made or is waiting in, and tables that it has changed.

test("a held function gets its new code, also with more variables, and stays the same key", function()
  local game = start("local a, b, c = 1, 2, 3 function f() return 0 end")
  game:run("held, set = f, { [f] = true }")
  game:edit("main", "return 0", "return a + b + c")
  game:expect("held(), held == f, set[f]", "6 true true")
end)

test("closures that the game has made get the new code, or are reported", function()
  local game = start([[
    local bonus = 100
    function counter(step, unused)
      local n = 0
      return function() n = n + step return n end
    end]])
  game:run("count = counter(2, 7) count()")
  game:edit("main", "return n end", "return n + bonus end")
  game:expect("count()", "104")
  game:edit("main", "n + bonus", "n + unused", "main.lua:4: closures that were made")
  game:expect("count(), counter(1, 7)()", "106 8")
end)

test("a waiting task goes on in old code only if its function has changed", function()
  local game = start([[
    function word() return 'a' end
    function talk()
      while true do
        waitFrames(1)
        said = word() .. 1
      end
    end]])
  game:run("runProcess(talk)")
  game:edit("main", "'a' end", "'b' end\n")
  game:step()
  game:expect("said", "b1")
  game:edit("main", ".. 1", ".. 2", "main.lua:5: a task or a coroutine is waiting here")
  game:step()
  game:expect("said", "b1")
  game:run("runProcess(talk) collectgarbage()")
  game:step()
  game:expect("said", "b2")
end)

test("a coroutine of the top level keeps its place", function()
  local game = start("step = 1 next_id = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(i * step) end end)")
  game:run("next_id()")
  game:edit("main", "step = 1", "step = 10")
  game:expect("next_id()", "20")
end)

test("a function that the game has replaced is reported", function()
  local game = start("Ai = {} function Ai.think() return 1 end")
  game:run("Ai.think = function() return 0 end")
  game:edit("main", "return 1", "return 2", "Ai.think: the game has replaced")
  game:expect("Ai.think()", "0")
end)

test("items of a list are followed through insertions, deletions and moves on both sides", function()
  local game = start("Spells = { { name = 'fire', cost = 1 }, { name = 'ice', cost = 2 }, { name = 'air', cost = 3 } }")
  local all = "(function() local t = {} for i, s in ipairs(Spells) do t[i] = s.name .. s.cost end return unpack(t) end)()"
  game:run("Spells[2].cost = 9 table.insert(Spells, 1, { name = 'own', cost = 0 })")
  game:edit("main", "{ name = 'ice'", "{ name = 'mud', cost = 5 }, { name = 'ice'")
  game:expect(all, "own0 fire1 mud5 ice9 air3")
  game:edit("main", "{ name = 'fire', cost = 1 }, ", "")
  game:edit("main", "cost = 3", "cost = 4")
  game:expect(all, "own0 mud5 ice9 air4")
  game:run("table.remove(Spells)")
  game:edit("main", "cost = 4", "cost = 6", "Spells[3].cost: the game has taken")
  game:expect(all, "own0 mud5 ice9")
end)

test("a grid of numbers is merged square by square", function()
  local game = start("map = { 0, 0, 0, 0 }")
  game:run("map[2] = 7")
  game:edit("main", "0, 0 }", "0, 1 }")
  game:expect("unpack(map)", "0 7 0 1")
end)

test("a deleted line takes its value along, unless the game has changed that", function()
  local game = start("a = 1 b = 2 T = { c = 3, d = 4 }")
  game:run("b, T.d = 5, 6")
  game:edit("main", "a = 1 b = 2 T = { c = 3, d = 4 }", "T = {}", "T.d: the text no longer", "b: the text no longer")
  game:expect("a, b, T.c, T.d", "nil 5 nil 6")
end)

test("fields of maps and vectors are edited one by one", function()
  local game = start("Settings = VariantMap { Volume = 1, Name = 'a' } Settings.Mute = false at = Vector3(1, 2, 3) at.y = 5")
  game:run("held = Settings Settings.Name = 'b' Settings.Mute = true at.x = 9")
  game:edit("main", "Volume = 1", "Volume = 2")
  game:edit("main", "at.y = 5", "at.y = 6")
  game:expect("held.Volume:Get(), held.Name:Get(), held.Mute:Get(), at.x, at.y", "2 b true 9 6")
  game:edit("main", " at.y = 6", "")
  game:edit("main", "Volume = 2, ", "")
  game:expect("held.Volume, at.x, at.y", "nil 9 2")
end)

test("a metamethod runs in no comparison that a reload makes", function()
  local game = start([[
    local function fail() error('called') end
    local mt = { __eq = fail, __index = fail, __newindex = fail, __tostring = fail, __len = fail, __lt = fail }
    a = setmetatable({ n = 1 }, mt)  list = { setmetatable({ n = 1 }, mt), a }  set = { [a] = 1 }]])
  game:run("list[3] = setmetatable({}, getmetatable(a))")
  game:write("main", (game.texts.main:gsub("= 1", "= 2"):gsub(", a }", ", a, setmetatable({}, mt) }")))
  game:reload()
  game:expect("a.n, #list, list[1].n, set[a]", "2 4 2 2")
end)

test("a weak table of the top level holds nothing", function()
  local game = start([[
    cache = setmetatable({}, { __mode = 'v' })
    cache.a = {}
    collectgarbage()
    assert(cache.a == nil)
    cache.b = {} ;(function() local a, b, c, d = 1, 2, 3, 4 end)()]])
  game:run("collectgarbage()")
  game:expect("cache.b", "nil")
end)

test("a function or a table of the game's that an edit puts out is reported", function()
  local game = start({ main = "function f() return 1 end units = {} require 'patch'", patch = "function f() return 2 end" })
  game:run("local old = f function f() return old() * 10 end units.b = {}")
  game:edit("patch", "function f() return 2 end", "units.b = { n = 1 }",
    "f: the game had put a function", "units.b: the game had put a table")
  game:expect("f(), units.b.n", "1 1")
end)

test("a top level that a task is waiting in is reported, and a failed one is not taken for that", function()
  local game = start({ main = "runProcess(function() require 'intro' end)", intro = "a = 1\nwaitFrames(1) b = 1" })
  game:edit("intro", "b = 1", "b = 2", "intro.lua:2: a task or a coroutine is waiting in this file's top level")
  game:step()
  game:expect("b", "1")
  game = start({ main = "coroutine.resume(coroutine.create(function() require 'intro' end))", intro = "a = 1 error()" })
  game:edit("intro", "error()", "b = 2")
  game:expect("require 'intro', b", "true 2")
end)

test("a path is the way from a variable, also where tables refer to each other", function()
  local game = start([[
    local function new() local w = { rooms = {} } for i = 1, 3 do w.rooms[i] = { world = w } end return w end
    world = new()  world.rooms[2].dark = true]])
  game:run("world.rooms[2].dark = false")
  game:edit("main", "world.rooms[2].dark = true", "", "world.rooms[2].dark: the text no longer")
end)
