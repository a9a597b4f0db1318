//! A small host in the manner of Urho3D: nodes, script objects on them, events, a save and a replica.
//!
//! ```text
//! cargo run --example scene --features engine -- [SCRIPT]
//! cargo run --example scene --features engine -- --write-api FOLDER
//! ```

mod game;
mod nodes;
mod props;
mod summary;
mod world;

use game::Game;
use lua_safe::engine::{Embedded, ErrorSink, Folder};
use lua_safe::{Error, Result};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const USAGE: &str = "\
usage: scene [SCRIPT]            runs SCRIPT, or the example's own, for 60 frames
       scene --write-api FOLDER  writes the reference (api.md) and editor definitions (api.lua)";
const FRAMES: u32 = 60;

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let result = match &arguments[..] {
        [] => play(None),
        [flag] if flag == Path::new("--help") || flag == Path::new("-h") => {
            println!("{USAGE}");
            Ok(())
        }
        [flag, folder] if flag == Path::new("--write-api") => write_api(folder),
        [script] if !script.to_string_lossy().starts_with('-') => play(Some(script)),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    result.map_or_else(
        |error| {
            eprintln!("scene: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The standard output of a script that was given is that script's alone.
fn tell(script: Option<&Path>, news: impl Display) {
    if script.is_some() { eprintln!("{news}") } else { println!("{news}") }
}

fn write_api(folder: &Path) -> Result<()> {
    let api = Game::new(ErrorSink::default())?.lua.scope().api()?;
    for (name, text) in [("api.md", api.reference()), ("api.lua", api.definitions())] {
        let path = folder.join(name);
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text)).map_err(
            |cause| Error::from(cause).context(format!("cannot write {}", path.display())),
        )?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

fn run_script(game: &mut Game, script: Option<&Path>) -> Result<()> {
    let Some(script) = script else {
        let own = Embedded::new()
            .file("main.lua", include_str!("scripts/main.lua"))?
            .file("Rotator.lua", include_str!("scripts/Rotator.lua"))?;
        return game.run(own, "main.lua");
    };
    let folder = script.parent().unwrap_or(script);
    let name = script.file_name().unwrap_or_default().to_string_lossy();
    game.run(Folder::new(folder)?, &name)
}

/// A new state that has run the script, for its classes. What it prints is shown, under its `role`,
/// only from then on.
fn new_copy(script: Option<&Path>, role: &'static str) -> Result<Game> {
    let is_heard = Arc::new(AtomicBool::new(false));
    let (heard, given) = (Arc::clone(&is_heard), script.map(Path::to_owned));
    let say = move |line: &str| {
        if heard.load(Ordering::Relaxed) {
            tell(given.as_deref(), format!("[{role}] {line}"));
        }
    };
    let complain = say.clone();
    let mut copy = Game::new(ErrorSink::new(move |failure| complain(&failure.to_string())))?;
    copy.lua.scope().set_print(move |line| {
        say(&String::from_utf8_lossy(line));
        Ok(())
    })?;
    run_script(&mut copy, script)?;
    // The objects that the top level has made give way to the original's.
    copy.shut_down()?;
    is_heard.store(true, Ordering::Relaxed);
    Ok(copy)
}

struct Copies {
    restored: Game,
    replica: Game,
}

impl Copies {
    fn of(game: &mut Game, script: Option<&Path>) -> Result<Copies> {
        let (save, update) = (game.save()?, game.write_update()?);
        tell(script, format!("saved {} bytes, and sent an update of {}", save.len(), update.len()));
        let (mut restored, mut replica) =
            (new_copy(script, "restored")?, new_copy(script, "replica")?);
        restored.restore(&save)?;
        replica.read_update(&update)?;
        let mut copies = Copies { restored, replica };
        tell(script, copies.compare(game, FRAMES / 2)?);
        Ok(copies)
    }

    /// The restored state goes on by itself, and the replica only listens.
    fn follow(&mut self, game: &mut Game) -> Result<()> {
        self.restored.step()?;
        self.replica.read_update(&game.write_update()?)
    }

    fn compare(&mut self, game: &mut Game, frame: u32) -> Result<String> {
        let original = game.summary()?;
        for (role, copy) in [("restored state", &mut self.restored), ("replica", &mut self.replica)]
        {
            let lines = copy.summary()?;
            if let Some(at) = (0..=lines.len()).find(|at| lines.get(*at) != original.get(*at)) {
                let [is, was] =
                    [&lines, &original].map(|all| all.get(at).map_or("nothing", |line| line));
                return Err(format!("the {role} has [{is}] where the original has [{was}]").into());
            }
        }
        Ok(format!("frame {frame}: the original, the restored state and the replica agree"))
    }
}

fn play(script: Option<&Path>) -> Result<()> {
    let has_failed = Arc::new(AtomicBool::new(false));
    let failed = Arc::clone(&has_failed);
    let mut game = Game::new(ErrorSink::new(move |failure| {
        eprintln!("scene: {failure:#}");
        failed.store(true, Ordering::Relaxed);
    }))?;
    run_script(&mut game, script)?;
    (0..FRAMES / 2).try_for_each(|_| game.step())?;

    let copies = Copies::of(&mut game, script);
    if script.is_none() {
        let mut copies = copies?;
        (FRAMES / 2..FRAMES)
            .try_for_each(|_| game.step().and_then(|()| copies.follow(&mut game)))?;
        game.summary()?.iter().for_each(|line| println!("  {line}"));
        println!("{}", copies.compare(&mut game, FRAMES)?);
    } else {
        // Any script may keep its state where a save does not look, so this is only news.
        if let Err(error) = copies {
            tell(script, format!("frame {}: {error}", FRAMES / 2));
        }
        (FRAMES / 2..FRAMES).try_for_each(|_| game.step())?;
    }
    game.shut_down()?;
    if has_failed.load(Ordering::Relaxed) { Err("a script has failed".into()) } else { Ok(()) }
}
