//! Where breakpoints lie, when they stop, and stops at errors.

use super::client::Client;
use crate::script;
use serde_json::{Value, json};
use std::io::Write;

fn column(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

#[test]
fn a_breakpoint_moves_to_the_next_line_with_code_before_its_file_is_loaded() {
    let module = "\u{FEFF}local function f(a)\r\n  -- note\r\n\r\n  return math.max(a,\r\n 2)\r\nend\r\nreturn f\r\n-- end";
    let module = script("debugger/places/späte 关卡.lua", module);
    let main = script("debugger/places/main.lua", "local f = require 'späte 关卡'\nprint(f(1))");
    let mut client = Client::start(&[]);
    let set = client.break_at(
        &module,
        json!([2, 8, { "line": 7, "condition": "a +" }, { "line": 7, "hitCondition": "x" }]),
    );
    assert_eq!(
        (column(&set, "verified"), &set[0]["line"]),
        (json!([true, false, false, false]), &json!(4))
    );
    client.ask("launch", json!({ "program": main, "cwd": main.parent() }));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.stop("breakpoint"), 4);
    let frames = json!(client.frames);
    assert_eq!(column(&frames, "name"), json!(["f", "main chunk"]));
    assert_eq!(column(&column(&frames, "source"), "path"), json!([module, main]));
    assert_eq!(client.go("continue").finish(), 0, "a statement of two lines stops once");
}

#[cfg(unix)]
#[test]
fn a_link_leads_to_the_same_file_and_frames_use_the_path_of_the_client() {
    let main = script("debugger/real/main.lua", "local a = 1\nprint(a)");
    let link = main.parent().unwrap().with_file_name("link");
    std::os::unix::fs::symlink("real", &link).ok();
    let mut client = Client::start(&[]);
    client.ask("launch", json!({ "program": link.join("../real/./main.lua") }));
    client.break_at(link.join("main.lua"), json!([2]));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.stop("breakpoint"), 2);
    assert_eq!(client.frames[0]["source"]["path"], json!(link.join("main.lua")));
}

#[test]
fn conditions_hit_counts_and_log_messages() {
    let text = "local step = 2\nlocal function tick(i)\n  local a = i\n  local b = i * step\n  local c = i\n  return c\nend\nfor i = 1, 9 do tick(i) print(i) end";
    let points = json!([
        { "line": 3, "condition": "i * step == 6" },
        { "line": 4, "condition": "i % 2 == 0", "hitCondition": "4" },
        { "line": 5, "hitCondition": "% 4", "logMessage": "b is {b}, {('é'):rep(2)} {{i, x = true}} {i.x} {" },
        { "line": 6, "condition": "i == 9 and nothing.here" },
    ]);
    let (mut client, main) = Client::launch("conditions", text, &[], points.clone());
    assert_eq!((client.stop("breakpoint"), client.evaluate("i")), (3, "3".into()));
    // An editor sends all of a file's breakpoints whenever one changes.
    client.break_at(&main, points);
    assert_eq!((client.go("continue").stop("breakpoint"), client.evaluate("i")), (4, "8".into()));
    assert_eq!((client.go("continue").stop("breakpoint"), client.evaluate("i")), (6, "9".into()));
    let console = client.output["console"].as_str().unwrap().to_owned();
    let lines: Vec<_> = console.lines().collect();
    assert!(
        lines[0].starts_with("b is 8, éé {4, x = true} <attempt to index")
            && lines[0].ends_with("> {"),
        "{console}"
    );
    assert!(
        lines[1].starts_with("b is 16") && lines[2].contains("failed: attempt to index"),
        "{console}"
    );
    assert_eq!((lines.len(), client.go("continue").finish()), (3, 0));
}

