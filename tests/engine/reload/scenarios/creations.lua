-- The hooks, subscriptions, objects and tasks that a top level makes.

local SAID = "(function() local said = table.concat(log) log = {} return said end)()"

test("hooks keep the order of the text, and the game's keep their places", function()
  local function hook(name) return "Hooks:Add('Go', '" .. name .. "', function() say('" .. name .. "') end)\n" end
  local game = start(hook("a") .. hook("c"))
  game:run(hook("x"))
  game:edit("main", hook("c"), hook("b") .. hook("c") .. hook("d"))
  game:expect("Hooks:Call('Go') or " .. SAID, "abcdx")
  game:edit("main", hook("a") .. hook("b"), hook("b") .. hook("a"))
  game:edit("main", hook("c"), "")
  game:expect("Hooks:Call('Go') or " .. SAID, "badx")
end)

test("a hook that the game has removed stays away, and an edit of it is reported", function()
  local game = start("n = 1 Hooks:Add('Go', 'a', function() say('a') end) SubscribeToEvent('E', function() say('e') end)")
  game:run("Hooks:Remove('Go', 'a') UnsubscribeFromEvent('E')")
  game:edit("main", "n = 1", "n = 2")
  game:expect("Hooks:Call('Go') or SendEvent('E') or " .. SAID, "")
  game:edit("main", "say('a')", "say('A')", "main.lua:1: the game has replaced or removed this function")
  game:expect("Hooks:Call('Go') or SendEvent('E') or " .. SAID, "")
end)

test("one file's removal of another's hook holds until its line goes", function()
  local game = start({ main = "Hooks:Add('Go', 1, function() say('a') end) require 'mute'", mute = "Hooks:Remove('Go', 1)" })
  game:edit("main", "'a'", "'b'")
  game:edit("mute", "1)", "1) n = 1")
  game:expect("Hooks:Call('Go') or " .. SAID, "")
  game:edit("mute", "Hooks:Remove('Go', 1)", "")
  game:expect("Hooks:Call('Go') or " .. SAID, "b")
end)

test("events, senders and contexts that are tables stay the game's", function()
  local game = start([[
    GO, door = {}, { n = 1 }
    Hooks:Add(GO, door, function(self) say(self.n) end)
    SubscribeToEvent(door, 'Knock', function() say('k') end) -- more]])
  game:run("door.n = 2")
  game:edit("main", "-- more", "runProcess(function() local d = door waitSignal(door) say(d == door) end)")
  game:expect("Hooks:Call(GO) or SendEvent(door, 'Knock') or signal(door) or " .. SAID, "2ktrue")
end)

