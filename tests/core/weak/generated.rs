//! Plays `model.lua`, which checks itself, with snapshots and walks at any point of a cycle.

use crate::seeded;
use lua_safe::{Chunk, Local, Lua, Result, Scope, Table};
use proptest::prelude::*;

fn host_get<'s>(s: &mut Scope<'s>, table: Local<'s, Table>, key: Local<'s>) -> Result<Local<'s>> {
    if let Ok(number) = s.read::<f64>(key) {
        return s.raw_get(table, number);
    }
    let name: String = s.read(key)?;
    s.raw_get(table, name.as_str())
}

fn host_copy<'s>(s: &mut Scope<'s>, table: Local<'s, Table>) -> Result<Local<'s, Table>> {
    let (copy, mut entries) = (s.create_table()?, s.entries(table));
    loop {
        let mut s = s.scope();
        let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { return Ok(copy) };
        s.raw_set(copy, key, value)?;
    }
}

fn new_state() -> Result<Lua> {
    let mut lua = Lua::new()?;
    lua.scope().register("host_get", host_get)?;
    lua.scope().register("host_copy", host_copy)?;
    Ok(lua)
}

fn started(seed: u32) -> Result<Lua> {
    let mut lua = new_state()?;
    lua.scope().set_global("SEED", seed)?;
    lua.scope().run(Chunk::new(include_str!("model.lua")).name("model.lua"))?;
    Ok(lua)
}

fn play(lua: &mut Lua, turns: u32) -> Result<String> {
    lua.scope().call_global("play", turns)
}

fn check(seed: u32, between: impl Fn(&mut Lua) -> Result<()>) -> Result<()> {
    let mut lua = started(seed)?;
    for _ in 0..24 {
        play(&mut lua, 150)?;
        between(&mut lua)?;
    }
    lua.scope().run("finish()")
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn an_object_leaves_all_weak_tables_at_once_and_only_when_it_is_dead(seed in 1..1u32 << 30) {
        check(seed, |lua| play(lua, 250).map(drop)).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn a_restored_state_goes_on_alike_whether_or_not_it_is_walked(seed in 1..1u32 << 30) {
        check(seed, |lua| {
            let snapshot = lua.snapshot()?;
            let expected = play(lua, 200)?;
            lua.restore(&snapshot)?;
            lua.scope().checksum()?;
            assert_eq!(play(lua, 200)?, expected);
            lua.restore(&snapshot)
        })
        .unwrap();
    }

    #[test]
    fn bytes_and_the_heap_walk_have_the_living_entries(seed in 1..1u32 << 30) {
        check(seed, |lua| {
            let (snapshot, checksum) = (lua.snapshot()?, lua.scope().checksum()?);
            let count = lua.scope().walk_heap(|graph| graph.len())?; // also what has not gone yet
            let mut reader = new_state()?;
            reader.scope().read_snapshot(&lua.scope().write_snapshot(b"")?)?;
            assert_eq!(reader.scope().checksum()?, checksum);
            play(&mut reader, 50)?;
            lua.scope().collect_garbage()?;
            assert_eq!(lua.scope().checksum()?, checksum);
            assert!(lua.scope().walk_heap(|graph| graph.len())? <= count);
            lua.restore(&snapshot)
        })
        .unwrap();
    }
}
