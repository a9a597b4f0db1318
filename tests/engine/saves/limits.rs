use super::{Game, assert_fails, saved};
use lua_safe::{Budget, ErrorKind, Scope};

const LARGE: &str = "
    local bag = CreateScriptObject('Bag')
    for index = 1, 20000 do bag[index] = { index } end";

#[test]
fn a_deep_table_needs_no_deep_stack() {
    let mut game = Game::new("");
    game.run("local link = CreateScriptObject('Bag') for _ = 1, 30000 do link.next = {}; link = link.next end");
    let round_trip = move || {
        let save = game.save().unwrap();
        game.restore(&save).unwrap();
        game.run("local link = all[1] for _ = 1, 30000 do link = link.next end assert(next(link) == nil)");
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(round_trip).unwrap().join().unwrap();
}

#[test]
fn a_part_that_is_shared_over_and_over_is_written_once() {
    let setup = "
        local part = { ('x'):rep(1000) }
        for _ = 1, 100 do part = { part, part, ('x'):rep(1000) } end
        CreateScriptObject('Bag').top = part";
    assert!(saved("", setup).len() < 2000);
}

#[test]
fn saving_and_restoring_stop_at_the_budget_and_the_cap() {
    let mut large = Game::new(LARGE);
    let save = large.save().unwrap();
    let mut small = Game::new("CreateScriptObject('Bag').name = 'old'");
    for game in [&mut large, &mut small] {
        game.lua.scope().set_budget(Budget::Work(50_000));
    }
    assert_eq!(large.save().unwrap_err().kind(), ErrorKind::TimeLimit);
    assert_eq!(small.restore(&save).unwrap_err().kind(), ErrorKind::TimeLimit);
    for game in [&mut large, &mut small] {
        let s = &mut *game.lua.scope();
        s.set_budget(None);
        s.run("collectgarbage()").unwrap();
        let limit = s.memory_used() + (256 << 10);
        s.set_memory_limit(limit);
    }
    assert_eq!(large.save().unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(small.restore(&save).unwrap_err().kind(), ErrorKind::Memory);
    small.run("assert(#all == 1 and all[1].name == 'old')");
}

#[test]
fn a_load_that_runs_away_is_stopped_and_undone() {
    let mut game = Game::new(
        "function Bag:Load() while true do end end CreateScriptObject('Bag').name = 'old'",
    );
    let save = saved("", "CreateScriptObject('Bag')");
    game.lua.scope().set_budget(Budget::Work(100_000));
    let error = game.restore(&save).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimeLimit);
    assert!(error.to_string().contains("Load"), "{error}");
    game.run("assert(#all == 1 and all[1].name == 'old')");
}

#[test]
fn a_stop_that_runs_away_is_switched_off_and_the_restore_goes_on() {
    let mut game = Game::new(
        "function Bag:Stop() while true do end end for _ = 1, 20 do CreateScriptObject('Bag') end",
    );
    game.lua.scope().set_budget(Budget::Work(100_000));
    game.restore(&saved("", "CreateScriptObject('Bag').name = 'new'")).unwrap();
    game.run("assert(#all == 1 and all[1].name == 'new')");
    let failures = game.failures.take();
    assert!(failures.len() == 1 && failures[0].contains("Stop of Bag #1 ran away"), "{failures:?}");
}

#[test]
fn a_stop_that_runs_away_in_a_restore_that_fails_is_neither_switched_off_nor_reported() {
    let mut game = Game::new(
        "function Bag:Stop() note('Stop') while is_stuck do end end function Bag:Load() error('torn') end
         is_stuck = true CreateScriptObject('Bag')",
    );
    let save = game.save().unwrap();
    game.lua.scope().set_budget(Budget::Work(100_000));
    assert_fails(game.restore(&save), "torn");
    game.run("is_stuck = false all[1]:Destroy()");
    assert_eq!((game.log().as_str(), game.failures.take()), ("Stop", vec![]));
}

#[test]
fn a_mod_whose_stop_passes_its_time_limit_still_gets_its_objects_started() {
    let mut game = Game::new("");
    let environment = game.add_mod(
        "slow",
        "Pet = ScriptObject() function Pet:Start() note('Start') end
         function Pet:Stop() while true do end end CreateScriptObject('Pet')",
    );
    let owner = game.lua.scope().owner_of_environment(&environment).unwrap().unwrap();
    game.lua.scope().set_budget_of(owner, Budget::Work(100_000)).unwrap();
    game.save_and_restore();
    assert_eq!((game.log().as_str(), game.count()), ("Start, Start", 1));
    assert_eq!(game.failures.take().len(), 1);
}

#[test]
fn with_many_old_objects_and_little_room_all_go_or_all_stay() {
    for is_memory in [true, false] {
        let mut game = Game::new("CreateScriptObject('Bag')");
        let save = game.save().unwrap();
        game.run("for _ = 1, 5000 do CreateScriptObject('Bag') end all = nil collectgarbage()");
        let mut s = game.lua.scope();
        let limit = s.memory_used() + (64 << 10);
        s.set_memory_limit(is_memory.then_some(limit));
        s.set_budget((!is_memory).then_some(Budget::Work(100_000)));
        let result = game.engine.saves().restore(&mut s, &save);
        s.set_memory_limit(None);
        s.set_budget(None);
        drop(s);
        game.step();
        assert_eq!(game.count(), if result.is_ok() { 1 } else { 5001 }, "{result:?}");
    }
}

/// Every method changes something that a save does not have, and needs memory for it.
const BUSY: &str = "
    Point = {} Point.__index = Point
    Camp, Tent, Ash = ScriptObject(), ScriptObject(), ScriptObject()
    local calls = {}
    local function called(name) calls[#calls + 1] = name .. ('.'):rep(200 + #calls) end
    function Camp:Start()
      called('Start')
      self._tent, self.place = CreateScriptObject(self, 'Tent'), setmetatable({ x = math.random(9) }, Point)
      Hooks:Add('Ring', self, function() note('hook ' .. self.name .. self._tent.size) end)
      self:SubscribeToEvent('Knock', function() note('event ' .. self.name) end)
      runProcess(function() while true do waitSignal('poke') note('task ' .. self.name) end end)
      Hooks:Call('Built')
    end
    Hooks:Add('Built', 'count', function() called('Built') storage.built = (storage.built or 0) + 1 end)
    function Camp:Stop() called('Stop') CreateScriptObject('Ash') signal('left') end
    storage.diary = {} local diary = storage.diary
    runProcess(function() while true do waitSignal('left') called('Heard') end end)
    runProcess(function() while calls[1] ~= 'end' do waitSignal('left') called('Tried') end end)
    runProcess(function() while true do waitSignal('left') waitFrames(1) end end)
    function Camp:Load() called('Load') end
    function Camp:ApplyAttributes() called('Apply') CreateScriptObject('Ash') end
    function OnStorageLoaded() called('Storage') end
    function camp(name) local new = CreateScriptObject('Camp') new.name, new._tent.size, diary[name] = name, #name, 1 end
    function look()
      Hooks:Call('Ring') SendEvent('Knock') signal('poke')
      note(#calls .. ' ' .. storage.built .. ' ' .. math.random(1e9) .. tostring(diary.old))
    end";

/// Restores with ever more room until that succeeds. Each outcome must be exactly that of a game
/// that has not restored at all, or has with no limit.
fn sweep(is_update: bool, set_limit: impl Fn(&mut Scope<'_>, usize)) {
    let mut first = Game::new(&format!("{BUSY} camp('gone')"));
    let earlier = first.write_update();
    first.run("camp('a') camp('bb') all[1]:Destroy()");
    let data = if is_update { first.write_update() } else { first.save().unwrap() };
    let read = if is_update { Game::read_update } else { Game::restore };
    let look = |game: &mut Game| {
        game.run("look()");
        (game.log(), game.save().unwrap(), game.engine.tasks().count())
    };
    let [mut game, mut twin] = [(); 2].map(|()| {
        let mut game = Game::new(&format!("{BUSY} camp('copy')"));
        game.read_update(&earlier).unwrap();
        game.run("camp('old')");
        game
    });
    for step in 0..3000 {
        game.run("collectgarbage()");
        set_limit(&mut game.lua.scope(), step);
        let result = read(&mut game, &data);
        game.lua.scope().set_memory_limit(None);
        game.lua.scope().set_budget(None);
        match &result {
            Ok(()) => read(&mut twin, &data).unwrap(),
            Err(error) => {
                assert!(
                    matches!(error.kind(), ErrorKind::Memory | ErrorKind::TimeLimit),
                    "{error}"
                );
            }
        }
        assert_eq!(look(&mut game), look(&mut twin), "step {step}: {result:?}");
        if result.is_ok() {
            return assert!(step > 30, "it needed only {step} steps");
        }
    }
    panic!("it never succeeded");
}

#[test]
fn wherever_memory_runs_out_a_restore_or_an_update_is_all_or_nothing() {
    for is_update in [false, true] {
        sweep(is_update, |s, step| s.set_memory_limit(s.memory_used() + step * 64));
    }
}

#[test]
fn wherever_time_runs_out_a_restore_or_an_update_is_all_or_nothing() {
    for is_update in [false, true] {
        sweep(is_update, |s, step| s.set_budget(Budget::Work(1 + step as u64 * 24)));
    }
}
