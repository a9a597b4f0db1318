//! Imported with `#[macro_use]`, this takes the place of `#[test]` in a whole test executable.
#![cfg(target_family = "wasm")]

pub use wasm_bindgen_test::wasm_bindgen_test as test;
