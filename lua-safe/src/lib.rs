//! Script a Rust program, above all a game, in Lua 5.1.
//!
//! ```
//! use lua_safe::Lua;
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! s.set_global("speed", 2.5)?;
//! s.register("shout", |words: &str| words.to_uppercase())?;
//! s.run("function update(dt) return speed * dt, shout('moving') end")?;
//!
//! let (distance, words): (f64, String) = s.call_global("update", 2.0)?;
//! assert_eq!((distance, words.as_str()), (5.0, "MOVING"));
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! # The model
//!
//! A [`Lua`] owns a state. All work on it goes through a *guard*, which owns one region of the
//! Lua stack and gives it back when it is dropped. A nested guard borrows its parent, so the stack
//! is balanced on every path: `?`, early return and panic. A guard has one of two views:
//!
//! - [`Scope`] only appends. Its values are [`Local`]s: `Copy` handles that cost no allocation.
//!   Nearly the whole API is here.
//! - [`Stack`] pushes and pops, for code that comes from the C API.
//!
//! A result that Rust owns (`f64`, `String`) leaves nothing on the stack. One that borrows
//! (`&str`, `Local`) keeps its slot until the guard ends, so a long loop opens a
//! [nested scope](Scope::scope) for each round. To hold a value beyond any guard,
//! [keep](Scope::keep) it as an [`Owned`].
//!
//! | To | See |
//! |---|---|
//! | let scripts call Rust | [`callback`] |
//! | give scripts your own types as objects | [`object`] |
//! | convert your own types | [`convert`] |
//! | reach the frame's `&mut World` from callbacks | [`Scope::lend`] |
//! | bound time, memory and the native stack | [`limits`] |
//! | keep mods apart | [`Scope::create_environment`] |
//! | give script authors editor support and a reference | [`api`] |
//! | let an editor debug scripts | `debugger`, with the feature of that name |
//! | stop at a line, and read frames and variables | [`debug`] |
//! | choose the libraries | [`Builder`] |
//! | use the C API | [`sys`], [`Stack::with_raw`], [`Scope::raw_function`] |

#![forbid(unsafe_code)]

#[cfg(feature = "console")]
pub mod console;
#[cfg(feature = "coverage")]
pub mod coverage;
#[cfg(feature = "debugger")]
pub mod debugger;
#[cfg(feature = "engine")]
pub mod engine;
#[cfg(feature = "heap")]
pub mod heap;
#[cfg(any(feature = "console", feature = "debugger"))]
mod literals;
#[cfg(doctest)]
mod manual;
#[cfg(feature = "profiler")]
pub mod profiler;

#[doc(inline)]
pub use lua_safe_binding::*;

// The binding calls the core, and leaves it to this crate to link one that fits.
const _: () = assert!(
    sys::LUAL_BUFFERSIZE == lua_vendor::BUFFER_SIZE,
    "this C library has an unusual BUFSIZ: depend on lua-sys too, which then asks the C compiler"
);
