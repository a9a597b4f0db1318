//! Large games, and the limits.

use super::{Host, bytes_of, carried, run, started};
use lua_safe::{Budget, Chunk, ErrorKind, Lua, Result};

#[test]
fn there_is_no_limit_on_depth() -> Result<()> {
    let mut lua = carried(
        Lua::new,
        "for i = 1, 30000 do local inner = chain; chain = i % 2 == 0 and { inner } or function() return inner end end",
    )?;
    run(
        &mut lua,
        "for i = 30000, 1, -1 do if i % 2 == 0 then chain = chain[1] else chain = chain() end end assert(not chain)",
    );
    Ok(())
}

#[test]
fn limits_are_the_readers_and_memory_stays_with_its_owner() -> Result<()> {
    let mut writer = started(&[])?;
    let fill = "cache = {} for i = 1, 5000 do cache[i] = { i } end";
    writer.lua.scope().run(Chunk::new(fill).environment(&writer.weather))?;
    let used = writer.lua.scope().memory_used();
    writer.lua.scope().set_memory_limit(used);
    writer.lua.scope().set_budget(Budget::Work(1));
    let bytes = bytes_of(&mut writer.lua)?;
    assert_eq!(writer.lua.scope().memory_limit(), Some(used));

    let mut reader = Host::new(Lua::builder().budget(Budget::Work(1000)))?;
    let mut s = reader.lua.scope();
    let owner = s.create_owner(&reader.weather)?;
    s.set_global("before", true)?;
    s.set_memory_limit(used / 2);
    assert_eq!(crate::kind(s.read_snapshot(&bytes)), ErrorKind::Memory);
    s.set_memory_limit(2 * used);
    s.set_memory_limit_of(owner, 100_000)?;
    assert_eq!(crate::kind(s.read_snapshot(&bytes)), ErrorKind::Memory);
    s.run("assert(before and print)")?;
    s.set_memory_limit_of(owner, None)?;
    s.read_snapshot(&bytes)?;
    assert!(s.memory_of(owner) > 300_000, "{}", s.memory_of(owner));
    assert_eq!(crate::kind(s.run("while true do end")), ErrorKind::TimeLimit);
    Ok(())
}
