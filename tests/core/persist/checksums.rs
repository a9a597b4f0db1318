//! Checksums, the first difference, and the walk that they are made of.

use super::host::Point;
use super::{GAMES, assert_alike, run, started};
use lua_safe::persist::Outline;
use lua_safe::{Chunk, Local, Lua, Result};

#[test]
fn the_collectors_timing_and_addresses_do_not_count() -> Result<()> {
    let (mut eager, mut lazy) = (started(&GAMES)?, started(&GAMES)?);
    eager.lua.scope().set_collector_pause(0)?;
    lazy.lua.scope().set_collector_running(false);
    run(&mut lazy.lua, "for i = 1, 500 do local garbage = { 'shifts addresses ' .. i } end");
    let mut seen = std::collections::HashSet::new();
    for round in 1..=4 {
        assert_eq!(eager.step(round), lazy.step(round));
        for host in [&mut eager, &mut lazy] {
            run(&mut host.lua, "cache = cache or setmetatable({}, { __mode = 'kv' })");
            run(&mut host.lua, "for i = 1, 50 do cache[{}] = i end kept = {} cache[kept] = _G");
        }
        eager.lua.scope().collect_garbage()?;
        assert_alike(&mut eager.lua, &mut lazy.lua);
        assert_eq!(eager.lua.scope().checksum()?, lazy.lua.scope().checksum()?);
        assert!(seen.insert(lazy.lua.scope().checksum()?));
    }
    Ok(())
}

#[test]
fn every_nan_is_the_same() -> Result<()> {
    let with = |bits: u64| -> Result<_> {
        let mut lua = Lua::new()?;
        lua.scope().set_global("nan", f64::from_bits(bits))?;
        let mut s = lua.scope();
        Ok((s.checksum()?, s.write_snapshot(b"")?))
    };
    assert!(with(0x7FF8 << 48)? == with(0xFFF8 << 48 | 5)?);
    Ok(())
}

#[test]
fn the_first_difference_has_its_path() -> Result<()> {
    let cases = [
        ("t = { a = { 1, n } }", "t.a[2]: 1, against 2"),
        ("t = { [n] = 'x' }", "t[1]: \"x\", against nothing"),
        ("t = {} t.extra = n == 2 or nil", "t.extra: nothing, against true"),
        ("t = ({ {}, print })[n]", "t: a table, against the function 'print'"),
        ("local x = n function f() return x end", "upvalue 'x' of f: 1, against 2"),
        ("local a = {} t = { a, n == 1 and a or {} }", "t[2]: a table, against another one"),
        ("t = setmetatable({}, { k = -n })", "(the metatable of t).k: -1, against -2"),
        ("t = { [{ n }] = true }", "(a key of t)[1]: 1, against 2"),
        ("t = { ('x'):rep(100) .. n }", "t[1]: \"xxxx"),
        ("t = { Point(n) }", "t[1]: a Point, against one with another value"),
        ("for _ = 1, n do math.random() end", "the random numbers of _G: "),
        (
            "co = coroutine.create(function(hp) coroutine.yield() end) coroutine.resume(co, n)",
            "local 'hp' of co: 1, against 2",
        ),
        (
            "t = n == 1 and { 1, 2 } or { [2] = 2, [1] = 1, x = 0 } t.x = nil",
            "t: one order of entries",
        ),
    ];
    for (code, expected) in cases {
        let outline = |n: i32| -> Result<Outline> {
            let mut lua = Lua::new()?;
            let mut s = lua.scope();
            s.register_class::<Point>()?;
            let function = s.compile(format!("local n = ... {code}"))?;
            s.run_function(function, n)?;
            Outline::from_bytes(s.outline()?.as_bytes().to_vec())
        };
        let (ours, theirs) = (outline(1)?, outline(2)?);
        assert_ne!(ours.checksum(), theirs.checksum(), "{code}");
        let found = ours.first_difference(&theirs).unwrap().to_string();
        assert!(found.starts_with(expected), "{code}: {found}");
    }
    Ok(())
}

#[test]
fn a_damaged_outline_is_refused_or_compared() -> Result<()> {
    let outline = Lua::new()?.scope().outline()?;
    for at in (0..outline.as_bytes().len()).step_by(23) {
        let mut bytes = outline.as_bytes().to_vec();
        bytes[at] ^= 1 << (at % 8);
        if let Ok(other) = Outline::from_bytes(bytes) {
            assert!(
                outline.first_difference(&other).is_some()
                    && other.first_difference(&outline).is_some()
            );
        }
    }
    Ok(())
}

#[test]
fn the_walk_finds_what_the_collector_keeps() -> Result<()> {
    let mut host = started(&GAMES)?;
    let mut s = host.lua.scope();
    let fill = "cache[3] = { ('x'):rep(50000) } return cache[3]";
    let entry: Local = s.eval(Chunk::new(fill).environment(&host.weather))?;
    assert_eq!(s.path_to(entry)?.unwrap(), "mods.weather.cache[3]");
    s.collect_garbage()?;
    let (used, address, owner) =
        (s.memory_used(), s.address(entry)?, s.create_owner(&host.weather)?);
    s.walk_heap(|graph| {
        let (entry, mut held) = (graph.find(address).unwrap(), Vec::new());
        graph.references(entry, |node, _| held.push(node));
        let [text] = held[..] else { panic!("{held:?}") };
        assert_eq!(
            (graph.kind(text), graph.payer(text), graph.parent(text)),
            ("string", owner, Some(entry))
        );
        let found: usize = (1..graph.len()).map(|node| graph.size(node)).sum();
        assert!(
            graph.size(text) > 50_000 && (used * 7 / 10..=used).contains(&found),
            "{found} of {used}"
        );
    })
}
