//! `--frames`: installs the engine layer, and steps it through frames.

use crate::options::Options;
use crate::process::CtrlC;
use crate::report::Report;
use lua_safe::engine::{Engine, ErrorSink, Failure, Folder};
use lua_safe::{Result, Scope};
use std::path::Path;

pub const FRAME: f64 = 1.0 / 60.0;

/// Installs the engine, with the script's folder as its source of resources.
pub fn install(s: &mut Scope<'_>, options: &Options, report: &Report) -> Result<Engine> {
    let sink = report.clone();
    let engine = Engine::new(s, ErrorSink::new(move |failure| sink.failure(failure)))?;
    let script = options.script.first();
    // Mods can read the game's files, and with no script there is no game.
    if script.is_none() && options.mods.is_some() {
        return Ok(engine);
    }
    let folder = script.and_then(|script| Path::new(script).parent()).unwrap_or(Path::new(""));
    // If the folder is missing, so is the script, and that makes the better message.
    if let Ok(real) = folder.join(".").canonicalize() {
        report.sources().allow(&real.join("?.lua").to_string_lossy());
    }
    if let Ok(folder) = Folder::new(folder) {
        engine.resources().add(folder);
    }
    Ok(engine)
}

/// Each frame gets the time limit anew, and one that hits it does not keep the next from running.
pub fn run(s: &mut Scope<'_>, engine: &Engine, frames: u64, report: &Report) {
    for _ in (0..frames).take_while(|_| !CtrlC::was_pressed()) {
        if let Err(error) = engine.step(s, FRAME) {
            engine.sink().report(Failure::new("a frame", error));
        }
        report.finalizers(s.take_finalizer_errors());
    }
}
