//! Runs every script of `tests/scripts/`, whose README gives the conventions.
//! `SCRIPTS=text` runs only those with `text` in their path.

use crate::files;
use lua_safe::{Budget, Builder, ErrorKind, Lua, Result};
use std::path::Path;
use std::sync::{Arc, Mutex};

const MEMORY: usize = 64 << 20;
/// For a script that has to be stopped.
const TIGHT: Budget = Budget::Work(20_000_000);
/// For the others, so that one which hangs is a failure too.
const AMPLE: Budget = Budget::Work(20_000_000_000);

/// A script that has one of these uses what a mod is not given, and so is not run in one.
const WITHHELD: [&str; 5] = ["newproxy", "setfenv(0", "\"stop\"", "\"setpause\"", "\"setstepmul\""];

fn run_folder(folder: &str, builder: &Builder, in_mod: bool) {
    let mut paths = files::scripts_in(folder);
    paths.retain(|path| {
        let text = files::read(path);
        !in_mod || !WITHHELD.iter().any(|word| String::from_utf8_lossy(&text).contains(word))
    });
    let failures: Vec<String> = paths
        .iter()
        .filter_map(|path| {
            let outcome = files::on_small_stack(path, || check(path, builder, in_mod));
            outcome.err().map(|error| format!("{}: {error:#}", path.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn check(path: &Path, builder: &Builder, in_mod: bool) -> Result<()> {
    let text = files::read(path);
    let (expected, budget) = match text.split(|byte| *byte == b'\n').next().map(<[u8]>::trim_ascii)
    {
        Some(b"-- expect: time") => (Some(ErrorKind::TimeLimit), TIGHT),
        Some(b"-- expect: memory") => (Some(ErrorKind::Memory), AMPLE),
        _ => (None, AMPLE),
    };
    let mut lua = builder.clone().memory_limit(MEMORY).budget(budget).build()?;
    let last_line = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&last_line);
    lua.scope().set_print(move |line| {
        *sink.lock().unwrap() = line.to_vec();
        Ok(())
    })?;

    let mut s = lua.scope();
    let environment = if in_mod { s.create_environment()? } else { s.globals()? };
    let ran = s.run(files::chunk(path).environment(environment));
    drop(s);
    check_still_works(&mut lua)?;
    let closed = lua
        .close()
        .err()
        .filter(|error| matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::Memory));
    match (ran.err().or(closed), expected) {
        (Some(error), _) if Some(error.kind()) != expected => Err(error),
        (None, Some(kind)) => Err(format!("ended without a {kind:?} error").into()),
        (None, None) if *last_line.lock().unwrap() != b"ok" => Err("did not print ok last".into()),
        _ => Ok(()),
    }
}

fn check_still_works(lua: &mut Lua) -> Result<()> {
    let mut s = lua.scope();
    // A script may have left the collector at a crawl, the heap full, or a finalizer that loops.
    s.set_collector_running(false);
    s.set_memory_limit(2 * MEMORY);
    let plain = "local t = {} for i = 1, 100 do t[i] = function() return 'n' .. i end end return #t, t[7]()";
    let result: (i32, String) = s.eval(plain)?;
    s.set_memory_limit(MEMORY);
    if result == (100, "n7".to_owned()) {
        Ok(())
    } else {
        Err(format!("a plain script then gave {result:?}").into())
    }
}

#[test]
fn scripts_behave_in_the_sandbox() {
    run_folder("behaviour", &Builder::new(), false);
}

#[test]
fn scripts_behave_the_same_in_a_mod() {
    run_folder("behaviour", &Builder::new(), true);
}

#[test]
fn scripts_are_stopped_by_their_limits() {
    run_folder("limits", &Builder::new(), false);
}

#[test]
fn trusted_scripts_behave() {
    run_folder("trusted", &Builder::new().trusted(), false);
}

#[test]
fn scripts_with_all_of_stock_lua_behave() {
    // SAFETY: these scripts are ours.
    run_folder("everything", &unsafe { Builder::new().everything() }, false);
}
