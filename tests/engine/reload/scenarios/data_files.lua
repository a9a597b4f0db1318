-- Data that top levels read with `GetFile`.

local TEXT = " function text(name) return GetFile(name):ReadLine() end"

local function expect_nothing_to_reload(game)
  local lists = command(game.id, "reload")
  assert(#lists[1] + #lists[2] + #lists[3] == 0, "something was reloaded")
end

test("a changed data file runs its readers again, and keeps what was played", function()
  local game = start({
    ["speed.txt"] = "5", other = "say 'other'", tuning = "return { speed = tonumber(text 'speed.txt') }",
    main = "require 'other' score, double = 0, 2 * require('tuning').speed",
  }, TEXT)
  game:run("score = 40")
  expect_nothing_to_reload(game)
  assert(game:edit("speed.txt", "5", "7"):find("tuning.lua"))
  game:expect("score, double, #log", "40 14 1")
  expect_nothing_to_reload(game)
  game:resume()
  expect_nothing_to_reload(game)
  game:edit("speed.txt", "7", "8")
  game:expect("score, double", "40 16")
end)

test("a buffer that is kept, and a value that is read from one, follow the bytes", function()
  local game = start({
    ["map.bin"] = "\0\0\0\63\0\0\0\64", main = "map, at = GetFile('map.bin'), GetFile('map.bin'):ReadVector2() --",
  })
  game:run("first = map")
  game:edit("main", "--", "more = 1")
  game:expect("rawequal(map, first), at.y", "true 2")
  game:edit("map.bin", "\0\64", "\64\64")
  game:expect("at.y, map:ReadVector2().y", "3 3")
end)

test("a value that is read from a file follows only its own bytes", function()
  for _, read in ipairs({ "f:ReadVector2()", "f:ReadVector2() * 1", "f:Read(8):ReadVector2()" }) do
    local game = start({
      ["d.bin"] = "\0\0\0\63\0\0\0\64abc",
      main = "local f = GetFile 'd.bin' player = { pos = " .. read .. " } title = f:ReadLine()",
    })
    game:run("player.pos = Vector2(9, 9)")
    game:edit("d.bin", "abc", "abd")
    game:expect("player.pos.y, title", "9 abd")
    game:resume()
    game:edit("d.bin", "abd", "longer")
    game:expect("player.pos.y, title", "9 longer")
    game:edit("d.bin", "\0\64", "\64\64")
    game:expect("player.pos.x, player.pos.y", "0.5 3")
  end
end)

test("emptying a data file is an edit like any other", function()
  local game = start({ ["banned.txt"] = "bob", main = "size = GetFile('banned.txt').size" })
  game:edit("banned.txt", "bob", "")
  game:expect("size", "0")
  expect_nothing_to_reload(game)
end)

test("the objects of a level file come and go", function()
  local game = start({
    ["level.txt"] = "orc bat",
    main = [[
      Foe, foes = ScriptObject(), {}
      function Foe:Stop() say(self.name) end
      for name in text('level.txt'):gmatch('%a+') do
        foes[name] = CreateScriptObject('Foe')
        foes[name].name = name
      end]],
  }, TEXT)
  game:run("foes.bat.hp = 3")
  game:edit("level.txt", "orc bat", "bat imp")
  game:expect("foes.orc, foes.bat.hp, foes.imp.name, unpack(log)", "nil 3 imp orc")
end)

test("data that a top level fails on changes nothing, and a fix is picked up", function()
  local game = start({ ["hp.txt"] = "5", main = "hp = assert(tonumber(text 'hp.txt'), 'no number')" }, TEXT)
  game:write("hp.txt", "five")
  assert(game:fail():find("hp.txt.*no number"))
  expect_nothing_to_reload(game)
  game:write("hp.txt", "")
  assert(game:fail():find("hp.txt"))
  expect_nothing_to_reload(game)
  game:expect("hp", "5")
  game:write("hp.txt", "6")
  game:reload()
  game:expect("hp", "6")
end)

test("a data file that a top level needs is missed when it goes, and nothing changes", function()
  local game = start({ ["hp.txt"] = "5", main = "hp = tonumber(text 'hp.txt')" }, TEXT)
  game:run("hp = 3")
  command(game.id, "remove", "hp.txt")
  assert(game:fail():find("hp.txt"))
  expect_nothing_to_reload(game)
  game:write("hp.txt", "5")
  expect_nothing_to_reload(game)
  game:expect("hp", "3")
end)

test("a Start that has missed its data file runs again once that is back", function()
  local game = start({
    ["word.txt"] = "old",
    main = "Sign = ScriptObject() function Sign:Start() self.word = text 'word.txt' end sign = CreateScriptObject('Sign')",
  }, TEXT)
  command(game.id, "remove", "word.txt")
  assert(command(game.id, "reload")[1][1]:find("word.txt"))
  game:write("word.txt", "new")
  assert(#game:reload() == 0)
  game:expect("sign.word", "new")
end)

test("a data file that a top level can do without comes and goes", function()
  local game = start("local ok, name = pcall(text, 'name.txt') hero = ok and name or 'nobody'", TEXT)
  expect_nothing_to_reload(game)
  game:write("name.txt", "Ann")
  game:reload()
  game:expect("hero", "Ann")
  command(game.id, "remove", "name.txt")
  game:reload()
  game:expect("hero", "nobody")
  expect_nothing_to_reload(game)
end)

test("a Start reads the new data, and a task that has read the old is reported once", function()
  local game = start({
    ["word.txt"] = "old",
    main = [[
      Sign = ScriptObject() function Sign:Start() self.word = text 'word.txt' end
      sign = CreateScriptObject('Sign')
      runProcess(function() heard = text 'word.txt' waitSeconds(9) end)]],
  }, TEXT)
  game:edit("word.txt", "old", "new", "main.lua:3: this task would now have begun differently")
  game:expect("sign.word, heard", "new old")
  expect_nothing_to_reload(game)
end)

test("what only the game has read, or the text no longer reads, is no input", function()
  local game = start({ ["a.txt"] = "a", ["b.txt"] = "b", main = "word = text 'a.txt'" }, TEXT)
  game:run("text 'b.txt'")
  game:edit("main", "text 'a.txt'", "'own'")
  game:write("a.txt", "A")
  game:write("b.txt", "B")
  expect_nothing_to_reload(game)
end)
