//! What the host holds: handles, callbacks, errors, owners, reservations and its own state.

use super::{clones, collect, run};
use crate::assert_fails;
use lua_safe::limits::Reservation;
use lua_safe::{Chunk, Error, Lua, Owned, Result, Table};
use std::sync::{Arc, Mutex};

fn table(lua: &mut Lua, name: &str) -> Owned<Table> {
    lua.scope().eval(format!("return {{ name = '{name}' }}").as_str()).unwrap()
}

fn name(lua: &mut Lua, table: &Owned<Table>) -> Result<String> {
    lua.scope().get(table, "name")
}

#[test]
fn a_handle_works_in_the_snapshots_that_had_it() -> Result<()> {
    let mut lua = Lua::new()?;
    let (stays, goes) = (table(&mut lua, "stays"), table(&mut lua, "goes"));
    let first = lua.snapshot()?;
    drop(goes);
    let later: Vec<_> = (0..40).map(|_| table(&mut lua, "later")).collect();
    let second = lua.snapshot()?;

    lua.restore(&first)?;
    assert_fails(name(&mut lua, &later[0]), &["from after the snapshot"]);
    let others: Vec<_> = (0..40).map(|_| table(&mut lua, "other")).collect();
    let last = later.into_iter().next().unwrap();
    collect(&mut lua);
    for other in &others {
        assert_eq!(name(&mut lua, other)?, "other");
    }

    lua.restore(&second)?;
    assert_fails(name(&mut lua, &others[0]), &["from after the snapshot"]);
    drop(others);
    collect(&mut lua);
    assert_eq!((name(&mut lua, &stays)?, name(&mut lua, &last)?), ("stays".into(), "later".into()));
    Ok(())
}

#[test]
fn a_handle_that_was_dropped_keeps_nothing_after_a_restore() -> Result<()> {
    let mut lua = Lua::new()?;
    let kept: Owned =
        lua.scope().eval("local t = {} weak = setmetatable({ t }, { __mode = 'v' }) return t")?;
    let snapshot = lua.snapshot()?;
    drop(kept);
    for _ in 0..2 {
        run(&mut lua, "collectgarbage() collectgarbage() assert(not weak[1])");
        lua.restore(&snapshot)?;
    }
    Ok(())
}

#[test]
fn handles_in_saved_state_keep_nothing_alive_until_they_are_restored() -> Result<()> {
    let mut lua = Lua::new()?;
    let kept: Owned<Table> = (lua.scope()).eval(
        "local t = { name = 'door' } weak = setmetatable({ t }, { __mode = 'v' }) return t",
    )?;
    let state = Arc::new(Mutex::new(vec![kept.clone(), kept]));
    lua.scope().add_to_snapshots(&state)?;
    let snapshot = lua.snapshot()?;
    for _ in 0..2 {
        state.lock().unwrap().clear();
        collect(&mut lua);
        run(&mut lua, "assert(not weak[1])");
        lua.restore(&snapshot)?;
        state.lock().unwrap().pop();
        collect(&mut lua);
        assert_eq!(name(&mut lua, &state.lock().unwrap()[0])?, "door");
    }
    Ok(())
}

#[test]
fn state_that_is_added_later_goes_back_to_what_it_was_then() -> Result<()> {
    let mut lua = Lua::new()?;
    let early = lua.snapshot()?;
    let gold = Arc::new(Mutex::new(5));
    lua.scope().add_to_snapshots(&gold)?;
    *gold.lock().unwrap() = 9;
    let locked = gold.lock().unwrap();
    assert_fails(lua.snapshot(), &["Mutex<i32>", "locked"]);
    assert_fails(lua.scope().atomically(|s| s.run("error('no')")), &["no"]);
    drop(locked);
    lua.restore(&early)?;
    assert_eq!(*gold.lock().unwrap(), 5);
    Ok(())
}

#[test]
fn a_callback_lives_as_long_as_the_state_or_a_snapshot_has_it() -> Result<()> {
    let (mut lua, token) = (Lua::new()?, Arc::new(()));
    let register = |lua: &mut Lua, name: &str| {
        let token = token.clone();
        lua.scope().register(name, move || Arc::strong_count(&token))
    };
    register(&mut lua, "old")?;
    let snapshot = lua.snapshot()?;
    run(&mut lua, "old = nil");
    collect(&mut lua);
    register(&mut lua, "new")?;
    assert_eq!(clones(&token), 2);
    lua.restore(&snapshot)?;
    run(&mut lua, "assert(old() == 2 and not new) old = nil");
    drop(snapshot);
    collect(&mut lua);
    assert_eq!(clones(&token), 0);

    register(&mut lua, "last")?;
    let _outlives = lua.snapshot()?;
    drop(lua);
    assert_eq!(clones(&token), 0);
    Ok(())
}

