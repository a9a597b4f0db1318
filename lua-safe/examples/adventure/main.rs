//! A point-and-click engine that prints what happens, frame by frame.
//!
//! ```sh
//! cargo run --example adventure --features engine -- [--save FRAME FILE] [SCRIPT [VERB NOUN]...]
//! cargo run --example adventure --features engine -- [--save FRAME FILE] --load FILE [FOLDER]
//! ```
//!
//! It runs the script and its `enter_room`, and then for each action `<verb>_<noun>` or else a
//! default. With no arguments it plays `study.lua`. It exits with 1 if a script failed, or if tasks
//! are left waiting for signals that cannot come.
//!
//! `--save` stops at a frame, also in the middle of a cutscene, and writes a snapshot. `--load` goes
//! on from there, without the script. FOLDER has the modules that are yet to be required.

mod api;
mod game;
mod stage;

use game::Game;
use lua_safe::{Chunk, Result, SearchPath};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

const USAGE: &str =
    "usage: adventure [--save FRAME FILE] [SCRIPT [VERB NOUN]... | --load FILE [FOLDER]]";
const WALKTHROUGH: [&str; 8] = ["open", "door", "pickup", "lamp", "talk", "butler", "open", "door"];

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    run(&arguments).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::FAILURE
    })
}

fn wrong_usage(problem: &str) -> Result<ExitCode> {
    eprintln!("{USAGE}; {problem}");
    Ok(ExitCode::from(2))
}

fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let (save, arguments) = match arguments {
        [flag, frame, file, rest @ ..] if flag == "--save" => match frame.to_string_lossy().parse()
        {
            Ok(frame) => (Some((frame, file)), rest),
            Err(_) => return wrong_usage("FRAME is a number"),
        },
        _ => (None, arguments),
    };
    let mut game = match arguments {
        [flag, ..] if flag == "--help" || flag == "-h" => {
            println!("{USAGE}");
            return Ok(ExitCode::SUCCESS);
        }
        [flag, file, folder @ ..] if flag == "--load" && folder.len() < 2 => {
            let mut game = Game::new(modules_in(folder.first().map(Path::new)))?;
            game.load(&std::fs::read(file)?)?;
            game
        }
        [flag, ..] if flag == "--load" || flag == "--save" => {
            return wrong_usage("an option has the wrong number of values");
        }
        [_, words @ ..] if !words.len().is_multiple_of(2) => {
            return wrong_usage("the last verb has no noun");
        }
        [script, words @ ..] => {
            let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
            begin(Chunk::file(script), Path::new(script).parent(), &words)?
        }
        [] => begin(Chunk::new(include_str!("study.lua")).name("study.lua"), None, &WALKTHROUGH)?,
    };
    let has_ended = game.play(save.map(|(frame, _)| frame))?;
    if let Some((_, file)) = save.filter(|_| !has_ended) {
        std::fs::write(file, game.save()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    Ok(if game.finish()? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn modules_in(folder: Option<&Path>) -> SearchPath {
    SearchPath::new(folder.map(|it| it.join("?.lua")).unwrap_or_default().to_string_lossy())
}

fn begin(script: Chunk<'_>, folder: Option<&Path>, words: &[impl AsRef<str>]) -> Result<Game> {
    let mut game = Game::new(modules_in(folder))?;
    let actions = words.chunks(2).map(|it| (it[0].as_ref().into(), it[1].as_ref().into()));
    game.begin(script, actions.collect())?;
    Ok(game)
}
