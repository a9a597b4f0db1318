//! Snapshots as bytes, and checksums.

mod checksums;
mod damage;
mod host;
mod limits;
mod names;
mod round_trips;

use host::{GAMES, Host};
use lua_safe::{Lua, Result};

fn started(games: &[(&str, &str)]) -> Result<Host> {
    let mut host = Host::new(Lua::builder())?;
    games.iter().try_for_each(|game| host.start(*game))?;
    Ok(host)
}

fn bytes_of(lua: &mut Lua) -> Result<Vec<u8>> {
    lua.scope().write_snapshot(b"")
}

#[track_caller]
fn run(lua: &mut Lua, code: &str) {
    lua.scope().run(code).unwrap();
}

#[track_caller]
fn assert_alike(one: &mut Lua, other: &mut Lua) {
    let (one, other) = (one.scope().outline().unwrap(), other.scope().outline().unwrap());
    assert_eq!(one.first_difference(&other), None);
}

/// A state that has read what another wrote after `code`. Both are from `set_up`.
fn carried(set_up: impl Fn() -> Result<Lua>, code: &str) -> Result<Lua> {
    let (mut writer, mut reader) = (set_up()?, set_up()?);
    writer.scope().run(code)?;
    reader.scope().read_snapshot(&bytes_of(&mut writer)?)?;
    assert_alike(&mut writer, &mut reader);
    Ok(reader)
}
