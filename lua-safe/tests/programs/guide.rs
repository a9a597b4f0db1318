//! Follows `docs/guide.md` in a new crate. The words after a block's language say what to do with it.

use crate::debugger::client::Client;
use crate::{command, run};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

/// The game, while it runs.
struct Game {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Game {
    /// What it prints up to its next prompt, or its end.
    fn answer(&mut self) -> String {
        let mut text = Vec::new();
        while !(text == b"> " || text.ends_with(b"\n> ")) {
            if self.output.read_until(b' ', &mut text).unwrap() == 0 {
                assert!(self.process.wait().unwrap().success());
                break;
            }
        }
        let text = String::from_utf8(text).unwrap().replace("\r\n", "\n");
        text.trim_end_matches("> ").to_owned()
    }

    fn type_in(&mut self, line: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }
}

struct Reader {
    folder: PathBuf,
    game: Option<Game>,
    /// What the guide shows of each session, and what the game has printed.
    shown: String,
    seen: String,
}

impl Reader {
    fn edit(&self, file: &str, change: impl FnOnce(String) -> String) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let old = if path.exists() { fs::read_to_string(&path).unwrap() } else { String::new() };
        fs::write(path, change(old)).unwrap();
    }

    /// Keeps the debugger's secret out of the real home folder.
    fn at_home<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.current_dir(&self.folder).env("HOME", &self.folder).env("USERPROFILE", &self.folder)
    }

    fn start(&mut self) {
        let target = self.folder.with_file_name("target");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--offline", "--quiet"]).current_dir(&self.folder);
        let built = run(cargo.env("CARGO_TARGET_DIR", &target));
        assert!(built.status == 0 && built.err.is_empty(), "{}", built.err);

        let mut game = Command::new(target.join("debug/gate"));
        let game = self.at_home(&mut game).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = game.spawn().unwrap();
        self.game = Some(Game { output: BufReader::new(process.stdout.take().unwrap()), process });
    }

    /// Types `line` with an editor attached, which renames the hero at the breakpoint.
    fn type_in_debugger(&mut self, line: &str) {
        let secret = fs::read_dir(self.folder.join(".lua-safe")).unwrap().next().unwrap().unwrap();
        let port = secret.file_name().to_str().unwrap().replace("debugger-", "");
        let mut client = Client::spawn(self.at_home(command().args(["--dap", "--attach", &port])));
        client.ask("initialize", json!({ "adapterID": "lua-safe" }));
        client.ask("attach", json!({}));
        client.event("initialized");
        let script = self.folder.join("scripts/main.lua");
        let text = fs::read_to_string(&script).unwrap();
        let place = text.lines().position(|it| it.contains("hero:earn(3)")).unwrap() as u64 + 1;
        client.break_at(&script, json!([place]));
        client.ask("configurationDone", json!({}));

        self.game.as_mut().unwrap().type_in(line);
        assert_eq!(client.stop("breakpoint"), place);
        client.evaluate("hero.name = \"Bob\"");
        client.go("continue");
    }

    fn play(&mut self, session: &str, with_debugger: bool) {
        self.shown += session;
        for line in session.lines() {
            match line.strip_prefix("> ") {
                Some(word) if with_debugger && word != "quit" => self.type_in_debugger(word),
                Some(word) => self.game.as_mut().unwrap().type_in(word),
                None if line == "$ cargo run" => self.start(),
                None => continue,
            }
            self.seen += &format!("{line}\n{}", self.game.as_mut().unwrap().answer());
        }
    }
}

#[test]
fn the_guide_builds_its_game() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("guide/gate");
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    let mut reader = Reader { folder, game: None, shown: String::new(), seen: String::new() };
    reader
        .edit("Cargo.toml", |_| "[package]\nname = 'gate'\nedition = '2024'\n[workspace]\n".into());
    fs::copy(checkout.join("Cargo.lock"), reader.folder.join("Cargo.lock")).unwrap();

    let guide = fs::read_to_string(checkout.join("docs/guide.md")).unwrap().replace("\r\n", "\n");
    let path = json!(checkout.join("lua-safe")).to_string();
    for block in guide.split("```").skip(1).step_by(2) {
        let (heading, text) = block.split_once('\n').unwrap();
        let text = text.replace("\"CHECKOUT/lua-safe\"", &path).replace("4711", "0");
        match heading.split([' ', '=']).collect::<Vec<_>>()[..] {
            [_, "append", file] => reader.edit(file, |old| old + &text),
            ["rust", "above", mark] => reader.edit("src/main.rs", |old| {
                let mark = format!("// {mark}\n");
                assert!(old.contains(&mark), "{mark}");
                old.replace(&mark, &(text + &mark))
            }),
            ["console"] => reader.play(&text, false),
            ["console", "debugger"] => reader.play(&text, true),
            _ => panic!("what is to be done with the block '{heading}'?"),
        }
    }
    assert!(reader.shown.contains("The gate swings open."));
    let plain = |text: &str| text.replace(r"\\", "/").replace('\\', "/");
    let folder = reader.folder.canonicalize().unwrap();
    let seen = plain(&reader.seen)
        .replace(plain(folder.to_str().unwrap()).trim_start_matches("/?/"), "...");
    assert_eq!(seen, reader.shown, "\n{seen}");
}
