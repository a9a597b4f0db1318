//! Runs the scripts of `scenarios/`, each of which starts games, plays them and edits their files.
//! `scenarios/prelude.lua` has the functions for that.

use crate::support::{FRAME, GameFolder};
use lua_safe::engine::Engine;
use lua_safe::{Chunk, Error, Lua, Result, Scope};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

type Games = Arc<Mutex<HashMap<u32, (GameFolder, Engine)>>>;

/// Does one thing to a game, and gives lists of texts.
fn command(games: &Games, id: u32, verb: &str, a: &str, b: &str) -> Result<Vec<Vec<String>>> {
    let mut games = games.lock().unwrap();
    let (game, engine) = games.entry(id).or_insert_with(|| GameFolder::with_engine(&[]));
    let plain = |error: Error| Error::from(format!("{error:#}"));
    let mut lists = Vec::new();
    match verb {
        "write" => game.write(a, b),
        "remove" => std::fs::remove_file(game.path(a))?,
        "run" => game.resources.run(&mut game.lua.scope(), a).map_err(plain)?,
        "eval" => lists
            .push(game.lua.scope().eval::<Option<String>>(a).map_err(plain)?.into_iter().collect()),
        "step" => engine.step(&mut game.lua.scope(), FRAME).map_err(plain)?,
        "reload" => {
            lists.push(game.reloader.reload_changed(&mut game.lua.scope())?);
            let (report, folder) = (game.reloader.report(), game.shown_path(""));
            let short = |text: String| text.replace(&folder, "");
            lists.push(report.notes.iter().map(ToString::to_string).map(short).collect());
            lists.push(report.ran_again.into_iter().map(short).collect());
        }
        "save" => {
            let saved = engine.saves().save_and_list_tasks(&mut game.lua.scope(), b"");
            game.write("game.save", saved.map_err(plain)?.0);
        }
        "restore" => {
            let save = std::fs::read(game.path("game.save"))?;
            engine.saves().restore(&mut game.lua.scope(), &save).map_err(plain)?;
        }
        "resume" => {
            let bytes = game.lua.scope().write_snapshot(b"").map_err(plain)?;
            let (mut next, next_engine) = GameFolder::with_engine(&[]);
            next.lua.scope().read_snapshot(&bytes).map_err(plain)?;
            (*game, *engine) = (next, next_engine);
        }
        "close" => return Ok(games.remove(&id).map(|_| vec![vec![]]).unwrap_or_default()),
        _ => panic!("no command {verb}"),
    }
    lists.insert(0, game.failures.take());
    Ok(lists)
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/reload/scenarios")
}

fn run(path: &Path) {
    let (mut lua, games) = (Lua::new().unwrap(), Games::default());
    let s = &mut *lua.scope();
    let command = move |_: &mut Scope, id: u32, verb: &str, a: Option<&str>, b: Option<&str>| {
        command(&games, id, verb, a.unwrap_or(""), b.unwrap_or(""))
    };
    s.register("command", command).unwrap();
    s.run(Chunk::file(folder().join("prelude.lua"))).unwrap();
    let outcome = s.run(Chunk::file(path)).and_then(|()| s.run("finish()"));
    outcome.unwrap_or_else(|error| panic!("{error:#}"));
}

macro_rules! scenarios {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run(&folder().join(concat!(stringify!($name), ".lua")));
        }
    )*};
}

scenarios!(between_files collections creations data_files functions generated libraries loops sorting);
