//! Settings that affect the whole process, and so belong in the command and not in the library.
#![allow(unsafe_code)]

use lua_safe::Builder;

pub fn allow_everything(builder: Builder) -> Builder {
    // SAFETY: with `--unsafe` the user vouches for the scripts, as with stock `lua`.
    unsafe { builder.everything() }
}

/// Rust ignores `SIGPIPE`. With the default back, `lua-safe script | head` ends quietly.
#[cfg(unix)]
pub fn end_on_closed_pipe() {
    // SAFETY: no other thread exists yet, and the default action needs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

#[cfg(not(unix))]
pub fn end_on_closed_pipe() {}
