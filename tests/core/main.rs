//! The binding, through its public API.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate test_in_node;

#[path = "../scripts/files.rs"]
mod files;

mod accounts;
mod allocation_sweep;
mod allocator;
#[cfg(not(target_family = "wasm"))]
mod breakpoints;
mod callback_lifetimes;
mod callbacks;
mod collector;
mod conversions;
mod coroutines;
mod errors;
mod fast_paths;
mod guard_model;
mod guards;
mod language;
mod layers;
mod lending;
mod limits;
mod long_chunks;
mod mod_libraries;
mod mods;
mod output;
mod owners;
mod patching;
mod persist;
mod quick_paths;
mod rollback;
mod scripts;
mod soundness;
mod sources;
mod systems;
mod tables;
mod weak;

use proptest::test_runner::{Config, RngSeed};

/// Makes a property test repeatable and quick.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(51), failure_persistence: None, ..Config::default() }
}

/// The message of a result that has to be an error.
#[track_caller]
fn message<T: std::fmt::Debug>(result: lua_safe::Result<T>) -> String {
    result.expect_err("this should have failed").to_string()
}

/// The kind of a result that has to be an error.
#[track_caller]
fn kind<T: std::fmt::Debug>(result: lua_safe::Result<T>) -> lua_safe::ErrorKind {
    result.expect_err("this should have failed").kind()
}

/// Asserts that a result is an error whose message has each of these parts.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: lua_safe::Result<T>, parts: &[&str]) {
    let message = message(result);
    for part in parts {
        assert!(message.contains(part), "{message:?} does not contain {part:?}");
    }
}

/// The height of the real stack.
fn height(l: *mut lua_safe::sys::lua_State) -> i32 {
    // SAFETY: the tests give a live state, and this only reads.
    unsafe { lua_safe::sys::lua_gettop(l) }
}
