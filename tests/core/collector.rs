//! The collector's pace near a limit, and who pays for its work.

use crate::accounts::{MIB, new_mod, run_as};
use lua_safe::{Budget, ErrorKind, Lua, Owner, Scope};

/// Fills the owner's memory with small tables, which are the most work to mark.
fn fill(s: &mut Scope, owner: Owner, bytes: usize) {
    while s.memory_of(owner) < bytes {
        while s.memory_of(owner) < bytes {
            run_as(s, owner, "local t = { world } for i = 2, 256 do t[i] = { i } end world = t")
                .unwrap();
        }
        s.collect_garbage().unwrap();
    }
}

/// The most that `measure` gave after any of 400 frames, which each have little time.
fn peak(s: &mut Scope, owner: Owner, frame: &str, measure: impl Fn(&Scope) -> usize) -> usize {
    s.set_budget(Budget::Work(60_000));
    let peaks = (0..400).map(|_| run_as(s, owner, frame).map(|()| measure(s)).unwrap());
    peaks.max().unwrap()
}

/// Each makes about 100 KB of garbage.
const FRAMES: [&str; 3] = [
    "for i = 1, 1000 do local t = { i, i } end",
    "n = (n or 0) + 1  local text = ('x'):rep(5e4) .. n",
    "n = (n or 0) + 1  for i = 1, 500 do local text = ('x'):rep(150) .. n .. ' ' .. i end",
];

#[test]
fn a_state_that_is_mostly_live_never_reaches_its_cap() {
    for frame in FRAMES {
        let mut lua = Lua::builder().memory_limit(10 * MIB).build().unwrap();
        let s = &mut *lua.scope();
        fill(s, Owner::GAME, 7 * MIB);
        let peak = peak(s, Owner::GAME, frame, |s| s.memory_used());
        assert!(peak < 10 * MIB - 300_000, "{peak} bytes with {frame}");
    }
}

#[test]
fn a_cap_that_is_set_late_paces_the_collector_too() {
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    fill(s, Owner::GAME, 7 * MIB);
    s.set_memory_limit(10 * MIB);
    assert!(peak(s, Owner::GAME, FRAMES[0], |s| s.memory_used()) < 10 * MIB - 300_000);
}

#[test]
fn a_mod_that_is_mostly_live_never_reaches_its_limit() {
    for frame in FRAMES {
        let mut lua = Lua::new().unwrap();
        let s = &mut *lua.scope();
        let owner = new_mod(s, "full");
        fill(s, Owner::GAME, 10 * MIB);
        s.set_memory_limit_of(owner, 5 * MIB).unwrap();
        fill(s, owner, 7 * MIB / 2);
        let peak = peak(s, owner, frame, |s| s.memory_of(owner));
        assert!(peak < 5 * MIB - 200_000, "{peak} bytes with {frame}");
    }
}

#[test]
fn nobody_pays_for_a_full_collection_of_the_memory_of_others() {
    let mut lua = Lua::builder().memory_limit(10 * MIB).build().unwrap();
    let s = &mut *lua.scope();
    let owner = new_mod(s, "small");
    fill(s, Owner::GAME, 9 * MIB);
    s.set_collector_running(false);
    s.set_budget_of(owner, Budget::Work(30_000)).unwrap();
    assert!(peak(s, owner, FRAMES[0], |s| s.memory_used()) > 10 * MIB - 200_000);

    s.set_memory_limit_of(owner, 200_000).unwrap();
    let error = run_as(s, owner, "while true do kept = { kept } end").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Memory);
}

#[test]
fn collections_are_no_way_around_the_budget() {
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let (abuser, next) = (new_mod(s, "abuser"), new_mod(s, "next"));
    fill(s, Owner::GAME, 4 * MIB);
    for owner in [abuser, next] {
        s.set_memory_limit_of(owner, MIB).unwrap();
        run_as(s, owner, "kept, rounds = ('x'):rep(4e5) .. tostring(_G), 0").unwrap();
        s.set_budget_of(owner, Budget::Work(1_000_000)).unwrap();
    }
    s.as_one_call(|s| {
        let abuse = "while true do rounds = rounds + 1 pcall(string.rep, 'y', 7e5) end";
        assert_eq!(run_as(s, abuser, abuse).unwrap_err().kind(), ErrorKind::TimeLimit);
        s.set_budget_of(next, Budget::Work(50_000))?;
        run_as(s, next, "assert(not pcall(string.rep, 'y', 7e5)) for i = 1, 10 do end")
    })
    .unwrap();
    run_as(s, abuser, "assert(rounds < 15, rounds)").unwrap();
}

#[test]
fn what_fits_under_the_cap_fits_however_it_lies() {
    // The survivors of each set hold on to all the pages of its size.
    let source = "
        local kept = {}
        for set = 1, 14 do
          local text, rows = ('x'):rep(set * 32), {}
          for i = 1, 1.25 * 2^20 / (#text + 56) do rows[i] = text .. i end
          for i = 1, #rows, 8 do kept[#kept + 1] = rows[i] end
          if set > 8 then for i = 1, #kept, 2 do kept[i] = #kept[i] .. '' end end
        end
        local list = {}
        for i = 1, 100 do list[i] = { i, i } list[i][3] = i end
        for i = 1, 100 do assert(list[i][1] + list[i][3] == 2 * i) end";
    let mut lua = Lua::builder().memory_limit(4 * MIB).build().unwrap();
    let s = &mut *lua.scope();
    let owner = new_mod(s, "sparse");
    run_as(s, owner, source).unwrap();
    s.collect_garbage().unwrap();
    assert!(s.memory_of(owner) < 50_000);
}
