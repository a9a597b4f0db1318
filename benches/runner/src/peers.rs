//! What a user would pick instead: Luau and LuaJIT, through mlua, with and without native code.

use crate::build;
use std::path::PathBuf;
use std::process::Command;

/// An executable, and the flags that come before its other arguments.
pub struct Program {
    pub path: PathBuf,
    pub flags: &'static [&'static str],
}

impl Program {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(self.flags);
        command
    }
}

/// Each one's name, mlua's feature for it, and its flags.
pub const PEERS: [(&str, &str, &[&str]); 4] = [
    ("Luau", "luau", &["-joff"]),
    ("Luau, native", "luau", &[]),
    ("LuaJIT, no JIT", "luajit", &["-joff"]),
    ("LuaJIT", "luajit", &[]),
];

pub fn build() -> [(&'static str, Result<Program, String>); 4] {
    PEERS.map(|(name, feature, flags)| {
        (name, build::mlua_with(feature).map(|path| Program { path, flags }))
    })
}
