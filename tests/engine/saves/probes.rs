//! The contract, on what ordinary games do: a save is refused with a path, or else loads.

use super::Game;

/// The classes, what is played, and what holds after a restore.
const GAMES: &[(&str, &str, &str)] = &[
    (
        "",
        "local a, b = CreateScriptObject('Bag'), CreateScriptObject('Bag')
         b.list, b.grid, b.named, b.set = { a, b, a }, { { a, 1 }, { 2, a } }, { it = a }, { [a] = 1 }
         b[1], b[2], storage.party = a, 'own', { a, b } a:Destroy()",
        "local b = all[1]
         assert(#b.list == 3 and b.list[1] == b.list[3] and b.list[2] == b and b.grid[1][2] == 1 and #b.grid[2] == 2)
         assert(b.named.it == nil and next(b.set) == nil and b[2] == 'own' and #storage.party == 2)
         b.list[1]:Destroy()",
    ),
    (
        "",
        "local bag = CreateScriptObject('Bag')
         bag.odd = { 0 / 0, 1 / 0, -1 / (1 / 0), 2 ^ 53, 'a\\0b', false, [0] = 1, [1.5] = 2, [true] = 3 }",
        "local odd = all[1].odd
         assert(odd[1] ~= odd[1] and 1 / odd[3] < 0 and odd[5] == 'a\\0b' and odd[6] == false and odd[true] == 3)",
    ),
    (
        "Units = { Orc = ScriptObject() } Boss = ScriptObject() setmetatable(Boss, { __index = Units.Orc })
         function Units.Orc:Start() self._axe = CreateScriptObject(self, 'Bag') end",
        "CreateScriptObject('Units.Orc')._axe.edge = 1 CreateScriptObject('Boss')._axe.edge = 2",
        "assert(#all == 4 and all[1]._axe.edge == 1 and all[3]._axe.edge == 2)",
    ),
    (
        "Tree, depth = ScriptObject(), 0
         function Tree:Start()
           depth = depth + 1
           if depth < 3 then self._parts = { CreateScriptObject(self, 'Tree'), CreateScriptObject('Tree') } end
           depth = depth - 1
         end",
        "CreateScriptObject('Tree')._parts[2]._parts[1].mark = true",
        "assert(#all == 7 and all[1]._parts[2]._parts[1].mark)",
    ),
    (
        "Pet = ScriptObject()
         function Pet:Start() self._toy = CreateScriptObject('Bag') error({}) end
         function Pet:Stop() error('stuck') end",
        "CreateScriptObject('Pet')._toy.wear = 3",
        "assert(#all == 2 and all[1]._toy.wear == 3)",
    ),
    (
        "function Bag:Start() if only then only:Destroy() end only = self end",
        "CreateScriptObject('Bag') CreateScriptObject('Bag').coins = 2",
        "assert(#all == 1 and only == all[1] and only.coins == 2)",
    ),
    (
        "Nest = ScriptObject()
         function Nest:Start() for _ = 1, math.random(5) do CreateScriptObject('Bag') end end",
        "math.randomseed(3) CreateScriptObject('Nest') storage.count = 0",
        "assert(storage.count == 0)",
    ),
    (
        "Slow = ScriptObject() function Slow:Start() if coroutine.running() then waitFrames(9) end end",
        "runProcess(function() CreateScriptObject('Slow') end)",
        "assert(#all == 1)",
    ),
    (
        "Vec = { __add = function(a, b) return a.x + b.x end, __eq = function() return true end }
         Strict = { __index = error, __newindex = error }",
        "local bag = CreateScriptObject('Bag')
         bag.a, bag.b = setmetatable({ x = 1 }, Vec), setmetatable({ x = 2 }, Vec)
         bag.strict, bag.by = setmetatable({ x = 1 }, Strict), { [bag.a] = 'a' }",
        "local bag = all[1] assert(bag.a + bag.b == 3 and bag.strict.x == 1 and bag.by[bag.a] == 'a')",
    ),
    (
        "Sealed = { __metatable = 'sealed', __index = { hi = function() return 'hi' end } }
         setmetatable(_G, { __index = function(_, name) error('no global ' .. name) end })",
        "storage.it = setmetatable({}, Sealed) CreateScriptObject('Bag')",
        "assert(storage.it.hi() == 'hi' and getmetatable(storage.it) == 'sealed')",
    ),
    (
        "function Bag:Save(out) if not self.is_copy then CreateScriptObject('Bag').is_copy = true self.is_copy = true end end",
        "CreateScriptObject('Bag')",
        "assert(#all == 2)",
    ),
];

#[test]
fn what_was_saved_loads_in_the_same_state_and_in_a_new_one() {
    for (classes, play, check) in GAMES {
        let mut first = Game::new(classes);
        first.run(play);
        let save = first.save().expect(play);
        for mut game in [first, Game::new(classes)] {
            for _ in 0..2 {
                game.restore(&save).expect(play);
                assert!(game.save().expect(play) == save, "{play}");
                game.run(check);
            }
        }
    }
}

#[test]
fn what_could_not_be_loaded_is_refused_with_its_path() {
    for (play, path) in [
        ("storage.quests = { { done = print } }", "quests[1].done"),
        ("CreateScriptObject('Bag').walk = coroutine.create(function() end)", "walk of Bag #1"),
        ("CreateScriptObject('Bag').task = runProcess(waitSeconds, 9)", "task of Bag #1"),
        ("CreateScriptObject('Bag').set = Hooks.new()", "set of Bag #1"),
        ("CreateScriptObject({}, 'Bag')", "Bag #1 has a node"),
        ("CreateScriptObject('Bag').seen = { [print] = 1 }", "seen of Bag #1"),
        ("storage.world = _G", "world"),
    ] {
        super::assert_fails(Game::new(play).save(), path);
    }
}
