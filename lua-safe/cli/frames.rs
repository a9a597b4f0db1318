//! `--frames`: installs the engine layer, and steps it through frames.

use crate::options::Options;
use crate::process::CtrlC;
use crate::report::Report;
use lua_safe::engine::{Engine, ErrorSink, Failure, Folder};
use lua_safe::{Result, Scope};
use std::path::{Path, PathBuf};

pub const FRAME: f64 = 1.0 / 60.0;

/// The folder of the game's files, which is the script's.
pub fn folder(options: &Options) -> Option<PathBuf> {
    match options.script.first() {
        Some(script) => Some(Path::new(script).parent().unwrap_or(Path::new("")).to_owned()),
        // Mods can read the game's files, and with no script there is no game.
        None if options.mods.is_some() || options.from_snapshot.is_some() => None,
        None => Some(PathBuf::new()),
    }
}

/// Installs the engine, with these folders as its sources of resources.
pub fn install<'a>(
    s: &mut Scope<'_>,
    folders: impl IntoIterator<Item = &'a PathBuf>,
    report: &Report,
) -> Result<Engine> {
    let sink = report.clone();
    let engine = Engine::new(s, ErrorSink::new(move |failure| sink.failure(failure)))?;
    for folder in folders {
        // If the folder is missing, so is the script, and that makes the better message.
        if let Ok(real) = folder.join(".").canonicalize() {
            report.sources().allow_folder(&real);
        }
        if let Ok(folder) = Folder::new(folder) {
            engine.resources().add(folder);
        }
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
