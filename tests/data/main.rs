//! Plain data through the derives and through serde, and the description of an API.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate test_in_node;

mod api;
mod derive;
mod export;
mod inherited;
mod like_json;
mod marks;
mod round_trips;
mod through_serde;

use lua_safe::{Budget, FromLua, Lua, ToLua};
use std::fmt::Debug;

fn state() -> Lua {
    Lua::builder().budget(Budget::Work(200_000_000)).build().unwrap()
}

#[track_caller]
fn read<T: FromLua>(expression: &str) -> T {
    state().scope().eval(format!("return {expression}").as_str()).unwrap()
}

/// The message for a global `v` that `source` sets and that is no `T`.
#[track_caller]
fn refusal<T: FromLua + Debug>(source: &str) -> String {
    let mut lua = state();
    let mut s = lua.scope();
    s.run(source).unwrap();
    s.global::<T>("v").unwrap_err().to_string()
}

/// Asserts a condition on the global `v`.
#[track_caller]
fn written(value: impl ToLua, condition: &str) {
    let mut lua = state();
    let mut s = lua.scope();
    s.set_global("v", value).unwrap();
    assert!(s.eval::<bool>(format!("return {condition}").as_str()).unwrap(), "{condition}");
}

fn write_refusal(value: impl ToLua) -> String {
    state().scope().set_global("v", value).unwrap_err().to_string()
}

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    if cfg!(target_family = "wasm") {
        return test();
    }
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}
