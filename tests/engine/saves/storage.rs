//! What a save has besides objects: `storage`, the random numbers and the clocks.

use super::{Game, saved};
use lua_safe::engine::Waiting;
use std::sync::Mutex;

#[test]
fn storage_is_saved_with_what_it_shares_and_stays_the_same_table() {
    let setup = "
        local bag = CreateScriptObject('Bag')
        bag.quests, bag.world = { 'find' }, storage
        storage.quests, storage.hero, storage[1] = bag.quests, bag, Vector2(1, 2)";
    let mut game = Game::new("held = storage storage.stale = true");
    game.restore(&saved("", setup)).unwrap();
    game.run(
        "assert(held == storage and storage.stale == nil and storage[1] == Vector2(1, 2))
         assert(storage.hero == all[1] and storage.quests == all[1].quests and all[1].world == storage)",
    );
}

#[test]
fn a_table_that_a_script_puts_into_the_global_is_the_storage() {
    let mut game = Game::new("storage = { level = 1 }");
    game.restore(&saved("", "storage = { level = 4 }")).unwrap();
    game.run("assert(storage.level == 4) storage = nil");
    game.save_and_restore();
    game.run("assert(next(storage) == nil)");
}

#[test]
fn start_sees_the_saved_storage_and_adds_nothing_to_it() {
    let mut game = Game::new(
        "storage.bags, storage.mode = {}, 'easy'
         function Bag:Start() self._bags = storage.bags table.insert(storage.bags, self) note(storage.mode) end
         CreateScriptObject('Bag') storage.mode = 'hard'",
    );
    game.save_and_restore();
    game.run(
        "assert(#storage.bags == 1 and storage.bags[1] == all[1] and all[1]._bags == storage.bags)",
    );
    assert_eq!(game.log(), "easy, hard");
}

#[test]
fn scripts_learn_the_version_that_saved_before_their_objects_load() {
    let mut first = Game::new("storage.gold = 5 CreateScriptObject('Bag')");
    {
        let s = &mut *first.lua.scope();
        let globals = s.globals().unwrap();
        first.engine.saves().set_version(s, globals, "1.0").unwrap();
    }
    let mut game = Game::new(
        "function OnStorageLoaded(version)
           if version == '1.0' then storage.cents, storage.gold = storage.gold * 100, nil CreateScriptObject('Bag') end
         end
         function Bag:Load() note(storage.cents) end",
    );
    game.restore(&first.save().unwrap()).unwrap();
    game.save_and_restore();
    assert_eq!((game.log().as_str(), game.count()), ("500, 500, 500", 2));
}

#[test]
fn random_numbers_and_the_rest_of_a_fixed_step_go_on() {
    let script = "
        Die = ScriptObject()
        function Die:Start() math.random() end
        function Die:ApplyAttributes() math.random() end
        function Die:FixedUpdate() note(math.random(1e9)) end
        function Die:Update() note('frame') end
        CreateScriptObject('Die')";
    let play = |game: &mut Game, frames| {
        (0..frames).for_each(|_| game.engine.step(&mut game.lua.scope(), 0.007).unwrap());
        game.log()
    };
    let (mut first, mut game) = (Game::new(script), Game::new(script));
    first.add_mod("dice", script);
    game.add_mod("other", "");
    game.add_mod("dice", script);
    play(&mut first, 9);
    game.restore(&first.save().unwrap()).unwrap();
    assert_eq!(play(&mut game, 12), play(&mut first, 12));
}

#[test]
fn a_task_that_outlives_a_restore_has_as_long_to_wait() {
    let mut late = Game::new("");
    (0..100).for_each(|_| late.step());
    let mut game = Game::new("");
    for save in [late.save().unwrap(), game.save().unwrap()] {
        game.run(
            "runProcess(function() waitSeconds(3 / 60) note('seconds') end)
             runProcess(function() waitFrames(4) note('frames') end)",
        );
        game.step();
        game.restore(&save).unwrap();
        let frames = [(); 3].map(|()| {
            game.step();
            game.log()
        });
        assert_eq!(frames, ["", "seconds", "frames"]);
    }
}

#[test]
fn the_host_is_told_where_tasks_wait() {
    let mut game = Game::new("");
    game.add_mod(
        "quest.lua",
        "\nfor _ = 1, 2 do runProcess(function() waitSignal('door') end) end",
    );
    let (s, saves) = (&mut *game.lua.scope(), game.engine.saves());
    let (save, tasks) = saves.save_and_list_tasks(s, b"").unwrap();
    assert!(tasks.len() == 2 && matches!(tasks[0].waiting, Waiting::Signal { .. }));

    static LOGGED: Log = Log(Mutex::new(Vec::new()));
    log::set_logger(&LOGGED).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    assert_eq!(saves.save(s, b"").unwrap(), save);
    let logged = LOGGED.0.lock().unwrap().clone();
    let told = logged.iter().filter(|line| line.contains("quest.lua:2"));
    let expected = tasks.iter().map(|task| format!("left out of the save: {task}"));
    assert_eq!(told.cloned().collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    assert_eq!(game.failures.take(), [""; 0], "a host may take every report for a failure");
}

struct Log(Mutex<Vec<String>>);

impl log::Log for Log {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}
