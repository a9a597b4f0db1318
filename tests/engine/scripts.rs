//! Runs the scripts of `tests/scripts/tasks` and `tests/scripts/engine`, whose README gives the
//! conventions. `SCRIPTS=text` runs only those with `text` in their path.

use crate::files;
use crate::support::Failures;
use lua_safe::engine::Engine;
use lua_safe::{Budget, Lua, Result};
use std::path::Path;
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
    engine.resources().add(files::files_beside(path));

    s.run(files::chunk(path))?;
    (0..frames).try_for_each(|_| engine.step(s, 1.0 / 60.0))?;
    engine.shut_down(s)?;
    match *last_line.lock().unwrap() == b"ok" {
        true => Ok(failures.take()),
        false => Err(format!("did not print ok last\n{}", failures.take().join("\n")).into()),
    }
}

fn check(path: &Path) -> Result<()> {
    let text = String::from_utf8(files::read(path)).unwrap();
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
    let paths = files::scripts_in(folder);
    let failures: Vec<String> = paths
        .iter()
        .filter_map(|path| {
            let outcome = files::on_small_stack(path, || check(path));
            outcome.err().map(|error| format!("{}: {error:#}", path.display()))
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
