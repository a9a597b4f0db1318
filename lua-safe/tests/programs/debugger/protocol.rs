//! Launching, ending, output, and messages that are wrong.

use super::client::Client;
use crate::{command, script};
use serde_json::json;

#[test]
fn a_script_is_launched_with_its_arguments_and_folder_in_either_order() {
    script("debugger/launch here/util.lua", "return 'found'");
    let main =
        script("debugger/launch here/main.lua", "local u = require 'util'\nprint(u, arg[0], ...)");
    let launch = json!({ "program": "main.lua", "args": ["ü x", "-e"], "cwd": main.parent() });
    for is_launch_first in [true, false] {
        let mut client = Client::start(&[]);
        is_launch_first.then(|| client.ask("launch", launch.clone()));
        client.break_at("main.lua", json!([2]));
        client.ask("configurationDone", json!(null));
        (!is_launch_first).then(|| client.ask("launch", launch.clone()));
        assert_eq!(client.stop("breakpoint"), 2);
        assert_eq!(client.go("continue").finish(), 0);
        assert_eq!(client.output["stdout"], "found\tmain.lua\tü x\t-e\n");
    }
}

#[test]
fn a_launch_can_fail_stop_on_entry_or_not_debug() {
    let main = script("debugger/entry.lua", "-- intro\nprint(1)\nerror('no key')");
    let mut client = Client::start(&[]);
    client.refused("launch", json!({}), "needs a 'program'");
    client.refused("launch", json!({ "program": "none.lua" }), "none.lua");
    client.refused("launch", json!({ "program": main, "cwd": main }), "no folder");
    client.refused("launch", json!({ "program": main, "args": "a b" }), "list of strings");
    client.refused("attach", json!({}), "--attach");
    client.ask("launch", json!({ "program": main, "stopOnEntry": true }));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.stop("entry"), 2);
    client.leave();
    assert_eq!(client.output["stdout"], "");

    let mut client = Client::start(&[]);
    client.break_at(&main, json!([2]));
    client.ask("setExceptionBreakpoints", json!({ "filters": ["all"] }));
    client.ask("launch", json!({ "program": main, "stopOnEntry": true, "noDebug": true }));
    assert_eq!(client.finish(), 1);
    assert!(client.output["stderr"].as_str().unwrap().contains("entry.lua:3: no key"));
}

#[test]
fn limits_apply_but_not_to_the_time_at_a_breakpoint() {
    let text = "for i = 1, 1e4 do end\nx = 1\nfor i = 1, 1e5 do end print('on')\nwhile true do end";
    let (mut client, _) = Client::launch("limit", text, &["--time-limit", "500ms"], json!([2]));
    client.stop("breakpoint");
    client.refused("evaluate", client.in_frame(0, "while true do end", "repl"), "time limit");
    assert_eq!(client.go("continue").finish(), 3);
    assert_eq!(client.output["stdout"], "on\n");

    let text = "local list = {}\npcall(function() while true do list = { list } end end)\nfull = { {}, {}, ('x'):rep(9999) }";
    let (mut client, _) = Client::launch("memory", text, &["--memory-limit", "1M"], json!([3]));
    client.stop("breakpoint");
    assert_eq!(client.evaluate("#('x'):rep(1e6)"), "1000000");
    assert_eq!(client.go("continue").finish(), 4);
}

#[test]
fn whatever_a_script_writes_comes_as_events_and_it_cannot_read_the_protocol() {
    let text = "io.write('a\\255', 'é') io.stderr:write('oops')\nassert(io.read('*a') == '')\n\
                os.execute('echo child') os.exit(7)";
    let (mut client, _) = Client::launch("trusted", text, &["--trusted"], json!([2]));
    client.stop("breakpoint");
    assert_eq!(
        (&client.output["stdout"], &client.output["stderr"]),
        (&json!("a\u{FFFD}é"), &json!("oops"))
    );
    assert_eq!(client.go("continue").finish(), 7);
    assert!(client.output["stdout"].as_str().unwrap().contains("child"));
}

#[test]
fn an_endless_loop_can_be_given_breakpoints_paused_and_left() {
    let text = "print('spinning')\nlocal n = 0\nwhile true do\n  n = n + 1\nend";
    let (mut client, main) = Client::launch("spin", text, &[], json!([]));
    while client.output["stdout"] == "" {
        client.next();
    }
    client.refused("stackTrace", json!({ "threadId": 1 }), "notStopped");
    assert_eq!(
        client.ask("evaluate", json!({ "expression": "_VERSION" }))["result"],
        "\"Lua 5.1\""
    );
    assert!((2..=4).contains(&client.go("pause").stop("pause")));
    client.go("continue").break_at(&main, json!([4]));
    assert_eq!(client.stop("breakpoint"), 4);
    client.break_at(&main, json!([]));
    client.go("continue").leave();
}

