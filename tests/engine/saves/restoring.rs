use super::{Game, assert_fails, restored, saved};
use lua_safe::engine::Embedded;
use lua_safe::{Nil, Owned, Scope, Table};

const DOOR: &str = "
    Door = ScriptObject()
    function Door:Start()
      note('Start ' .. tostring(self.name))
      self.name, self.lock, self._knocks = 'new', 'brass', 0
      self:SubscribeToEvent('Knock', function() self._knocks = self._knocks + 1; note(self.name .. self._knocks) end)
    end
    function Door:Stop() note('Stop ' .. self.name) end
    function Door:Save(out) out:WriteInt(self._knocks) end
    function Door:Load(from) note('Load ' .. self.name); self._knocks = from:ReadInt() end
    function Door:ApplyAttributes() note('Apply ' .. self.name) end";
const TWO_DOORS: &str = "
    local a, b = CreateScriptObject('Door'), CreateScriptObject('Door')
    a.name, b.name, a.lock, b._knocks = 'a', 'b', nil, 5";

#[test]
fn a_restore_stops_the_old_then_starts_then_sets_then_loads_then_applies() {
    let mut game = Game::new(DOOR);
    game.run("CreateScriptObject('Door').name = 'old'; log = {}");
    game.restore(&saved(DOOR, TWO_DOORS)).unwrap();
    assert_eq!(game.log(), "Stop old, Start nil, Start nil, Load a, Load b, Apply a, Apply b");
    game.run(
        "SendEvent('Knock'); assert(#all == 2 and all[1].lock == nil and all[2].lock == 'brass')",
    );
    assert_eq!(game.log(), "a1, b6");
}

#[test]
fn a_method_that_fails_leaves_the_objects_hooks_and_tasks_as_they_were() {
    let save = saved(DOOR, TWO_DOORS);
    for method in ["Load", "ApplyAttributes"] {
        let mut game = Game::new(DOOR);
        game.run(&format!(
            "old = CreateScriptObject('Door')
             old.name = 'old'
             Hooks:Add('Ring', 'bell', function() note('old bell') end)
             local usual, calls = Door.{method}, 0
             function Door:{method}(...)
               usual(self, ...)
               Hooks:Add('Ring', 'bell', function() note('new bell') end)
               runProcess(function() waitFrames(1); note('task') end)
               calls = calls + 1
               assert(calls < 2, 'jammed')
             end"
        ));
        let before = game.save().unwrap();
        assert_fails(game.restore(&save), &format!("cannot restore: in {method} of Door #3: "));
        assert_eq!(game.save().unwrap(), before);
        game.run(
            "log = {}; assert(#all == 1 and all[1] == old); SendEvent('Knock'); Hooks:Call('Ring')",
        );
        game.step();
        assert_eq!(game.log(), "old1, old bell");
    }
}

#[test]
fn a_failed_restore_takes_back_what_start_did_to_other_objects() {
    let mut game = Game::new(
        "Stats = ScriptObject()  stats = CreateScriptObject('Stats')  stats.spawned = 0
         Player = ScriptObject()
         function Player:Start() if player then player:Destroy() end  player = self end
         Enemy = ScriptObject()
         function Enemy:Start() stats.spawned = stats.spawned + 1 end
         function Enemy:Load(data) data:ReadInt() end
         CreateScriptObject('Player')  CreateScriptObject('Enemy')",
    );
    let save = game.save().unwrap();
    assert_fails(game.restore(&save), "in Load of Enemy");
    game.run("assert(#all == 3 and stats == all[1] and player == all[2] and stats.spawned == 1)");
}

#[test]
fn an_error_in_start_or_stop_is_reported_and_the_restore_goes_on() {
    let mut game = Game::new("CreateScriptObject('Bag').coins = 5");
    let pet = "Pet = ScriptObject()
               function Pet:Start() self.icon = Icons.pet end
               function Pet:Stop() error('stuck', 0) end
               CreateScriptObject('Pet').name = 'Rex'";
    game.add_mod("pets", pet);
    game.failures.take();
    game.engine.sink().reset();
    game.save_and_restore();
    game.run("assert(#all == 2 and all[1].coins == 5 and all[2].name == 'Rex')");
    let failures = game.failures.take();
    assert!(failures[0].starts_with("in Stop of Pet #2: stuck"), "{failures:?}");
    assert!(failures[1].starts_with("in Start of Pet #4: ") && failures.len() == 2, "{failures:?}");
}

#[test]
fn what_stop_does_cannot_spoil_the_new_objects() {
    let mut game = Game::new(
        "Army = ScriptObject()
         function Army:Start() army, self.size = self, 0 end
         function Army:Stop() Hooks:Remove('Count', 'army') end
         function Army:ApplyAttributes() Hooks:Add('Count', 'army', function() note(self.size) end) end
         function Bag:Start() army.size = army.size + 1 end
         function Bag:Stop() army.size, storage.lost = army.size - 1, true end
         CreateScriptObject('Army') CreateScriptObject('Bag') CreateScriptObject('Bag')",
    );
    game.save_and_restore();
    game.run("Hooks:Call('Count') assert(storage.lost == nil)");
    assert_eq!(game.log(), "2");
}

