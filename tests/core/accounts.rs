//! Memory by owner: what each is charged, its limit, and who is blamed at the state's cap.

use lua_safe::limits::Reservation;
use lua_safe::{Chunk, Error, ErrorKind, Lua, Owner, Result, Scope, Stateful};
use proptest::prelude::*;

pub const MIB: usize = 1 << 20;

pub fn new_mod(s: &mut Scope, name: &str) -> Owner {
    let environment = s.create_environment().unwrap();
    let owner = s.owner_of_environment(environment).unwrap().unwrap();
    s.set_owner_name(owner, name).unwrap();
    owner
}

pub fn run_as(s: &mut Scope, owner: Owner, source: &str) -> Result<()> {
    let s = &mut *s.scope();
    let environment = s.environment_of(owner)?.unwrap();
    s.run(Chunk::new(source).environment(environment))
}

/// Gives the mod a global of the game.
fn share(s: &mut Scope, owner: Owner, name: &str) {
    let s = &mut *s.scope();
    let environment = s.environment_of(owner).unwrap().unwrap();
    let value: lua_safe::Local = s.global(name).unwrap();
    s.set(environment, name, value).unwrap();
}

fn live(s: &mut Scope, owner: Owner) -> usize {
    s.collect_garbage().unwrap();
    s.memory_of(owner)
}

#[track_caller]
fn assert_near(bytes: usize, expected: usize) {
    assert!(bytes.abs_diff(expected) < 20_000, "{bytes} bytes, not about {expected}");
}

#[track_caller]
fn blamed(error: &Error) -> Owner {
    assert_eq!(error.kind(), ErrorKind::Memory, "{error}");
    error.owner().unwrap()
}

#[test]
fn memory_goes_back_to_whoever_was_charged() {
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let (maker, dropper) = (new_mod(s, "maker"), new_mod(s, "dropper"));
    s.run("shelf = { false }").unwrap();
    share(s, maker, "shelf");
    share(s, dropper, "shelf");
    let before = [maker, dropper, Owner::GAME].map(|owner| live(s, owner));

    run_as(s, maker, "local t = { ('x'):rep(1e6) } for i = 1, 9999 do t = { t } end shelf[1] = t")
        .unwrap();
    let table = if cfg!(target_pointer_width = "64") { 80 } else { 60 };
    let grown = live(s, maker) - before[0];
    assert!(grown.abs_diff(1_000_000 + 10_000 * table) < 90_000, "{grown}");
    assert_near(live(s, Owner::GAME), before[2]);

    run_as(s, dropper, "shelf[1] = false").unwrap();
    for (owner, before) in [maker, dropper, Owner::GAME].into_iter().zip(before) {
        assert_near(live(s, owner), before);
    }
}

#[test]
fn what_all_share_is_the_games() {
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let guest = new_mod(s, "guest");
    s.run("names = {} for i = 1, 65000 do names[i] = 'name' .. i end").unwrap();
    let before = [guest, Owner::GAME].map(|owner| live(s, owner));
    s.set_collector_running(false);

    // The string table doubles to a megabyte, and the main thread's stack grows as much.
    s.set_memory_limit_of(guest, before[0] + 200_000).unwrap();
    run_as(s, guest, "local t = {} for i = 1, 1000 do t[i] = 'more' .. i end").unwrap();
    assert!(s.memory_of(Owner::GAME) > before[1] + 65_000 * size_of::<usize>());
    run_as(s, guest, "local function f(n) return n > 0 and 1 + f(n - 1) or 0 end f(15000)")
        .unwrap();
}

#[test]
fn an_owner_that_passes_its_limit_fails_alone() {
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let (hog, other) = (new_mod(s, "hog"), new_mod(s, "other"));
    s.run("function fill() local t while true do t = { t } end end").unwrap();
    share(s, hog, "fill");
    s.set_memory_limit_of(hog, MIB).unwrap();
    assert_eq!((s.memory_limit_of(hog), s.memory_limit_of(other)), (Some(MIB), None));

    run_as(s, hog, "for i = 1, 100 do local garbage = ('x'):rep(3e5) .. i end").unwrap();
    for source in [
        "local t = {} for i = 1, 1e9 do t[i] = i end",
        "local text = ('x'):rep(2^21)",
        "return fill()",
        "coroutine.wrap(fill)()",
        "while true do kept = { kept } end",
    ] {
        let error = run_as(s, hog, source).unwrap_err();
        assert_eq!(blamed(&error), hog, "{source}");
        assert!(error.to_string().contains("mod 'hog' has reached its limit"), "{error}");
        assert!(s.memory_of(hog) <= MIB);
        run_as(s, other, "local text = ('x'):rep(2^22)").unwrap();
    }
    s.set_memory_limit_of(hog, None).unwrap();
    run_as(s, hog, "local text = ('x'):rep(2^21)").unwrap();

    s.set_memory_limit_of(Owner::GAME, MIB).unwrap();
    assert_eq!(blamed(&s.run("fill()").unwrap_err()), Owner::GAME);
}

