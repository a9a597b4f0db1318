//! A game goes on from its bytes as if it had never stopped.

use super::host::{Bag, Unit};
use super::{GAMES, Host, assert_alike, bytes_of, carried, run, started};
use crate::assert_fails;
use lua_safe::convert::Serde;
use lua_safe::{Budget, Chunk, Class, Error, Function, Local, Lua, Object, Owned, Result};
use lua_safe::{Resumed, Scope, Table, Thread, persist};
use std::collections::HashMap;

const ROUNDS: u32 = 9;

/// After each round the game moves to a new state with another seed, and is compared with one that stays.
fn assert_goes_on(games: &[(&str, &str)]) -> Result<()> {
    let (mut staying, mut moving) = (started(games)?, started(games)?);
    for round in 1..=ROUNDS {
        let bytes = bytes_of(&mut moving.lua)?;
        moving = Host::new(Lua::builder().hash_seed(round.into()))?;
        moving.lua.scope().read_snapshot(&bytes)?;
        assert_alike(&mut staying.lua, &mut moving.lua);
        let log = staying.step(round);
        assert!(!log.iter().any(|line| line.starts_with("error")), "{log:#?}");
        assert_eq!(moving.step(round), log, "in round {round}");
    }
    Ok(())
}

#[test]
fn tables_closures_and_libraries_go_on() -> Result<()> {
    assert_goes_on(&GAMES[..1])
}

#[test]
fn coroutines_go_on_wherever_they_wait() -> Result<()> {
    assert_goes_on(&GAMES[1..2])
}

#[test]
fn objects_go_on() -> Result<()> {
    assert_goes_on(&GAMES[2..3])
}

#[test]
fn a_mod_goes_on_beside_the_game() -> Result<()> {
    assert_goes_on(&GAMES)
}

#[test]
fn a_running_game_goes_back_to_its_own_bytes_and_writing_changes_nothing() -> Result<()> {
    let (mut plain, mut saving) = (started(&GAMES)?, started(&GAMES)?);
    for round in 1..=4 {
        let (bytes, log) = (bytes_of(&mut saving.lua)?, plain.step(round));
        assert_eq!(saving.step(round), log);
        saving.step(round + 1);
        saving.lua.scope().read_snapshot(&bytes)?;
        assert_eq!(saving.step(round), log);
        assert_alike(&mut plain.lua, &mut saving.lua);
    }
    Ok(())
}

#[test]
fn a_coroutine_goes_on_wherever_it_is_preempted() -> Result<()> {
    const BODY: &str = "return function()
        local function spread(n, ...) if n > 0 then return spread(n - 1, n, ...) end return ... end
        local sum, t = 0, setmetatable({}, { __index = function(_, k) for _ = 1, 3 do end return k end })
        for i = 1, 12 do
            local list = { i, spread(i % 4) }
            for _, n in ipairs(list) do sum = sum + t[n] + select('#', pcall(spread, 2)) end
            repeat local kept = sum; list.f = function() return kept end until list.f() == sum
        end
        return sum .. '' end";
    let set_up = || -> Result<(Lua, Owned<Thread>)> {
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        let body: Local<Function> = s.eval(BODY)?;
        let thread = s.create_thread(body)?;
        let thread = s.keep(thread)?;
        s.name_handle("thread", &thread)?;
        drop(s);
        Ok((lua, thread))
    };
    let (mut lua, mut thread) = set_up()?;
    let expected: String = lua.scope().eval(format!("return ({})()", &BODY[7..]))?;
    for turn in 0.. {
        match lua.scope().resume_for::<String>(Budget::Work(1 + turn % 40), &thread, ())? {
            Resumed::Returned(sum) => {
                assert!(turn > 30 && sum == expected, "{turn} {sum}");
                break;
            }
            other => assert!(matches!(other, Resumed::Preempted)),
        }
        let bytes = bytes_of(&mut lua)?;
        (lua, thread) = set_up()?;
        lua.scope().read_snapshot(&bytes)?;
    }
    Ok(())
}

#[test]
fn finalizers_run_once_and_those_of_the_former_game_never() -> Result<()> {
    const PROXY: &str = "function proxy(name) local p = newproxy(true)
        getmetatable(p).__gc = function() ended(name) end return p end";
    let (sender, names) = std::sync::mpsc::channel();
    let mut lua = Lua::new()?;
    lua.scope().register("ended", move |name: String| sender.send(name).is_ok())?;
    run(&mut lua, &format!("{PROXY} collectgarbage('stop') held = proxy('held') proxy('dropped')"));
    let bytes = bytes_of(&mut lua)?;
    run(&mut lua, "later = proxy('later')");
    lua.scope().read_snapshot(&bytes)?;
    assert_eq!(names.try_iter().count(), 0);
    run(&mut lua, "collectgarbage()");
    assert_eq!(names.try_iter().collect::<Vec<_>>(), ["dropped"]);
    lua.close()?;
    assert_eq!(names.try_iter().collect::<Vec<_>>(), ["held"]);
    Ok(())
}