#[test]
fn a_script_can_have_the_host_restore_from_a_method_or_a_task() {
    for call in ["load_game()", "runProcess(function() waitFrames(1) load_game() end)"] {
        let mut game = Game::new(&format!(
            "function Bag:Update() if self.is_lost then self.is_lost = nil {call} end end
             CreateScriptObject('Bag').coins = 1"
        ));
        let (save, saves) = (game.save().unwrap(), game.engine.saves().clone());
        let load = move |s: &mut Scope| saves.restore(s, &save);
        game.lua.scope().register("load_game", load).unwrap();
        game.run("all[1].coins, all[1].is_lost = 2, true CreateScriptObject('Bag')");
        (0..3).for_each(|_| game.step());
        game.run("assert(#all == 1 and all[1].coins == 1)");
    }
}

#[test]
fn half_a_restore_is_not_saved() {
    let mut game =
        Game::new("CreateScriptObject('Bag') function Bag:ApplyAttributes() autosave() end");
    let saves = game.engine.saves().clone();
    let autosave = move |s: &mut Scope| saves.save(s, b"").map(drop);
    game.lua.scope().register("autosave", autosave).unwrap();
    let save = game.save().unwrap();
    assert_fails(game.restore(&save), "cannot save: a restore is going on");
    assert_eq!(game.save().unwrap(), save);
}

#[test]
fn an_object_whose_class_has_lost_its_name_is_refused() {
    for change in
        ["Gate = nil", "Gate = ScriptObject()", "Gate = nil setmetatable(_G, { __index = error })"]
    {
        let mut game =
            Game::new(&format!("Gate = ScriptObject() CreateScriptObject('Gate') {change}"));
        assert_fails(game.save(), "Gate #1 is of a class that this name no longer stands for");
    }
}

#[test]
fn an_object_of_a_setfenv_table_is_saved_by_that_tables_name() {
    let mut game = Game::new(
        "guest = setmetatable({}, { __index = _G })
         setfenv(loadstring('Chest = ScriptObject() CreateScriptObject([[Chest]]).gold = 5'), guest)()",
    );
    assert_fails(game.save(), "Chest #1 is of an environment that `add_environment` has not named");
    let guest: Owned<Table> = game.lua.scope().global("guest").unwrap();
    game.engine.saves().add_environment(&mut game.lua.scope(), "guest", &guest).unwrap();
    game.save_and_restore();
    game.run("assert(#all == 1 and all[1].gold == 5 and getmetatable(all[1]) == guest.Chest)");
}

#[test]
fn an_error_in_save_is_returned() {
    let mut game = Game::new("function Bag:Save() error('full', 0) end CreateScriptObject('Bag')");
    assert_fails(game.save(), "cannot save: in Save of Bag #1: full");
}

#[test]
fn what_a_start_creates_does_not_come_twice_or_come_back() {
    let classes = "
        Tank = ScriptObject()
        function Bag:Start() self.shells = 10 end
        function Tank:Start()
          self._turret = CreateScriptObject(self, 'Bag')
          assert(self._turret.shells == 10)
          self._shield = CreateScriptObject('Bag')
        end";
    let setup =
        "local tank = CreateScriptObject('Tank'); tank._turret.shells = 3; tank._shield:Destroy()";
    restored(classes, setup)
        .run("assert(#all == 2 and all[1]._turret == all[2] and all[2].shells == 3)");
}

#[test]
fn an_object_may_end_during_a_save_or_a_restore() {
    let classes = "
        function Bag:Save() if self.is_brief then self:Destroy() end end
        function Bag:Load() if self.victim then self.victim:Destroy() end end
        function Bag:ApplyAttributes() note(self.name) end";
    let setup = "
        local a, b, c = CreateScriptObject('Bag'), CreateScriptObject('Bag'), CreateScriptObject('Bag')
        a.name, b.name, c.name, a.victim, c.is_brief = 'a', 'b', 'c', b, true";
    assert_eq!(restored(classes, setup).log(), "a");
}

#[test]
fn delayed_start_runs_only_for_those_that_had_not_had_it() {
    let classes = "function Bag:DelayedStart() note(self.name) end";
    let mut game = Game::new(classes);
    game.run("CreateScriptObject('Bag').name = 'early'");
    game.step();
    game.run("CreateScriptObject('Bag').name = 'late'");
    let (save, mut later) = (game.save().unwrap(), Game::new(classes));
    later.restore(&save).unwrap();
    assert_eq!(later.save().unwrap(), save);
    later.step();
    assert_eq!(later.log(), "late");
}

#[test]
fn a_class_that_is_missing_is_named_before_anything_runs() {
    let save = saved(
        &format!("{DOOR} Gate = ScriptObject()"),
        "CreateScriptObject('Door'); CreateScriptObject('Gate')",
    );
    for gate in ["", "function Gate() note('called') end", "Gate = {}"] {
        let mut game = Game::new(&format!("{DOOR} {gate}"));
        assert_fails(game.restore(&save), "no script object class 'Gate'");
        game.run("assert(#all == 0 and #log == 0)");
    }
}