#[test]
fn the_cap_is_blamed_on_who_has_grown_and_not_on_the_biggest() {
    let world = "world = {} for i = 1, 50 do world[i] = ('w'):rep(1e5) .. i end";
    for big_one_is_the_game in [true, false] {
        let mut lua = Lua::builder().memory_limit(8 * MIB).build().unwrap();
        let s = &mut *lua.scope();
        let [big, leaker, innocent] = ["big", "leaker", "innocent"].map(|name| new_mod(s, name));
        run_as(s, if big_one_is_the_game { Owner::GAME } else { big }, world).unwrap();
        let error = (0..2000).find_map(|frame| {
            run_as(s, leaker, &format!("kept = {{ kept, ('x'):rep(5000) .. {frame} }}")).unwrap();
            run_as(s, innocent, "local text = ('y'):rep(2e5)").err()
        });
        let error = error.unwrap();
        assert_eq!(blamed(&error), leaker);
        assert!(error.to_string().contains("mod 'leaker' has grown most"), "{error}");

        // Neither an absurd request nor a made-up error is the leaker's fault.
        for source in ["error('not enough memory', 0)", "local text = ('y'):rep(1e7)"] {
            assert_eq!(blamed(&run_as(s, innocent, source).unwrap_err()), innocent, "{source}");
        }
    }
}

#[test]
fn a_mod_that_fills_the_cap_at_once_is_blamed_beside_a_larger_world() {
    for greed in ["while true do kept = { kept } end", "kept = ('x'):rep(3e6)"] {
        let mut lua = Lua::builder().memory_limit(8 * MIB).build().unwrap();
        let s = &mut *lua.scope();
        let hog = new_mod(s, "hog");
        s.run("world = {} for i = 1, 60 do world[i] = ('w'):rep(1e5) .. i end").unwrap();
        assert_eq!(blamed(&run_as(s, hog, greed).unwrap_err()), hog, "{greed}");
    }
}

#[test]
fn a_game_that_leaks_is_blamed_and_not_the_mod_that_finds_no_room() {
    let mut lua = Lua::builder().memory_limit(8 * MIB).build().unwrap();
    let s = &mut *lua.scope();
    let innocent = new_mod(s, "innocent");
    let error = (0..2000).find_map(|frame| {
        s.run(format!("kept = {{ kept, ('x'):rep(20000) .. {frame} }}").as_str()).unwrap();
        run_as(s, innocent, "local t for i = 1, 15000 do t = { t } end").err()
    });
    assert_eq!(blamed(&error.unwrap()), Owner::GAME);
}

#[test]
fn a_leak_of_any_pace_is_blamed_beside_a_world_and_a_mod_that_needs_much_for_a_moment() {
    for (bytes, every, needed) in [(4000, 1, 2000), (100_000, 20, 2000), (20_000, 1, 5000)] {
        let mut lua = Lua::builder().memory_limit(4 * MIB).build().unwrap();
        let s = &mut *lua.scope();
        let [big, leaker, innocent] = ["big", "leaker", "innocent"].map(|name| new_mod(s, name));
        run_as(s, big, "world = {} for i = 1, 25 do world[i] = ('w'):rep(1e5) .. i end").unwrap();
        let need = format!("local t for i = 1, {needed} do t = {{ t }} end");
        let error = (0..2000).find_map(|frame| {
            let leak = format!("kept = {{ kept, ('x'):rep({bytes}) .. {frame} }}");
            let error = (frame % every == 0).then(|| run_as(s, leaker, &leak).err());
            error.flatten().or_else(|| run_as(s, innocent, &need).err())
        });
        assert_eq!(blamed(&error.unwrap()), leaker, "{bytes} bytes every {every} frames");
    }
}

