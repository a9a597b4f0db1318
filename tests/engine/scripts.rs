//! Runs the scripts of `tests/scripts/tasks` and `tests/scripts/engine`, whose README gives the
//! conventions. `SCRIPTS=text` runs only those with `text` in their path.

use crate::support::Failures;
use lua_safe::engine::{Engine, Folder};
use lua_safe::{Budget, Chunk, Lua, Result};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Gives what was reported.
fn run(path: &Path, frames: u32) -> Result<Vec<String>> {
    let mut lua = Lua::builder().memory_limit(64 << 20).budget(Budget::Work(1 << 32)).build()?;
    let s = &mut *lua.scope();
    let (failures, last_line) = (Failures::default(), Arc::new(Mutex::new(Vec::new())));
    let printed = Arc::clone(&last_line);
    s.set_print(move |line| {
        *printed.lock().unwrap() = line.to_vec();
        Ok(())
    })?;
    let engine = Engine::new(s, failures.sink())?;
    engine.resources().add(Folder::new(path.parent().unwrap())?);

    s.run(Chunk::file(path))?;
    (0..frames).try_for_each(|_| engine.step(s, 1.0 / 60.0))?;
    engine.shut_down(s)?;
    match *last_line.lock().unwrap() == b"ok" {
        true => Ok(failures.take()),
        false => Err(format!("did not print ok last\n{}", failures.take().join("\n")).into()),
    }
}

fn check(path: &Path) -> Result<()> {
    let text = std::fs::read_to_string(path)?;
    let header = |name| text.lines().filter_map(move |line| line.strip_prefix(name));
    let frames = header("-- frames: ").next().expect("a first line with the frames");
    let reports = run(path, frames.trim().parse().unwrap())?;

    let is_expected = |report: &&String| header("-- reports: ").any(|part| report.contains(part));
    if let Some(report) = reports.iter().find(|report| !is_expected(report)) {
        return Err(format!("reported: {report}").into());
    }
    match header("-- reports: ").find(|part| !reports.iter().any(|report| report.contains(part))) {
        Some(part) => Err(format!("did not report {part:?}").into()),
        None => Ok(()),
    }
}

fn run_folder(folder: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts").join(folder);
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = entries.filter(|path| path.is_file()).collect();
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    let filter = std::env::var("SCRIPTS").unwrap_or_default();
    paths.retain(|path| path.to_string_lossy().contains(&filter));
    paths.sort();
    let failures: Vec<String> = paths
        .iter()
        .filter_map(|path| {
            let small_thread = std::thread::Builder::new().stack_size(1 << 20);
            let outcome = std::thread::scope(|scope| {
                small_thread.spawn_scoped(scope, || check(path)).unwrap().join()
            });
            outcome.unwrap().err().map(|error| format!("{}: {error:#}", path.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn scripts_that_wait_behave() {
    run_folder("tasks");
}

#[test]
fn scripts_of_the_engine_layer_behave() {
    run_folder("engine");
}