#[test]
fn a_host_object_that_is_missing_is_named() {
    let (save, mut game) = (saved("", "CreateScriptObject(nodes[2], 'Bag')"), Game::new(""));
    game.engine.saves().add_host_class("Node", |_, _: bool| Ok(0), |_, _| Ok(None));
    assert_fails(game.restore(&save), "it refers to Node 2, which the host does not have");
}

#[test]
fn a_file_that_a_save_names_runs_only_if_the_host_allows_it() {
    let new_game = || {
        let game = Game::new("");
        let files = Embedded::new().file("gate.lua", "note('ran'); Gate = ScriptObject()");
        game.engine.resources().add(files.unwrap());
        game
    };
    let (mut first, mut game) = (new_game(), new_game());
    first.run("CreateScriptObject('gate.lua', 'Gate')");
    let save = first.save().unwrap();
    assert_fails(game.restore(&save), "no script object class 'Gate': run 'gate.lua' first");
    assert_eq!(game.log(), "");
    game.engine.saves().allow_files(|file| file == "gate.lua");
    game.restore(&save).unwrap();
    game.restore(&save).unwrap();
    assert_eq!((game.log().as_str(), game.save().unwrap()), ("ran", save));
}

#[test]
fn a_mods_objects_return_to_its_environment() {
    fn add_mod(game: &mut Game) -> Owned<Table> {
        let s = &mut *game.lua.scope();
        let environment = s.create_environment().unwrap();
        game.engine.install(s, environment).unwrap();
        let code = lua_safe::Chunk::new("Bag = ScriptObject(); Bag.owner = 'mod'");
        let chunk = s.compile(code).unwrap();
        s.set_environment(chunk, environment).unwrap();
        s.run_function(chunk, ()).unwrap();
        s.keep(environment).unwrap()
    }
    let (mut first, mut game) = (Game::new("CreateScriptObject('Bag')"), Game::new(""));
    let environment = add_mod(&mut first);
    first.engine.objects().create_in(&mut first.lua.scope(), &environment, Nil, "Bag").unwrap();
    assert_fails(first.save(), "Bag #2 is of an environment that `add_environment` has not named");
    first.engine.saves().add_environment(&mut first.lua.scope(), "loot", &environment).unwrap();
    let save = first.save().unwrap();

    assert_fails(game.restore(&save), "the environment 'loot', which is not here");
    let environment = add_mod(&mut game);
    game.engine.saves().add_environment(&mut game.lua.scope(), "loot", &environment).unwrap();
    game.restore(&save).unwrap();
    game.run("assert(all[1].owner == nil and all[2].owner == 'mod')");
}

#[test]
fn objects_whose_class_is_gone_can_be_left_out() {
    let setup = "
        local pest = CreateScriptObject('Pest')
        CreateScriptObject(pest, 'Bag') CreateScriptObject('Pest')
        local bag = CreateScriptObject('Bag')
        bag.enemy, bag.seen, bag.coins = pest, { [pest] = true, cave = true }, 3";
    let (save, mut game) = (super::saved("Pest = ScriptObject()", setup), Game::new(""));
    assert_fails(game.restore(&save), "no script object class 'Pest'");

    game.engine.saves().set_skip_missing(true);
    game.restore(&save).unwrap();
    game.run("local bag = all[1] assert(#all == 1 and bag.coins == 3 and bag.enemy == nil)");
    game.run("local seen = all[1].seen assert(next(seen) == 'cave' and next(seen, 'cave') == nil)");
    let expected = [
        "in the restore, without 2 of its objects: no script object class 'Pest'",
        "in the restore, without 1 of its objects: the node of an object of class Bag is left out",
    ];
    assert_eq!(game.failures.take(), expected);
}

#[test]
fn a_class_whose_file_is_gone_can_be_left_out_but_not_one_whose_file_is_broken() {
    let mut first = Game::new("");
    first
        .engine
        .resources()
        .add(Embedded::new().file("pest.lua", "Pest = ScriptObject()").unwrap());
    first.run("CreateScriptObject('pest.lua', 'Pest') CreateScriptObject('Bag')");
    let save = first.save().unwrap();
    let files = [
        ("pest.lua", "Pest = ScriptObject()"),
        ("pest.lua", ""),
        ("other.lua", ""),
        ("pest.lua", "("),
    ];
    let counts = files.map(|(name, text)| {
        let mut game = Game::new("");
        game.engine.resources().add(Embedded::new().file(name, text).unwrap());
        game.engine.saves().allow_files(|_| true);
        game.engine.saves().set_skip_missing(true);
        game.restore(&save)
            .ok()
            .map(|()| game.engine.objects().list(&mut game.lua.scope()).unwrap().len())
    });
    assert_eq!(counts, [Some(2), Some(1), Some(1), None]);
}
