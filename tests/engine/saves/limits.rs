use super::{Game, fixture, saved};
use lua_safe::{Budget, ErrorKind};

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
fn wherever_memory_or_time_runs_out_a_restore_is_all_or_nothing() {
    for is_memory in [true, false] {
        let mut game = fixture::game();
        game.run("CreateScriptObject('Bag').name = 'old'");
        let before = game.save().unwrap();
        let failures = (0..2000).take_while(|step| {
            game.run("log = {}; collectgarbage()");
            let mut s = game.lua.scope();
            let limit = s.memory_used() + step * 64;
            s.set_memory_limit(is_memory.then_some(limit));
            s.set_budget((!is_memory).then_some(Budget::Work(1 + *step as u64 * 16)));
            let result = game.engine.saves().restore(&mut s, fixture::SAVE);
            s.set_memory_limit(None);
            s.set_budget(None);
            drop(s);
            assert_eq!(game.save().unwrap() == before, result.is_err(), "{result:?}");
            result.is_err()
        });
        assert!((10..2000).contains(&failures.count()));
        game.run("assert(#all == 2 and all[1]._secret == -7)");
    }
}