local CATS = [[
  cats, count = {}, 0
  Cat = ScriptObject()
  function Cat:Start()
    self.lives, self.speed, cats[#cats + 1], count = 9, 1, self, count + 1
    self:SubscribeToEvent('Pet', function() say('purr') end)
    self:runProcess(function() while true do waitFrames(1) say('t') end end)
  end
  function Cat:Stop() count = count - 1 end
  tom = CreateScriptObject('Cat')
  kit = CreateScriptObject('Cat')
]]

test("objects are known by their lines, and a deleted line destroys its object", function()
  local game = start(CATS)
  game:run("held, kit.lives, stray = kit, 2, CreateScriptObject('Cat')")
  game:edit("main", "  tom = ", "  max = CreateScriptObject('Cat')\n  tom = ")
  game:expect("held == kit, kit.lives, count, #cats", "true 2 4 4")
  game:edit("main", "  tom = CreateScriptObject('Cat')\n", "")
  game:expect("held == kit, kit.lives, count, #cats, tom", "true 2 3 3 nil")
  game:step()
  game:expect("SendEvent('Pet') or " .. SAID, "tttpurrpurrpurr")
end)

test("an edited Start takes effect on the top level's objects, and its closures on all", function()
  local game = start(CATS)
  game:run("kit.lives, stray = 2, CreateScriptObject('Cat')")
  game:change("main", "'purr'", "'mew'")
  game:edit("main", "9, 1,", "9, 5,")
  game:step()
  game:expect("kit.lives, kit.speed, stray.speed, count, SendEvent('Pet') or " .. SAID, "2 5 1 3 tttmewmewmew")
end)

test("a Start that calls the host is not run again, and is reported", function()
  local game = start("Cat = ScriptObject() function Cat:Start() self.n = 1 GetFile('main.lua') pcall(wakeUpWaitingThreads, 0) end\n"
    .. "cat = CreateScriptObject('Cat')")
  game:edit("main", "n = 1", "n = 2", "main.lua:2: this object's Start")
  game:expect("cat.n", "1")
end)

test("fields that the top level sets on an object are edited, and the played ones kept", function()
  local game = start("Orc = ScriptObject() function Orc:Start() self.hp = 5 end\n"
    .. "boss = CreateScriptObject({ x = 1 }, 'Orc') boss.hp = boss.hp * 2 boss.speed = 1 boss.loot = { gold = 1 }")
  game:run("boss.hp, boss.loot.gems, held = 3, 1, boss")
  game:change("main", "x = 1", "x = 2")
  game:change("main", "gold = 1", "gold = 2")
  game:edit("main", "speed = 1", "speed = 2")
  game:expect("held == boss, boss.hp, boss.speed, boss.loot.gold, boss.loot.gems, boss.node.x", "true 3 2 2 1 2")
  game:run("boss:Destroy()")
  game:edit("main", "speed = 2", "speed = 3", "boss.speed: this object has been destroyed")
end)

test("tasks are known by their text, and a deleted one is cancelled", function()
  local function task(word) return "runProcess(function()\n while true do waitFrames(1) say('" .. word .. "') end\nend)\n" end
  local game = start(task("a"))
  game:edit("main", task("a"), task("b") .. task("a"))
  game:step()
  game:expect(SAID, "ab")
  game:edit("main", task("a"), "")
  game:step()
  game:expect(SAID, "b")
  game:edit("main", "'b'", "'c'", "main.lua:1: this task would now", "main.lua:2: a task or a coroutine is waiting")
end)

test("a class in a file of its own reloads, and so does the file that creates its objects", function()
  local game = start({
    main = "a = CreateScriptObject('cat.lua', 'Cat') -- more",
    cat = "local Cat = ScriptObject() function Cat:Cry() return 1 end return Cat",
  })
  game:edit("main", "-- more", "b = CreateScriptObject('cat.lua', 'Cat')")
  game:edit("cat", "return 1", "return 2")
  game:expect("a:Cry(), b:Cry(), CreateScriptObject('cat.lua', 'Cat'):Cry()", "2 2 2")
end)

test("an object that the top level destroys, and a signal that it sends, count once", function()
  local game = start(CATS .. "tom:Destroy() n = 0 runProcess(function() waitSignal('go') n = n + 1 end)\nsignal('go') x = 1")
  game:edit("main", "x = 1", "x = 2")
  game:expect("count, n, x", "1 1 2")
end)

test("a named class stays the one that instances have", function()
  local game = start("local Item = {} Item.__index = Item NameClass('Item', Item) function new() return setmetatable({}, Item) end")
  game:run("item = new()")
  game:edit("main", "NameClass", "Item.n = 1 NameClass")
  game:expect("item.n", "1")
end)

test("a saved game is brought up to patched files, with its objects, hooks and tasks", function()
  local game = start(CATS .. "bus = Hooks.new() bus:Add('Go', {}, function() say('a') end)")
  game:run("kit.lives, stray = 2, CreateScriptObject('Cat')")
  game:resume()
  game:change("main", "'a'", "'b' .. count")
  game:edit("main", "9, 1,", "9, 5,")
  game:step()
  game:expect("kit.lives, kit.speed, count, bus:Call('Go') or SendEvent('Pet') or " .. SAID, "2 5 3 tttb3purrpurrpurr")
end)

test("a constructor with objects in the middle of it stays the same table", function()
  local game = start(CATS .. "Pets = { n = 1, { age = 1 }, CreateScriptObject('Cat'), { age = 2 }, m = 1 }")
  game:run("held, Pets.m, Pets[1].age, Pets[2].lives = Pets, 5, 6, 7")
  game:edit("main", "n = 1", "n = 2")
  game:expect("held == Pets, Pets.n, Pets.m, Pets[1].age, Pets[2].lives, #Pets", "true 2 5 6 7 3")
end)

test("an object that no variable of the text has is reported by its class and line", function()
  local game = start("Orc = ScriptObject() function Orc:Start() Hooks:Add('Kill', self, self.Destroy) end\n"
    .. "CreateScriptObject('Orc').rage = 1")
  game:run("Hooks:Call('Kill')")
  game:edit("main", "rage = 1", "rage = 2", "(Orc of main.lua:2).rage: this object has been destroyed")
end)

local PLAYER = [[
Player = ScriptObject()
function Player:Start() player, self.speed = self, 5 end
CreateScriptObject("Player")
player.jump = 1
]]

test("an edit that a restored object cannot take is reported", function()
  local game = start(PLAYER)
  game:save()
  game:restore()
  game:resume()
  game:edit("main", "self, 5", "self, 7", "main.lua:3: an edit concerns this object's Start")
  game:edit("main", "jump = 1", "jump = 2")
  game:expect("player.speed, player.jump", "5 2")
  game:edit("main", 'CreateScriptObject("Player")\nplayer.jump = 2', "", "player: ",
    "main.lua:3: the text no longer has this line, but a restore")
  game:expect("player.speed", "5")
end)

test("deleting the line of a destroyed object takes nothing from its successor", function()
  local game = start(PLAYER)
  game:run("player:Destroy() CreateScriptObject('Player')")
  game:edit("main", 'CreateScriptObject("Player")\nplayer.jump = 1', "", "player: ")
  game:expect("player.speed", "5")
end)

test("editing a handler does not put it back over what the game has set", function()
  for _, play in ipairs({ "Hooks:Add('Key', 1, function() say('menu') end)", "Hooks:Remove('Key', 1) say('menu')" }) do
    local game = start("function walk() say('walk') end Hooks:Add('Key', 1, walk)")
    game:run(play)
    game:edit("main", "'walk'", "'run'")
    game:run("Hooks:Call('Key') walk()")
    game:expect("unpack(log)", "menu run")

    game = start("Hooks:Add('Key', 1, function() say('walk') end)")
    game:run(play)
    game:edit("main", "'walk'", "'run'", "main.lua:1: the game has replaced or removed this function")
    game:run("Hooks:Call('Key')")
    game:expect("unpack(log)", "menu")
  end
end)

test("a handler that the game has made again takes an edit with no note", function()
  local game = start("function bind() Hooks:Add('Key', 1, function() say('walk') end) end bind()")
  game:run("bind()")
  game:edit("main", "'walk'", "'run'")
  game:expect("Hooks:Call('Key') or unpack(log)", "run")
end)

test("a restore does not put back a hook whose line has been deleted", function()
  local hook = "Hooks:Add('Key', 1, function() say('walk') end)"
  local game = start(hook .. " P = ScriptObject() function P:Stop() Hooks:Remove('Key', 1) end")
  game:run("CreateScriptObject('P')")
  game:save()
  game:restore()
  game:edit("main", hook, "")
  game:restore()
  game:expect("Hooks:Call('Key') or #log", "0")
end)

test("a restore keeps an edit to a constant in storage, and sets a variable that play has changed", function()
  local game = start("Weapons = { sword = { 5 } } Game = { data = { 0 } }\n"
    .. "storage.weapon, storage.score = Weapons.sword, Game.data")
  game:step()
  game:run("Game.data[1] = 1")
  game:resume()
  game:save()
  game:edit("main", "{ 5 }", "{ 9 }")
  game:step()
  game:run("Game.data[1] = 2")
  game:restore()
  game:expect("Weapons.sword[1], storage.weapon[1], Game.data[1], Game.data == storage.score", "9 5 1 true")
end)
