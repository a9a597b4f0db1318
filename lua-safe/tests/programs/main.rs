//! The command and the examples, run as programs.

mod adventure;
mod command;
mod debugger;
mod first_examples;
mod frames;
mod guide;
mod mods;
mod objects;
mod scene;
mod snapshots;
mod tools;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What a program did. Its line ends are `\n` on every system.
#[derive(Debug)]
struct Ran {
    status: i32,
    out: String,
    err: String,
}

/// `PROGRAM_RUNNER` names an emulator, where the system cannot start the target's programs itself.
fn program(path: impl AsRef<OsStr>) -> Command {
    let Some(runner) = std::env::var_os("PROGRAM_RUNNER") else { return Command::new(path) };
    let mut command = Command::new(runner);
    command.arg(path);
    command
}

fn command() -> Command {
    let mut command = program(env!("CARGO_BIN_EXE_lua-safe"));
    command.env_remove("LUA_PATH");
    command
}

/// `cargo test` builds the examples, unless it is given a single target.
fn example(name: &str) -> Command {
    let path = Path::new(env!("CARGO_BIN_EXE_lua-safe")).with_file_name("examples").join(name);
    let path = path.with_extension(std::env::consts::EXE_EXTENSION);
    assert!(path.is_file(), "{} is missing: run `cargo build --examples`", path.display());
    program(path)
}

fn run(command: &mut Command) -> Ran {
    run_with_input(command, b"")
}

fn run_with_input(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    Ran {
        status: output.status.code().expect("it was killed"),
        out: text(&output.stdout),
        err: text(&output.stderr),
    }
}

/// Writes a scratch file. No two tests use one name.
fn script(name: &str, text: impl AsRef<[u8]>) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs").join(name);
    // For Windows, this adds the drive and makes all separators alike.
    let path = std::path::absolute(path).unwrap();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, text).unwrap();
    path
}
