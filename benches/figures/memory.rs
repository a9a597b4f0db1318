//! Bytes, as the state counts them against its limit and as the process holds them.

use crate::{failure, limited};
use lua_safe::{Lua, Owned, Result, Table, UserData};
use std::process::Command;

const STATES: usize = 1_000;
const VALUES: usize = 1 << 20;

fn resident_bytes() -> Result<f64> {
    let process = std::process::id().to_string();
    let output = Command::new("ps").args(["-o", "rss=", "-p", &process]).output();
    let kibibytes = String::from_utf8(output.map_err(failure)?.stdout).map_err(failure)?;
    Ok(kibibytes.trim().parse::<f64>().map_err(failure)? * 1024.0)
}

/// How far `work` raises the counted and the resident bytes, for each of `count` things.
fn growth<T>(
    lua: &mut Lua,
    count: usize,
    work: impl FnOnce(&mut Lua) -> Result<T>,
) -> Result<Vec<f64>> {
    let both = |lua: &mut Lua| -> Result<[f64; 2]> {
        lua.scope().collect_garbage()?;
        Ok([lua.scope().memory_used() as f64, resident_bytes()?])
    };
    let before = both(lua)?;
    let _kept = work(lua)?;
    let after = both(lua)?;
    Ok([0, 1].map(|i| (after[i] - before[i]) / count as f64).into())
}

/// What the process has gained at a peak, and what is left of that once the garbage is collected.
pub fn after_a_peak() -> Result<Vec<f64>> {
    let mut lua = limited()?;
    let mut s = lua.scope();
    let before = resident_bytes()?;
    s.run("crowd = {} for i = 1, 1e6 do crowd[i] = { id = i, name = 'npc ' .. i } end")?;
    let peak = resident_bytes()?;
    s.run("crowd = nil")?;
    s.collect_garbage()?;
    Ok(vec![peak - before, resident_bytes()? - before])
}

pub fn per_state() -> Result<Vec<f64>> {
    let counted = limited()?.scope().memory_used() as f64;
    let before = resident_bytes()?;
    let states = (0..STATES).map(|_| limited()).collect::<Result<Vec<_>>>()?;
    Ok(vec![counted, (resident_bytes()? - before) / states.len() as f64])
}

/// The same table, kept many times over. The host's handles are included.
pub fn per_kept_value() -> Result<Vec<f64>> {
    growth(&mut limited()?, VALUES - 100, |lua| {
        let mut s = lua.scope();
        let table = s.create_table()?;
        (0..VALUES - 100).map(|_| s.keep(table)).collect::<Result<Vec<Owned<Table>>>>()
    })
}

#[derive(UserData)]
struct Vec2 {
    x: f64,
    y: f64,
}

/// The list that holds them is there beforehand.
pub fn per_object() -> Result<Vec<f64>> {
    let mut lua = limited()?;
    lua.scope().register("make", |x: f64| Vec2 { x, y: 0.0 })?;
    lua.scope().set_global("list", vec![false; VALUES])?;
    growth(&mut lua, VALUES, |lua| lua.scope().run("for i = 1, #list do list[i] = make(i) end"))
}