#[test]
fn each_owner_pays_for_what_it_adds_to_a_reservation() {
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let (first, second) = (new_mod(s, "first"), new_mod(s, "second"));
    let mut held = Reservation::default();
    s.register("hold", Stateful(move |s: &mut Scope, bytes: usize| held.resize(s, bytes))).unwrap();
    share(s, first, "hold");
    share(s, second, "hold");
    let before = [first, second].map(|owner| live(s, owner));

    run_as(s, first, "hold(3e6)").unwrap();
    s.set_memory_limit_of(second, 2 * MIB).unwrap();
    run_as(s, second, "hold(4e6)").unwrap();
    assert_eq!(blamed(&run_as(s, second, "hold(6e6)").unwrap_err()), second);
    assert_near(live(s, first), before[0] + 3_000_000);
    assert_near(live(s, second), before[1] + 1_000_000);

    s.run("hold(1e5) hold = nil").unwrap();
    assert_near(live(s, second), before[1]);
    run_as(s, first, "hold = nil").unwrap();
    run_as(s, second, "hold = nil").unwrap();
    s.collect_garbage().unwrap();
    assert_near(live(s, first), before[0]);
}

#[test]
fn a_mod_pays_for_what_it_stores_in_an_object_of_the_game() {
    #[derive(Clone, lua_safe::UserData)]
    struct Sign {
        pub text: String,
    }
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let writer = new_mod(s, "writer");
    s.set_global("sign", Sign { text: String::new() }).unwrap();
    share(s, writer, "sign");
    let before = [writer, Owner::GAME].map(|owner| live(s, owner));

    for end in ["sign.text = ''", "sign = nil"] {
        run_as(s, writer, "sign.text = ('x'):rep(1e6)").unwrap();
        assert_near(live(s, writer), before[0] + 1_000_000);
        assert_near(live(s, Owner::GAME), before[1]);
        s.run(end).unwrap();
        run_as(s, writer, end).unwrap();
        assert_near(live(s, writer), before[0]);
    }
}

#[test]
fn a_closed_owner_leaves_nothing() {
    let mut lua = Lua::new().unwrap();
    let s = &mut *lua.scope();
    let round = |s: &mut Scope| {
        let owner = new_mod(&mut s.scope(), "passing");
        s.collect_garbage().unwrap();
        owner
    };
    let first = round(s);
    s.close_owner(first).unwrap();
    let before = live(s, Owner::GAME);
    for _ in 0..200 {
        let s = &mut *s.scope();
        let owner = new_mod(s, "passing");
        run_as(s, owner, "local t = {} for i = 1, 100 do t[i] = { i } end _G[1] = t").unwrap();
        assert!(s.memory_of(owner) > 5000);
        s.close_owner(owner).unwrap();
    }
    let last = round(s);
    s.close_owner(last).unwrap();
    (0..3).for_each(|_| s.collect_garbage().unwrap());
    assert_eq!(s.memory_of(last), 0);
    // Each of the records alone is over 300 bytes.
    assert!(s.memory_used() < before + 50_000, "{} bytes stay", s.memory_used() - before);
}

const STEPS: [&str; 8] = [
    "shelf[#shelf + 1] = ('x'):rep(#shelf * 37)",
    "for i = 1, 70 do shelf[#shelf + 1] = { i } end",
    "for i = 1, 40 do shelf['key' .. i] = function() return i end end",
    "for key in pairs(shelf) do shelf[key] = nil end shelf[{}] = 1",
    "shelf.thread = coroutine.wrap(function() while true do coroutine.yield({}) end end)",
    "pcall(shelf.thread)",
    "shelf.error = select(2, pcall(fail))",
    "hold(#shelf * 100)",
];

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn the_owners_bytes_add_up_to_the_states(
        steps in prop::collection::vec((0..3usize, 0..=STEPS.len()), 1..60),
    ) {
        let mut lua = Lua::new().unwrap();
        let s = &mut *lua.scope();
        let owners = [Owner::GAME, new_mod(s, "a"), new_mod(s, "b")];
        let mut held = Reservation::default();
        s.register("hold", Stateful(move |s: &mut Scope, n: usize| held.resize(s, n))).unwrap();
        s.register("fail", || Err::<(), _>(Error::from("it failed"))).unwrap();
        s.run("shelf = {}").unwrap();
        for name in ["shelf", "hold", "fail"] {
            owners[1..].iter().for_each(|owner| share(s, *owner, name));
        }
        for (who, step) in steps {
            match STEPS.get(step) {
                Some(source) => run_as(s, owners[who], source).unwrap(),
                None => s.collect_garbage().unwrap(),
            }
            let each = owners.map(|owner| s.memory_of(owner));
            prop_assert!(each.iter().all(|bytes| *bytes <= s.memory_used()), "{each:?}");
            prop_assert_eq!(each.iter().sum::<usize>(), s.memory_used());
        }
    }
}
