//! Snapshots in memory, and `atomically`.

mod handles;
mod heap;
mod natives;
mod objects;
mod pace;
mod undo;

use lua_safe::Lua;
use std::sync::Arc;

#[track_caller]
fn run(lua: &mut Lua, code: &str) {
    lua.scope().run(code).unwrap();
}

fn collect(lua: &mut Lua) {
    lua.scope().collect_garbage().unwrap();
}

/// How many clones of it there are beside itself.
fn clones(token: &Arc<()>) -> usize {
    Arc::strong_count(token) - 1
}
