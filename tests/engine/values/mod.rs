//! Variants, maps, buffers and value classes. `tests/scripts/engine` has the scripts' side.

mod bytes;
mod host;
mod limits;
mod same_bits;
mod vectors;

use lua_safe::engine::value_classes;
use lua_safe::{Budget, Lua};

const CAP: usize = 16 << 20;

fn state() -> Lua {
    let mut lua = Lua::builder().memory_limit(CAP).budget(Budget::Work(1 << 30)).build().unwrap();
    install(&mut lua);
    lua
}

fn install(lua: &mut Lua) {
    let mut s = lua.scope();
    let globals = s.globals().unwrap();
    value_classes::install(&mut s, globals).unwrap();
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: lua_safe::Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}
