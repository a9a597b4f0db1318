//! A point-and-click engine that prints what happens, frame by frame.
//!
//! ```sh
//! cargo run --example adventure --features engine -- [SCRIPT [VERB NOUN]...]
//! ```
//!
//! It runs the script and its `enter_room`, and then for each action `<verb>_<noun>` or else a
//! default. With no arguments it plays `study.lua`. It exits with 1 if a script failed, or if tasks
//! are left waiting for signals that cannot come.

mod api;
mod game;
mod stage;

use game::Game;
use lua_safe::{Chunk, Result, SearchPath};
use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: adventure [SCRIPT [VERB NOUN]...]";
const WALKTHROUGH: [&str; 8] = ["open", "door", "pickup", "lamp", "talk", "butler", "open", "door"];

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let script = arguments.next();
    if script.as_ref().is_some_and(|flag| flag == "--help" || flag == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let mut words: Vec<String> = arguments.map(|word| word.to_string_lossy().into()).collect();
    if script.is_none() {
        words = WALKTHROUGH.map(String::from).into();
    }
    if !words.len().is_multiple_of(2) {
        eprintln!("{USAGE}; the last verb has no noun");
        return ExitCode::from(2);
    }
    play(script.as_ref().map(Path::new), &words).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::FAILURE
    })
}

fn play(script: Option<&Path>, words: &[String]) -> Result<ExitCode> {
    let mut game = Game::new()?;
    match script {
        Some(path) => {
            let folder = path.parent().unwrap_or(path).join("?.lua");
            game.load(Chunk::file(path), Some(SearchPath::new(folder.to_string_lossy())))?;
        }
        None => game.load(Chunk::new(include_str!("study.lua")).name("study.lua"), None)?,
    }
    game.enter_room()?;
    for action in words.chunks(2) {
        game.act(&action[0], &action[1])?;
    }
    Ok(if game.finish()? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