#[test]
fn errors_stop_where_they_are_raised_with_their_locals() {
    script("debugger/errors/Door.lua", "local why = 'bad class'\nerror(why)");
    let text = "pcall(error, 'caught')
        local function fail(why) error(why) end
        runProcess(function() waitFrames(1); fail('in a task') end)
        Hooks:Add('Update', 1, function() Hooks:Remove('Update', 1); fail({ code = 7 }) end)
        SubscribeToEvent('PostUpdate', function() UnsubscribeFromEvent('PostUpdate'); CreateScriptObject('Door.lua', 'Door') end)
        local function deep() return 1 + deep() end
        Hooks:Add('Last', 1, deep); runProcess(function() waitFrames(2); Hooks:Call('Last') end)
        local done = true";
    let (mut client, _) = Client::launch("errors", text, &["--frames", "3"], json!([]));
    for (why, message) in [
        ("\"in a task\"", "main.lua:2: in a task"),
        ("{code = 7}", "{code = 7}"),
        ("\"bad class\"", "bad class"),
    ] {
        assert_eq!((client.stop("exception"), client.evaluate("why")), (2, why.into()));
        let info = client.ask("exceptionInfo", json!({ "threadId": client.thread }));
        assert!(
            info["description"].as_str().unwrap().ends_with(message)
                && info["breakMode"] == "unhandled",
            "{info}"
        );
        client.go("continue");
    }
    let thread = client.event("stopped")["threadId"].take();
    let page =
        client.ask("stackTrace", json!({ "threadId": thread, "startFrame": 100, "levels": 2 }));
    assert!(page["totalFrames"].as_u64().unwrap() > 10_000);
    assert_eq!(column(&page["stackFrames"], "name"), json!(["deep", "deep"]));
    assert_eq!(client.go("continue").finish(), 1);

    let text = "local a = 1\npcall(function()\n  error('caught')\nend)";
    let (mut client, _) = Client::launch("caught", text, &[], json!([1]));
    client.stop("breakpoint");
    client.ask("setExceptionBreakpoints", json!({ "filters": ["all", "uncaught"] }));
    assert_eq!(client.go("continue").stop("exception"), 3);
    assert_eq!(client.go("continue").finish(), 0);
}

#[test]
fn a_zipped_mod_shows_its_text_and_its_own_globals() {
    let init = "rain = 3\nHooks:Add('Update', 1, function(dt)\n  rain = rain + 1\n  print(rain, ('x'):shout())\nend)\nfunction string.shout(s) return s .. '!' end";
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [("mod.toml", "name = 'weather'\nversion = '1.0.0'"), ("init.lua", init)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let package = script("debugger/zipped/weather.zip", zip.finish().unwrap().into_inner());
    let mods = package.parent().unwrap().to_str().unwrap();
    let mut client = Client::start(&["--frames", "2", "--mods", mods, "--mod-time-limit", "500ms"]);
    assert_eq!(client.break_at(package.join("init.lua"), json!([3]))[0]["reason"], "pending");
    client.ask("launch", json!({}));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.event("breakpoint")["breakpoint"]["verified"], true);
    assert_eq!(client.stop("breakpoint"), 3);

    let source = client.frames[0]["source"].clone();
    assert_eq!(
        client.ask("source", json!({ "sourceReference": source["sourceReference"] }))["content"],
        init
    );
    let globals = client.scope(0, 2);
    assert!(client.list(&globals, json!({})).contains("rain=3"));
    assert_eq!(client.evaluate("('y'):shout()"), "\"y!\"");
    client.refused("evaluate", client.in_frame(0, "while true do end", "repl"), "time limit");
    client.evaluate("rain = 10");
    client.ask(
        "setBreakpoints",
        json!({ "source": source, "breakpoints": [{ "line": 4, "hitCondition": "2" }] }),
    );
    assert_eq!(
        (client.go("continue").stop("breakpoint"), client.evaluate("rain")),
        (4, "12".into())
    );
    assert_eq!(client.go("continue").finish(), 0);
    assert_eq!(client.output["stdout"], "11\tx!\n12\tx!\n");
}