#[test]
fn tables_keep_what_serde_has_made_them_of() -> Result<()> {
    let value = serde_json::json!({ "list": [], "map": {}, "nulls": [1, null], "none": null });
    let (mut writer, mut reader) = (Lua::new()?, Lua::new()?);
    writer.scope().set_global("data", Serde(&value))?;
    reader.scope().read_snapshot(&bytes_of(&mut writer)?)?;
    assert_eq!(reader.scope().global::<Serde<serde_json::Value>>("data")?.0, value);
    Ok(())
}

#[test]
fn a_copy_of_a_property_still_writes_back_and_attachments_stay() -> Result<()> {
    struct Body(Bag);
    let set_up = || {
        let mut lua = Host::new(Lua::builder())?.lua;
        let mut s = lua.scope();
        s.register_class_with("Body", |class: &mut Class<Body>| {
            class.constructor(|bag: Bag| Object(Body(bag)));
            class.getter("bag", |body: &Object<Body>| body.0.0.clone());
            class.setter("bag", |body: &mut Object<Body>, bag: Bag| body.0.0 = bag);
        })?;
        s.register("attached", |s: &mut Scope, body: Local| {
            let attached = s.attachments(body)?;
            s.reply(attached)
        })?;
        s.add_snapshot_codec(
            "Body",
            |s, body| {
                let body: Local<Object<Body>> = s.read(body)?;
                serde_json::to_vec(&s.borrow(body)?.0).map_err(Error::external)
            },
            |s, bytes| {
                s.create(Object(Body(serde_json::from_slice(bytes).map_err(Error::external)?)))
            },
        )?;
        drop(s);
        Ok(lua)
    };
    let mut lua =
        carried(set_up, "body = Body(bag()) at = body.bag.at attached(body).owner = body")?;
    run(&mut lua, "at.x = 5 assert(body.bag.at.x == 5 and attached(body).owner == body)");
    Ok(())
}

#[test]
fn the_hosts_objects_get_their_fields_back_and_items_follow_its_changes() -> Result<()> {
    let (mut host, mut world) =
        (started(&[])?, HashMap::from([1_u32, 2].map(|key| (key, Unit { hp: 9 }))));
    let mut s = host.lua.scope();
    s.lend(&mut world, |s| s.run("unit(1).note = 'saved' b = bag() last = b.points[3]"))?;
    let bag: Local<Object<Bag>> = s.global("b")?;
    s.borrow_mut(bag)?.points.remove(0);
    let bytes = s.write_snapshot(b"")?;
    s.lend(&mut world, |s| s.run("unit(1).note, unit(2).note = 'later', 'later'"))?;
    s.read_snapshot(&bytes)?;
    s.collect_garbage()?;
    s.lend(&mut world, |s| {
        s.run("assert(unit(1).note == 'saved' and not unit(2).note and unit(1).hp == 9)")
    })?;
    s.run("assert(last == b.points[2] and last.x == 3) old = b.counts b.counts = {}")?;
    assert_fails(
        s.write_snapshot(b""),
        &["old is a collection that has been taken out of its object"],
    );
    Ok(())
}

#[test]
fn the_code_of_a_closed_mod_stays_closed() -> Result<()> {
    let mut host = started(&[])?;
    let mut s = host.lua.scope();
    let held: Local<Table> = s.eval(
        Chunk::new("return { function() end, print, math.random }").environment(&host.weather),
    )?;
    s.set_global("held", held)?;
    let owner = s.create_owner(&host.weather)?;
    s.close_owner(owner)?;
    drop(s);
    for _ in 0..2 {
        let (bytes, mut former) = (bytes_of(&mut host.lua)?, host);
        assert_eq!(persist::saved_mods(&bytes)?, []);
        host = started(&[])?;
        let owner = host.lua.scope().create_owner(&host.weather)?;
        host.lua.scope().close_owner(owner)?;
        host.lua.scope().read_snapshot(&bytes)?;
        assert_alike(&mut former.lua, &mut host.lua);
        assert_fails(host.lua.scope().run("held[1]()"), &["weather"]);
        assert_fails(host.lua.scope().run("held[2]()"), &["closed"]);
    }
    Ok(())
}

/// The snapshot is never written again. Only the log may follow the wording of a message.
#[test]
fn the_first_version_of_the_format_still_opens() -> Result<()> {
    let (bytes, log) = (include_bytes!("version_1.snapshot"), include_str!("version_1.log"));
    assert_eq!(persist::host_data(bytes)?, b"after round 3");
    let mut host = started(&[])?;
    host.lua.scope().read_snapshot(bytes)?;
    let lines: Vec<_> = (4..=ROUNDS).flat_map(|round| host.step(round)).collect();
    assert_eq!(lines.join("\n"), log.replace("\r\n", "\n"));
    Ok(())
}

#[test]
fn require_gives_the_libraries_and_the_loaders_that_scripts_have_changed() -> Result<()> {
    let (mut writer, mut reader) = (started(&[])?, started(&[])?);
    run(
        &mut writer.lua,
        "table.insert(package.loaders, function() return function() return 7 end end)",
    );
    reader.lua.scope().read_snapshot(&bytes_of(&mut writer.lua)?)?;
    reader
        .lua
        .scope()
        .run(Chunk::new("assert(require('any') == 7)").environment(&reader.weather))?;
    run(&mut reader.lua, "table.remove(package.loaders) assert(require('bit') == bit)");
    Ok(())
}
