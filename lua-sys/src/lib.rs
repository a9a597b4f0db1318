#![doc = include_str!("../README.md")]
#![no_std]
#![warn(missing_docs)]
// The names are C's.
#![allow(non_camel_case_types, non_snake_case)]
// One contract covers every function: "Safety", above.
#![allow(clippy::missing_safety_doc)]

#[macro_use]
mod linking;

mod lauxlib;
mod lua;
mod luaconf;
mod lualib;

use core::ffi::{CStr, c_char, c_int, c_long, c_void};

pub use lauxlib::{macros::*, *};
pub use linking::IS_OWN_CORE;
pub use lua::{macros::*, *};
pub use luaconf::*;
pub use lualib::*;
