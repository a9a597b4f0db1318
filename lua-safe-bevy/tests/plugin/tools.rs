//! Editor definitions, the debugger and the profiler.

use crate::game::*;
use lua_safe_bevy::prelude::*;
use std::path::Path;

/// `.ci/bevy` has LuaLS check `tests/editor` against the file that this leaves.
#[test]
fn definitions_come_from_the_type_registry() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("editor/bevy.d.lua");
    _ = std::fs::remove_file(&file);
    let plugin =
        LuaPlugin::default().definitions(&file).setup(|s| s.register("twice", |x: f64| 2.0 * x));
    Game::with(plugin, false, &[]).frames(1);
    let text = std::fs::read_to_string(file).unwrap();
    for expected in [
        "---@field node Entity",
        "---@field public Bag bevy.Bag\n",
        "---@field public Time bevy.Time\n",
        "---@field public items (bevy.Item)[]\n",
        "---@field public held bevy.Item|nil\n",
        "---@field public translation Vector3\n",
        "---@alias bevy.Score integer\n",
        "---@alias bevy.Mood\n---| \"Calm\"\n---| bevy.Mood.Angry\n",
        "---@alias MessageName\n---| \"Damage\"\n",
        "function twice(",
    ] {
        assert!(text.contains(expected), "{expected}");
    }
}

#[cfg(feature = "profiler")]
#[test]
fn the_profiler_names_the_lines_of_assets() {
    let text = "Busy = ScriptObject()\nfunction Busy:Update() for i = 1, 1e6 do end end";
    let mut game = Game::with(LuaPlugin::default().profiler(), false, &[("assets/busy.lua", text)]);
    game.world().spawn(Script::new("busy.lua"));
    game.frames(3);
    let profile = game.world().resource::<lua_safe_bevy::ScriptProfiler>().0.profile();
    assert!(profile.lines().iter().any(|line| line.name == "busy.lua:2"));
}

#[cfg(feature = "debugger")]
#[test]
fn the_debugger_stops_in_an_asset_and_sees_the_world() {
    use std::io::{BufRead, BufReader, Read, Write};

    let text = "Guard = ScriptObject()\nfunction Guard:Update()\n  world.Score = 1\nend";
    let mut game =
        Game::with(LuaPlugin::default().debugger(0), false, &[("assets/guard.lua", text)]);
    let debugger = game.world().resource::<lua_safe_bevy::ScriptDebugger>().0.clone();
    let (port, file) = (debugger.port(), game.folder.path().join("assets/guard.lua"));
    let secret = std::env::home_dir().unwrap().join(format!(".lua-safe/debugger-{port}"));
    let secret = std::fs::read_to_string(secret).unwrap();

    let client = std::thread::spawn(move || {
        let mut out = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        out.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        let mut input = BufReader::new(out.try_clone().unwrap());
        write!(out, "Secret: {}\r\n", secret.trim()).unwrap();
        let mut ask = |command: &str, arguments: &str, awaited: &str| {
            let body = format!(
                r#"{{"seq":1,"type":"request","command":"{command}","arguments":{{{arguments}}}}}"#
            );
            write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
            loop {
                let mut head = String::new();
                (0..2).for_each(|_| _ = input.read_line(&mut head).unwrap());
                let mut body = vec![0; head.trim().rsplit(' ').next().unwrap().parse().unwrap()];
                input.read_exact(&mut body).unwrap();
                let body = String::from_utf8(body).unwrap();
                if body.contains(awaited) {
                    return body;
                }
            }
        };
        ask("initialize", r#""adapterID":"lua-safe""#, "initialize");
        ask("attach", "", "attach");
        let place = format!(r#""source":{{"path":{file:?}}},"breakpoints":[{{"line":3}}]"#);
        ask("setBreakpoints", &place, "setBreakpoints");
        ask("configurationDone", "", "stopped");
        let answer = ask("evaluate", r#""expression":"world.Score + 77""#, "evaluate");
        ask("disconnect", "", "disconnect");
        answer
    });
    while !debugger.is_attached() && !client.is_finished() {
        game.frames(1);
    }
    game.world().spawn(Script::new("guard.lua"));
    while !client.is_finished() {
        game.frames(1);
    }
    let answer = client.join().unwrap();
    assert!(answer.contains(r#""result":"77""#), "{answer}");
    debugger.close();
}