#[test]
fn an_error_that_a_script_holds_keeps_its_type() -> Result<()> {
    let mut lua = Lua::new()?;
    lua.scope().register("fail", || Err::<(), _>(Error::external(std::fmt::Error)))?;
    run(&mut lua, "_, held = pcall(fail)");
    let snapshot = lua.snapshot()?;
    run(&mut lua, "held = nil");
    collect(&mut lua);
    lua.restore(&snapshot)?;
    let error = lua.scope().run("error(held, 0)").unwrap_err();
    assert!(error.downcast_ref::<std::fmt::Error>().is_some());
    Ok(())
}

#[test]
fn owners_are_made_and_closed_with_the_snapshot_and_keep_their_limits() -> Result<()> {
    let mut lua = Lua::new()?;
    let new_mod = |lua: &mut Lua, name: &str| -> Result<_> {
        let mut s = lua.scope();
        let environment = s.create_environment()?;
        let owner = s.create_owner(environment)?;
        s.set_owner_name(owner, name)?;
        let roll: Owned = s.eval(
            Chunk::new("return function() return math.random(1e9) end").environment(environment),
        )?;
        Ok((owner, roll))
    };
    let (old, roll) = new_mod(&mut lua, "old")?;
    let first = lua.snapshot()?;
    let number: u32 = lua.scope().call(&roll, ())?;
    let (new, new_roll) = new_mod(&mut lua, "new")?;
    let new_number: u32 = lua.scope().call(&new_roll, ())?;
    lua.scope().set_memory_limit_of(old, 1 << 22)?;
    let limited = lua.snapshot()?;
    lua.restore(&first)?;
    assert_eq!(lua.scope().memory_limit_of(old), Some(1 << 22));
    lua.restore(&limited)?;
    lua.scope().close_owner(old)?;
    collect(&mut lua);
    let closed = lua.snapshot()?;

    lua.restore(&first)?;
    assert_eq!(lua.scope().call::<u32>(&roll, ())?, number);
    let (again, again_roll) = new_mod(&mut lua, "again")?;
    assert_eq!(lua.scope().call::<u32>(&again_roll, ())?, new_number);
    assert!(again.index() == new.index() && again != new);
    assert_fails(lua.scope().close_owner(new), &["from after the snapshot"]);

    lua.restore(&closed)?;
    assert_eq!(lua.scope().owner_name(new).as_deref(), Some("new"));
    assert_fails(lua.scope().call::<u32>(&roll, ()), &["mod 'old'", "uninstalled"]);
    Ok(())
}

#[test]
fn reservations_count_what_they_hold_now() -> Result<()> {
    let mut lua = Lua::new()?;
    let (mut own, saved) = (Reservation::default(), Arc::new(Mutex::new(Reservation::default())));
    own.resize(&mut lua.scope(), 100)?;
    saved.lock().unwrap().resize(&mut lua.scope(), 2000)?;
    lua.scope().add_to_snapshots(&saved)?;
    let used = lua.scope().memory_used();
    let snapshot = lua.snapshot()?;
    assert_eq!(lua.scope().memory_used(), used);

    own.resize(&mut lua.scope(), 130)?;
    *saved.lock().unwrap() = Reservation::default();
    let mut of_mod = Reservation::default();
    {
        let mut s = lua.scope();
        let environment = s.create_environment()?;
        let owner = s.create_owner(environment)?;
        s.acting_for(owner, |s| of_mod.resize(s, 50_000))?;
    }
    lua.restore(&snapshot)?;
    assert_eq!((saved.lock().unwrap().bytes(), lua.scope().memory_used()), (2000, used + 30));
    of_mod.resize(&mut lua.scope(), 0)?;
    own.resize(&mut lua.scope(), 0)?;
    saved.lock().unwrap().resize(&mut lua.scope(), 0)?;
    assert_eq!(lua.scope().memory_used(), used - 2100);
    Ok(())
}

#[test]
fn the_line_hook_stays_as_the_host_has_set_it() -> Result<()> {
    let (mut lua, lines) = (Lua::new()?, Arc::new(Mutex::new(0)));
    run(&mut lua, "go = coroutine.wrap(function() while true do\ncoroutine.yield() end end)");
    let without = lua.snapshot()?;
    let counter = lines.clone();
    lua.scope().set_line_hook(move |_, _| {
        *counter.lock().unwrap() += 1;
        Ok(())
    })?;
    let with = lua.snapshot()?;
    lua.restore(&without)?;
    run(&mut lua, "go()");
    assert_eq!(*lines.lock().unwrap(), 2);
    lua.scope().clear_line_hook()?;
    lua.restore(&with)?;
    run(&mut lua, "go()");
    assert_eq!(*lines.lock().unwrap(), 2);
    Ok(())
}
