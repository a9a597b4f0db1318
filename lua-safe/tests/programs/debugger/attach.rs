//! A game that listens, and the clients that come to it.

use super::client::Client;
use crate::{command, program, run, script};
use lua_safe::debugger::Debugger;
use lua_safe::engine::{Engine, ErrorSink, Folder};
use lua_safe::{Budget, Chunk, Lua, Result, UserData};
use serde_json::json;
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

const SECRET: &str = "a-secret-of-the-tests";

type Work = Box<dyn FnOnce(&mut Lua) -> Result<()> + Send>;

/// A game on a thread of its own, which does what it is given.
struct Game(Debugger, Sender<Work>, JoinHandle<()>);

impl Game {
    fn new(listen: impl FnOnce(&mut lua_safe::Scope<'_>) -> Result<Debugger>) -> Game {
        let mut lua =
            Lua::builder().budget(Budget::Time(Duration::from_millis(900))).build().unwrap();
        let (debugger, (sender, work)) = (listen(&mut lua.scope()).unwrap(), channel::<Work>());
        Game(
            debugger,
            sender,
            std::thread::spawn(move || work.iter().for_each(|it| it(&mut lua).unwrap())),
        )
    }

    fn start() -> Game {
        Game::new(|s| Debugger::listen_with_secret(s, 0, SECRET))
    }

    fn run(&self, work: impl FnOnce(&mut Lua) -> Result<()> + Send + 'static) {
        self.1.send(Box::new(work)).unwrap();
    }

    /// Waits until all that it was given is done.
    fn catch_up(&self) {
        let (sender, done) = channel();
        self.run(move |_| sender.send(()).map_err(lua_safe::Error::external));
        done.recv_timeout(Duration::from_secs(120)).unwrap();
    }

    fn attach(&self) -> (Client, TcpStream) {
        let (mut client, stream) = Client::connect(self.0.port());
        client.ask("initialize", json!({}));
        client.ask("attach", json!({ "secret": SECRET }));
        client.event("initialized");
        client.ask("configurationDone", json!({}));
        (client, stream)
    }

    fn end(self) {
        drop(self.1);
        self.2.join().unwrap();
    }
}

#[test]
fn only_a_client_with_the_secret_gets_in() {
    let game = Game::start();
    let port = game.0.port();
    let idle: Vec<_> = (0..40).map(|_| Client::connect(port)).collect();
    for (request, arguments) in [
        ("attach", json!({})),
        ("attach", json!({ "secret": "a-secret-of-the-testz" })),
        ("evaluate", json!({ "expression": "1", "secret": SECRET })),
        ("setBreakpoints", json!({ "source": { "path": "a.lua" } })),
    ] {
        let (mut client, _) = Client::connect(port);
        client.ask("initialize", json!({}));
        client.refused(request, arguments, "secret");
        assert_eq!(client.next(), None);
    }
    let (mut page, _) = Client::connect(port);
    let body = json!({ "seq": 1, "type": "request", "command": "attach", "arguments": { "secret": SECRET } }).to_string();
    page.write(format!(
        "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    ));
    assert_eq!((page.response()["success"].take(), page.next()), (json!(false), None));
    assert!(!game.0.is_attached());

    let (mut first, _) = game.attach();
    assert!(game.0.is_attached());
    Client::connect(port).0.refused("attach", json!({ "secret": SECRET }), "another debugger");
    assert_eq!(first.ask("threads", json!({}))["threads"][0]["name"], "main");
    drop(idle);
    game.end();
    first.event("terminated");
    assert!(Debugger::listen_with_secret(&mut Lua::new().unwrap().scope(), 0, "short").is_err());
}

#[test]
fn the_command_attaches_with_the_secret_that_only_this_user_can_read() {
    // A process has one home folder, so the test runs again in one that has a scratch folder for it.
    let home = script("debugger/home/.keep", "").with_file_name("");
    if std::env::home_dir().as_ref() != Some(&home) {
        let mut again = program(std::env::current_exe().unwrap());
        again.arg("the_command_attaches_with_the_secret").env("HOME", &home);
        let ran = run(again.env("USERPROFILE", &home));
        return assert!(ran.status == 0 && ran.out.contains(" 1 passed"), "{ran:?}");
    }
    let game = Game::new(|s| Debugger::listen(s, 0));
    let port = game.0.port().to_string();
    let file = home.join(format!(".lua-safe/debugger-{port}"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    let mut client = Client::spawn(command().args(["--dap", "--attach", &port]));
    client.ask("initialize", json!({}));
    client.event("initialized");
    client.ask("attach", json!({}));
    client.ask("configurationDone", json!({}));
    game.0.print("hello\n");
    client.leave();
    assert_eq!(client.output["stdout"], "hello\n");

    game.0.close();
    assert!(!file.exists());
    let ran = run(command().args(["--dap", "--attach", &port]));
    assert!(ran.status == 1 && ran.err.contains("no game of this user listens"), "{ran:?}");
}

#[test]
fn the_game_goes_on_however_the_client_leaves() {
    let (game, text) = (Game::start(), "function tick()\n  ticks = (ticks or 0) + 1\nend");
    // The game has the file built in, and the editor has it on disk.
    let file = script("debugger/embedded/scripts/tick.lua", text);
    game.run(move |lua| lua.scope().run(Chunk::new(text).name("scripts/tick.lua")));
    for is_polite in [true, false] {
        game.catch_up();
        let (mut client, stream) = game.attach();
        client.break_at(&file, json!([2]));
        game.run(|lua| (0..3).try_for_each(|_| lua.scope().run_global("tick", ())));
        assert_eq!((client.stop("breakpoint"), &client.frames[0]["name"]), (2, &json!("tick")));
        assert_eq!(client.frames[0]["source"]["path"], json!(file));
        client.write("Content-Length: 99999999999\r\n\r\n");
        assert_eq!(client.response()["success"], false);
        if is_polite { client.leave() } else { stream.shutdown(Shutdown::Both).unwrap() }
    }
    game.run(|lua| lua.scope().run("assert(ticks == 6)"));
    game.end();
}

#[test]
fn breakpoints_follow_a_reload_and_a_restored_snapshot() {
    let (game, file) =
        (Game::start(), script("debugger/reload/ai.lua", "function think()\n  return 1\nend"));
    let (mut client, _) = game.attach();
    let ((next, turn), (taken, snapshot), path) = (channel(), channel(), file.clone());
    game.run(move |lua| {
        let engine = Engine::new(&mut lua.scope(), ErrorSink::default())?;
        let reloader = engine.enable_reload(&mut lua.scope())?;
        engine.resources().add(Folder::new(path.parent().unwrap())?);
        engine.resources().run(&mut lua.scope(), "ai.lua")?;
        let before = lua.snapshot()?;
        taken.send(()).unwrap();
        for () in turn.iter().take(2) {
            lua.scope().run_global("think", ())?;
            lua.restore(&before)?;
        }
        std::fs::write(&path, "function think()\n\n  return 2\nend")?;
        reloader.reload_changed(&mut lua.scope())?;
        lua.scope().run_global("think", ())
    });
    snapshot.recv().unwrap();
    client.break_at(&file, json!([2]));
    for _ in 0..2 {
        next.send(()).unwrap();
        assert_eq!(client.stop("breakpoint"), 2);
        client.go("continue");
    }
    assert_eq!(client.event("breakpoint")["breakpoint"]["line"], 3);
    assert_eq!(client.stop("breakpoint"), 3);
    client.leave();
    game.end();
}

#[test]
fn a_game_is_saved_and_loaded_in_the_middle_of_a_step() {
    let game = Game::start();
    let (mut client, _) = game.attach();
    client.break_at("/walk.lua", json!([2, 4]));
    game.run(|lua| {
        let s = &mut lua.scope();
        let text = "walk = coroutine.wrap(function(place)\n  coroutine.yield()\n  local a = 1\n  return place\nend)\nwalk('door')";
        s.run(Chunk::new(text).name("walk.lua"))?;
        let saved = s.write_snapshot(&[])?;
        s.read_snapshot(&saved)?;
        s.run_global("walk", ())
    });
    client.stop("breakpoint");
    assert_eq!(client.go("next").stop("breakpoint"), 4);
    assert_eq!(client.evaluate("place"), "\"door\"");
    client.leave();
    game.end();
}

#[test]
fn a_turn_of_a_task_does_not_end_at_a_breakpoint() {
    let game = Game::start();
    let (mut client, _) = game.attach();
    client.break_at("/scripts/turn.lua", json!([2]));
    game.run(|lua| {
        let s = &mut lua.scope();
        let engine = Engine::new(s, ErrorSink::default())?;
        engine.tasks().set_turn(Budget::Time(Duration::from_millis(400)));
        let text = "runProcess(function() for i = 1, 1e4 do end\n  signal('x')\n  runProcess(type, 1) for i = 1, 1e5 do end done = true end)";
        s.run(Chunk::new(text).name("turn.lua"))?;
        s.run("assert(done)")
    });
    client.stop("breakpoint");
    std::thread::sleep(Duration::from_secs(1));
    client.leave();
    game.end();
}

#[derive(Clone, UserData)]
struct Npc {
    pub hp: i32,
    pub bag: Vec<String>,
    pub prices: std::collections::BTreeMap<String, u8>,
}

#[lua_safe::methods]
impl Npc {
    #[lua(get)]
    pub fn mood(&self, s: &mut lua_safe::Scope<'_>) -> Result<String> {
        s.call_global("mood", ())
    }
}

#[test]
fn rust_objects_show_their_fields() {
    let game = Game::start();
    let (mut client, _) = game.attach();
    client.break_at("/npc.lua", json!([3]));
    game.run(|lua| {
        let s = &mut lua.scope();
        let npc = Npc { hp: 7, bag: vec!["rope".into(), "lamp".into()], prices: [("rope".into(), 2)].into() };
        let text = "function mood() asked = true return 'calm' end\nlocal npc = ...\nassert(npc.hp == 8 and npc.bag[2] == 'key' and not asked)";
        let function = s.compile(Chunk::new(text).name("npc.lua"))?;
        s.run_function(function, npc)
    });
    client.stop("breakpoint");
    let npc = client.ask("evaluate", client.in_frame(0, "npc", "hover"));
    let fields = client.page(&npc, json!({}));
    let field = |name: &str| fields.iter().find(|it| it["name"] == name).unwrap();
    assert_eq!((&npc["type"], &field("hp")["value"]), (&json!("Npc"), &json!("7")));
    assert!(field("mood")["value"].as_str().unwrap().contains("would run a script"));
    assert_eq!(client.list(field("bag"), json!({})), r#"[1]="rope" [2]="lamp""#);
    assert_eq!(client.list(field("prices"), json!({})), "rope=2");
    let assign = |holder: &serde_json::Value, name: &str, value: &str| json!({ "variablesReference": holder["variablesReference"], "name": name, "value": value });
    client.refused("setVariable", assign(&npc, "hp", "'x'"), "cannot set Npc.hp");
    client.ask("setVariable", assign(&npc, "hp", "npc.hp + 1"));
    client.ask("setVariable", assign(field("bag"), "[2]", "'key'"));
    assert_eq!(client.evaluate("npc.hp, npc.bag[2], asked"), "8, \"key\", nil");
    client.leave();
    game.end();
}