#[test]
fn lines_can_count_from_zero_and_paths_can_be_uris() {
    let main = script("debugger/für 100%/main.lua", "local a = 1\n\nprint(a)");
    let path = main.to_str().unwrap().replace('\\', "/");
    let uri = format!(
        "file:///{}",
        path.trim_start_matches('/').replace('%', "%25").replace(' ', "%20").replace('ü', "%C3%BC")
    );
    let mut client = Client::spawn(command().arg("--dap"));
    client.ask(
        "initialize",
        json!({ "linesStartAt1": false, "columnsStartAt1": false, "pathFormat": "uri" }),
    );
    client.event("initialized");
    assert_eq!(client.break_at(&uri, json!([1]))[0]["line"], 2);
    client.ask("launch", json!({ "program": uri }));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.stop("breakpoint"), 2);
    assert_eq!(
        (&client.frames[0]["column"], &client.frames[0]["source"]["path"]),
        (&json!(0), &json!(uri))
    );
}

#[test]
fn a_bad_or_oversized_message_gets_an_error_and_the_session_goes_on() {
    let (mut client, _) = Client::launch("bad", "local a = 5\nprint(a)", &[], json!([2]));
    client.stop("breakpoint");
    let framed = |text: &str| format!("Content-Length: {}\r\n\r\n{text}", text.len());
    for bytes in [
        framed("{nope"),
        framed(""),
        framed("[1]"),
        framed(r#"{"seq":"x","type":"request"}"#),
        framed(&"[".repeat(100_000)),
        framed(&" ".repeat(17 << 20)),
        "Content-Length: 99999999999999999999999\r\n\r\n".into(),
        "Content-Length: -1\r\n\r\n{}".into(),
        "Content-Length: 3\r\n\r\n{\"too\":\"long\"}".into(),
        "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".into(),
        "Content-Type: json\r\n\r\n{}".into(),
        "{\"seq\":1}\n".into(),
        "x".repeat(5000),
    ] {
        client.write(&bytes);
        assert_eq!(client.response()["success"], false, "{bytes:.60}");
        assert_eq!(client.evaluate("a"), "5", "{bytes:.60}");
    }
    client.write(format!("junk{}", framed(r#"{"seq":99,"type":"request","command":"threads"}"#)));
    let (first, second) = (client.response(), client.response());
    assert_eq!((&first["success"], &second["request_seq"]), (&json!(false), &json!(99)));
    client.refused("fly", json!({}), "not supported");
    client.refused("initialize", json!({}), "has come before");
    client.refused("scopes", json!({ "frameId": "top" }), "bad arguments");
    client.refused("scopes", json!({ "frameId": 999 }), "no frame");
    client.refused("variables", json!({ "variablesReference": 999 }), "no variable");
    client.refused("next", json!({ "threadId": 999 }), "no thread");
    client.refused("setBreakpoints", json!({ "source": {} }), "no path");
    client.refused("source", json!({ "sourceReference": 5 }), "not known");
    client.refused("exceptionInfo", json!({ "threadId": 1 }), "not at an error");
    assert_eq!(client.go("continue").finish(), 0);
}

#[test]
fn the_files_of_the_options_are_in_the_folder_of_the_launch() {
    let main = script("debugger/files/main.lua", "gold = 7");
    let folder = script("debugger/files/out/.keep", "").with_file_name("..");
    let launch = json!({ "program": "main.lua", "cwd": folder });
    let mut client =
        Client::start(&["--frames", "1", "--coverage", "out/lcov", "--write-snapshot", "out/game"]);
    client.refused("launch", json!({ "program": main }), "cannot write");
    client.ask("launch", launch);
    client.ask("configurationDone", json!({}));
    assert_eq!(client.finish(), 0);
    assert!(std::fs::read_to_string(folder.join("out/lcov")).unwrap().contains("DA:1,1"));

    let mut client = Client::start(&["--from-snapshot", "out/game"]);
    client.ask("launch", json!({ "cwd": folder }));
    client.ask("configurationDone", json!({}));
    assert_eq!(client.finish(), 0);
}
