//! What is the host's is found again by name, or refused with a path.

use super::host::{Point, Unit};
use super::{assert_alike, bytes_of, carried, run, started};
use crate::assert_fails;
use lua_safe::{
    Chunk, Function, Local, Lua, Owned, Result, Scope, Table, UserData, Yield, persist,
};
use std::sync::{Arc, Mutex};

fn with(set_up: impl FnOnce(&mut Scope<'_>) -> Result<()>) -> Result<Lua> {
    let mut lua = Lua::new()?;
    set_up(&mut lua.scope())?;
    Ok(lua)
}

#[track_caller]
fn assert_refused(writer: &mut Lua, reader: &mut Lua, parts: &[&str]) {
    run(reader, "before = {}");
    let (bytes, before) = (bytes_of(writer).unwrap(), reader.scope().outline().unwrap());
    assert_fails(reader.scope().read_snapshot(&bytes), parts);
    assert_eq!(before.first_difference(&reader.scope().outline().unwrap()), None);
}

#[test]
fn what_cannot_be_written_is_refused_with_its_path() -> Result<()> {
    let cases: [(&str, &[&str]); 7] = [
        (
            "things = { [2.5] = { anonymous() } }",
            &["things[2.5][1] is a Rust function that has no name"],
        ),
        ("local f = anonymous() function update() f() end", &["upvalue 'f' of update is a Rust"]),
        (
            "set = setmetatable({}, { [point()] = 1 })",
            &["a key of the metatable of set", "Point", "no codec"],
        ),
        ("_G['a b'] = shared()", &["_G[\"a b\"] is one of the host's objects of the class Unit"]),
        (
            "co = coroutine.create(function() local t = { p = point() } coroutine.yield() end) coroutine.resume(co)",
            &["(local 't' of co).p is an object"],
        ),
        (
            "co = coroutine.create(function() ask() end) coroutine.resume(co)",
            &["the continuation of co"],
        ),
        (
            "deep = point() for i = 1, 1000 do deep = { deep } end",
            &["deep[1][1]", "<978 more steps>[1]"],
        ),
    ];
    for (code, parts) in cases {
        let mut lua = with(|s| {
            s.register("point", || Point { x: 0 })?;
            s.register("shared", || Arc::new(Mutex::new(Unit { hp: 0 })))?;
            s.register("ask", || Yield(()).then(|| ()))?;
            s.register("anonymous", |s: &mut Scope| {
                let function = s.create_function(|| ())?;
                s.reply(function)
            })
        })?;
        run(
            &mut lua,
            "collectgarbage('stop') weak = setmetatable({ point(), anonymous() }, { __mode = 'v' })",
        );
        bytes_of(&mut lua)?;
        run(&mut lua, code);
        assert_fails(bytes_of(&mut lua), parts);
        lua.scope().checksum()?;
    }
    Ok(())
}

#[test]
fn a_missing_name_is_refused_and_changes_nothing() -> Result<()> {
    let spawn = || with(|s| s.register("world.spawn", || ()));
    assert_refused(
        &mut spawn()?,
        &mut Lua::new()?,
        &["the function 'world.spawn'", "does not have"],
    );
    let mut taken_away = spawn()?;
    run(&mut taken_away, "world = nil");
    assert_refused(&mut spawn()?, &mut taken_away, &["'world.spawn'"]);
    let mut without_time = with(|s| s.run("os.time = nil"))?;
    assert_refused(&mut Lua::new()?, &mut without_time, &["the library function 'os.time'"]);

    let mut writer = with(|s| s.register_class::<Point>())?;
    let mut declared_only = with(|s| s.add_serde_class::<Point>())?;
    assert_refused(&mut writer, &mut declared_only, &["the class 'Point'"]);
    run(&mut writer, "new, Point = Point.new");
    assert_refused(&mut writer, &mut declared_only, &["'Point.new'"]);
    writer.scope().add_serde_class::<Point>()?;
    run(&mut writer, "p = new(1)");
    assert_refused(
        &mut writer,
        &mut with(|s| s.register_class::<Point>())?,
        &["a codec", Point::NAME],
    );

    let mut host = started(&[])?;
    assert_eq!(persist::saved_mods(&bytes_of(&mut host.lua)?)?[0].name.as_deref(), Some("weather"));
    assert_refused(&mut host.lua, &mut Lua::new()?, &["the mod 'weather'"]);
    Ok(())
}

#[test]
fn a_later_host_keeps_its_new_functions_and_supplies_the_old_ones() -> Result<()> {
    let mut writer = with(|s| s.register("version", || 1).and(s.register("removed", || ())))?;
    run(&mut writer, "held, removed, taken = version, nil, 'mine'");
    let mut reader = with(|s| {
        ["version", "removed", "taken", "audio.play"]
            .into_iter()
            .try_for_each(|name| s.register(name, || 2))?;
        s.preload("extra", || 3)
    })?;
    reader.scope().read_snapshot(&bytes_of(&mut writer)?)?;
    run(&mut reader, "assert(held == version and held() == 2 and not removed and taken == 'mine')");
    run(&mut reader, "assert(audio.play() == 2 and require('extra') == 3)");
    Ok(())
}

#[test]
fn namesakes_are_told_apart_by_their_order_and_their_mod() -> Result<()> {
    let set_up = || {
        with(|s| {
            for (number, name) in (1..).zip(["doors", "chests"]) {
                let module = s.create_table()?;
                s.register_in(module, "open", move || number)?;
                s.set_global(name, module)?;
            }
            Ok(())
        })
    };
    run(
        &mut carried(set_up, "doors, chests = chests, doors")?,
        "assert(doors.open() == 2 and chests.open() == 1)",
    );

    let with_mods = |names: [&'static str; 2]| -> Result<(Lua, Vec<Owned<Table>>)> {
        let (mut lua, mut all) = (Lua::new()?, Vec::new());
        for name in names {
            let mut s = lua.scope();
            let globals = s.create_environment()?;
            let owner = s.create_owner(globals)?;
            s.set_owner_name(owner, name)?;
            s.register_in(globals, "name", move || name)?;
            let shout = s.create_function(move || name.to_uppercase())?;
            s.naming_for(owner, |s| s.name_value("shout", shout))?;
            s.set(globals, "shout", shout)?;
            all.push(s.keep(globals)?);
        }
        Ok((lua, all))
    };
    let ((mut writer, _held), (mut reader, mods)) =
        (with_mods(["a", "b"])?, with_mods(["b", "a"])?);
    reader.scope().read_snapshot(&bytes_of(&mut writer)?)?;
    assert_alike(&mut writer, &mut reader);
    let said: String =
        reader.scope().eval(Chunk::new("return name() .. shout()").environment(&mods[0]))?;
    assert_eq!(said, "bB");

    let mut lua = with(|s| s.register("f", || 1).and(s.run("old = f")).and(s.register("f", || 2)))?;
    assert_fails(bytes_of(&mut lua), &["old is", "lost it to a later one"]);
    Ok(())
}

#[test]
fn a_named_callback_gets_the_tables_that_it_had_captured() -> Result<()> {
    let set_up = || {
        with(|s| {
            let door = s.create_table()?;
            let open = s.create_function_with(door, |s: &mut Scope| {
                let door: Local<Table> = s.captured(0)?;
                s.set(door, "is_open", true)
            })?;
            s.name_value("door.open", open)?;
            s.set(door, "open", open)?;
            s.set_global("door", door)
        })
    };
    run(
        &mut carried(set_up, "door.color = 'red'")?,
        "door.open() assert(door.is_open and door.color == 'red')",
    );
    Ok(())
}

#[test]
fn a_handle_is_named_or_outside_the_game() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (rooms, menu): (Owned<Table>, Owned<Table>) =
        s.eval("world = { {} } return world[1], { 'quit' }")?;
    let _harmless: (Owned, Owned<Table>, Owned<Function>) = s.eval("return 'text', _G, print")?;
    let _error = s.run("error({})").unwrap_err();
    menu.set_outside_game();
    assert_fails(s.write_snapshot(b""), &["a handle to a table (world[1])", "name_handle"]);
    s.name_handle("rooms", &rooms)?;
    let garbage: Owned<Table> = s.eval("return {}")?;
    s.scope().create_function(move || garbage.clone())?;
    let bytes = s.write_snapshot(b"")?;
    s.read_snapshot(&bytes)?;
    let first: Local = s.eval("return world[1]")?;
    assert!(s.raw_equal(first, &rooms)? && s.get::<String>(&menu, 1)? == "quit");

    let mut other = Lua::new()?;
    let mut s = other.scope();
    assert_fails(s.read_snapshot(&bytes), &["the handle 'rooms'"]);
    let function: Owned<Function> = s.eval("return function() return 7 end")?;
    s.name_handle("rooms", &function)?;
    assert_fails(s.read_snapshot(&bytes), &["'rooms'", "expected a function, got table"]);
    assert_eq!(s.call::<i32>(&function, ())?, 7);
    let twin = s.keep(&function)?;
    s.name_handle("rooms", &twin)?;
    assert_fails(s.write_snapshot(b""), &["two handles have the name 'rooms'"]);
    Ok(())
}

