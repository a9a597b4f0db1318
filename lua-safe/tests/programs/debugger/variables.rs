//! Looking at values, evaluating and assigning.

use super::client::Client;
use serde_json::{Value, json};

#[test]
fn frames_have_variables_that_can_be_evaluated_and_assigned() {
    let text = "local total, shared = 1, 0
        local function bump() shared = shared + 1 end
        local function inner(a, ...)
          local x, bytes = 1 / 3, 'é\\255\\0\\n\"'
          local x = select('#', ...) + total
          print(a, x, total)
        end
        local own = 'outer'
        inner(nil, 1e100, false)
        print(own, shared, gold)";
    let (mut client, _) = Client::launch("frames", text, &[], json!([6]));
    client.stop("breakpoint");
    let [locals, upvalues, globals] = [0, 1, 2].map(|index| client.scope(0, index));
    assert_eq!(
        client.list(&locals, json!({})),
        r#"a=nil bytes="é\255\000\n\"" x=3 ...={1e+100, false}"#
    );
    assert_eq!(client.list(&upvalues, json!({})), "total=1");
    assert_eq!(client.evaluate("x / 9, a, total == 1 -- note"), "0.33333333333333, nil, true");
    assert_eq!(client.evaluate("select(2, ...)"), "false");
    assert_eq!(client.evaluate("gold = x"), "");

    for (holder, name, value, shown) in [
        (&locals, "a", "x + 1", "4"),
        (&upvalues, "total", "'t'", "\"t\""),
        (&globals, "gold", "gold * 2", "6"),
    ] {
        let arguments = json!({ "variablesReference": holder["variablesReference"], "name": name, "value": value });
        assert_eq!(client.ask("setVariable", arguments)["value"], shown);
    }
    let arguments = json!({ "expression": "x", "value": "-x", "frameId": client.frames[0]["id"] });
    assert_eq!(client.ask("setExpression", arguments)["value"], "-3");
    client.ask(
        "evaluate",
        client.in_frame(1, "bump(); own = own .. shared; shared = shared * 5", "repl"),
    );
    client.refused("evaluate", client.in_frame(0, "x +", "watch"), "near '<eof>'");
    client.refused("evaluate", client.in_frame(0, "own.field", "watch"), "attempt to index");
    client.refused("evaluate", client.in_frame(0, "coroutine.yield()", "repl"), "yield");
    assert_eq!(client.go("continue").finish(), 0);
    assert_eq!(client.output["stdout"], "4\t-3\tt\nouter1\t5\t6\n");
}

#[test]
fn tables_open_page_by_page() {
    let text = "local t = { b = 1, a = 2, ['two words'] = 3, [0.5] = 4 }\nfor i = 1, 10002 do t[i] = -i end\nprint(t[7], t['two words'])";
    let (mut client, _) = Client::launch("pages", text, &[], json!([3]));
    client.stop("breakpoint");
    let t = client.ask("evaluate", client.in_frame(0, "t", "watch"));
    assert_eq!((&t["indexedVariables"], &t["namedVariables"]), (&json!(10_002), &json!(4)));
    for (page, expected) in [
        (json!({ "filter": "indexed", "start": 5000, "count": 2 }), "[5001]=-5001 [5002]=-5002"),
        (json!({ "filter": "indexed", "start": 10_001, "count": 9 }), "[10002]=-10002"),
        (json!({ "filter": "named" }), r#"a=2 b=1 ["two words"]=3 [0.5]=4"#),
        (json!({ "filter": "named", "start": 1, "count": 1 }), "b=1"),
        (json!({ "start": 10_001, "count": 2 }), "[10002]=-10002 a=2"),
        (json!({ "start": u64::MAX, "count": u64::MAX }), ""),
    ] {
        assert_eq!(client.list(&t, page), expected);
    }
    let all = client.page(&t, json!({}));
    assert_eq!(client.page(&all[10_000], json!({})).len(), 6);
    for name in ["[7]", r#"["two words"]"#] {
        client.ask(
            "setVariable",
            json!({ "variablesReference": t["variablesReference"], "name": name, "value": "0" }),
        );
    }
    assert_eq!(client.go("continue").finish(), 0);
    assert_eq!(client.output["stdout"], "0\t0\n");
}

#[test]
fn looking_runs_no_script() {
    let text = "local function trap() print('ran') return 1 end
        local meta = { __index = trap, __tostring = trap, __len = trap, __pairs = trap, __eq = trap, __gc = trap }
        local t, u = setmetatable({ real = 1 }, meta), newproxy(true)
        for name in pairs(meta) do getmetatable(u)[name] = name ~= '__gc' and trap or nil end
        t.self, t[t], t[u] = t, u, t
        local done = true";
    let (mut client, _) = Client::launch("looking", text, &[], json!([6]));
    client.stop("breakpoint");
    let mut open: Vec<Value> = vec![client.scope(0, 0)];
    for _ in 0..3 {
        open.retain(|it| it["variablesReference"] != 0);
        open = open.iter().flat_map(|holder| client.page(holder, json!({}))).collect();
    }
    assert!(open.iter().any(|it| it["name"] == "__index"));
    assert_eq!(client.ask("evaluate", client.in_frame(0, "t.self.real", "hover"))["result"], "1");
    for text in ["t.missing", "u.x", "#u", "trap()", "tostring(t)"] {
        client.refused("evaluate", client.in_frame(0, text, "hover"), "would run a script");
    }
    assert_eq!(client.output["stdout"], "");
    assert_eq!(
        (client.evaluate("t.missing"), &client.output["stdout"]),
        ("1".into(), &json!("ran\n"))
    );
}

#[test]
fn maps_show_their_entries_and_variants_what_they_hold() {
    let text = "local map = VariantMap { Level = 3, ['two words'] = { 'a', 'b' }, [7] = VariantMap { On = true } }
        SubscribeToEvent('Update', function(_, data)
          print(map.Level, map[7]:Get().On)
        end)";
    let (mut client, _) = Client::launch("maps", text, &["--frames", "1"], json!([3]));
    client.stop("breakpoint");
    let assign = |holder: &Value, name: &str| json!({ "variablesReference": holder["variablesReference"], "name": name, "value": "4" });
    let data = client.ask("evaluate", client.in_frame(0, "data", "hover"));
    assert!(client.list(&data, json!({})).starts_with("TimeStep=0.01666"));
    let step = client.page(&data, json!({})).remove(0);
    client.refused("setVariable", assign(&step, "(value)"), "read-only");

    let map = client.ask("evaluate", client.in_frame(0, "map", "hover"));
    let listed = r#"Level=3 ["two words"]=StringVector [7]=VariantMap"#;
    assert_eq!(client.list(&map, json!({})), listed);
    let entries = client.page(&map, json!({}));
    assert!(client.list(&entries[1], json!({})).ends_with(r#"(value)={"a", "b"}"#));
    let inner = client.page(&entries[2], json!({})).pop().unwrap();
    assert_eq!(client.list(&inner, json!({})), "On=true");
    client.ask("setVariable", assign(&inner, "On"));
    client.ask("setVariable", assign(&entries[0], "(value)"));
    assert_eq!(client.go("continue").finish(), 0);
    assert_eq!(client.output["stdout"], "4\t4\n");
}