#[test]
fn a_callback_can_neither_write_nor_read() -> Result<()> {
    let mut lua = Lua::new()?;
    let bytes = bytes_of(&mut lua)?;
    let mut s = lua.scope();
    s.register("save", |s: &mut Scope| s.write_snapshot(b"").map(drop))?;
    s.register("load", move |s: &mut Scope| s.read_snapshot(&bytes))?;
    assert_fails(s.run("save()"), &["only between calls"]);
    assert_fails(s.run("load()"), &["only between calls"]);
    Ok(())
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn more_than_the_sandbox_takes_trust_on_one_side_and_is_missing_on_the_other() -> Result<()> {
    let trusted = || Lua::builder().trusted().build();
    assert_refused(&mut Lua::new()?, &mut trusted()?, &["trust_snapshots"]);
    assert_refused(&mut trusted()?, &mut Lua::new()?, &["this state does not"]);
    // SAFETY: the scripts below misuse nothing.
    for builder in [Lua::builder().trusted(), unsafe { Lua::builder().everything() }] {
        let set_up = || {
            let mut lua = builder.build()?;
            lua.scope().trust_snapshots(true);
            Ok(lua)
        };
        let mut lua = carried(set_up, "out, open = io.stdout, io.open")?;
        run(
            &mut lua,
            "assert(out == io.output() and io.type(out) == 'file' and not pcall(require, 'none'))",
        );
        run(
            &mut lua,
            "log = io.tmpfile() log:write('a') log:seek('set') assert(log:read('*a') == 'a')",
        );
        assert_fails(bytes_of(&mut lua), &["log is an open file"]);

        let code = "log = io.tmpfile() log:close() shown = tostring(getmetatable(log))
            getmetatable(log).__index.shout = function(file) return io.type(file):upper() end";
        let mut lua = carried(set_up, code)?;
        run(&mut lua, "assert(log:shout() == 'CLOSED FILE' and not pcall(log.read, log))");
        run(&mut lua, "assert(io.stdout:shout() == 'FILE' and io.tmpfile():shout() == 'FILE')");
        run(
            &mut lua,
            "assert(shown == tostring(getmetatable(io.stdout))) log = nil collectgarbage()",
        );
    }
    // SAFETY: the bytecode is the compiler's.
    let mut lua = unsafe { Lua::builder().everything() }.build()?;
    run(&mut lua, "tools = { loadstring(string.dump(function() end)) }");
    assert_fails(bytes_of(&mut lua), &["tools[1] is a function that was loaded from bytecode"]);
    Ok(())
}
