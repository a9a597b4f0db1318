//! The tables that the host makes are marked, and to scripts they are plain tables.

use crate::{state, written};
use lua_safe::Owner;
use lua_safe::convert::Serde;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use std::cell::Cell;
use std::collections::BTreeMap;

fn edited(value: Value, script: &str) -> Value {
    let mut lua = state();
    let mut s = lua.scope();
    s.set_global("v", Serde(value)).unwrap();
    s.run(script).unwrap();
    s.global::<Serde<Value>>("v").unwrap().0
}

#[test]
fn scripts_see_no_mark() {
    let value = json!({ "list": [1, null], "none": null, "empty": [], "map": { "a": null } });
    let script = "assert(v.none == nil and #v.list == 1 and next(v.list, 1) == nil)
        assert(next(v.empty) == nil and next(v.map) == nil)
        for _, t in ipairs { v, v.list, v.empty, v.map } do
          assert(getmetatable(t) == nil)
          setmetatable(t, { __mode = 'k' })
        end
        collectgarbage()";
    assert_eq!(edited(value.clone(), script), value);
}

#[test]
fn scripts_see_the_name_of_a_variant_whose_data_is_null() {
    #[derive(serde::Serialize)]
    struct Outcome(Result<(), String>);
    written(Serde(Outcome(Ok(()))), "v == 'Ok'");
    written(Serde(Ok::<(), String>(())), "v == 'Ok'");
    written(Serde(&Some(Box::new(Ok::<(), String>(())))), "v == 'Ok'");
}

#[test]
fn what_a_script_changes_is_read() {
    for (before, script, after) in [
        (json!([1]), "table.remove(v)", json!([])),
        (json!({ "a": 1 }), "v.a = nil", json!({})),
        (json!([]), "v[1] = 5", json!([5])),
        (json!([]), "v.n = 5", json!({ "n": 5 })),
        (json!({}), "v[1] = 5", json!({ "1": 5 })),
        (json!({ "a": null }), "v.a = 1", json!({ "a": 1 })),
        (json!([1, 2, 3]), "v[2] = nil", json!([1, null, 3])),
        (json!([1, null, null]), "v[2] = 5", json!([1, 5, null])),
        (json!([1, null]), "v[3] = 5", json!([1, null, 5])),
        (json!([1, null]), "v[1] = nil", json!([])),
        (json!([1, null]), "v.n = 1", json!({ "1": 1, "n": 1 })),
        (json!([]), "v[1e9] = 1", json!({ "1000000000": 1 })),
        (json!({ "a": null }), "setmetatable(v, { __index = { a = 2 } })", json!({ "a": 2 })),
    ] {
        assert_eq!(edited(before, script), after, "{script}");
    }
}

#[test]
fn a_plain_list_is_marked_too() {
    let mut lua = state();
    let mut s = lua.scope();
    s.set_global("v", vec![vec![], vec![None, Some(1)]]).unwrap();
    assert_eq!(s.global::<Serde<Value>>("v").unwrap().0, json!([[], [null, 1]]));
}

#[test]
fn a_marked_value_is_read_once_whether_or_not_it_fits() {
    thread_local!(static READS: Cell<u32> = const { Cell::new(0) });
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Lists {
        Pairs(Vec<(Vec<u8>, BTreeMap<String, u8>)>),
    }
    struct Counted(usize);
    impl<'de> Deserialize<'de> for Counted {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            READS.set(READS.get() + 1);
            Lists::deserialize(deserializer).map(|Lists::Pairs(pairs)| Counted(pairs.len()))
        }
    }
    let mut lua = state();
    let mut s = lua.scope();
    s.set_global("right", Serde(vec![json!([[], {}]); 50])).unwrap();
    s.set_global("swapped", Serde(json!([[{}, []]]))).unwrap();
    assert_eq!(s.global::<Serde<Counted>>("right").unwrap().0.0, 50);
    assert!(s.global::<Serde<Counted>>("swapped").is_err());
    assert_eq!(READS.get(), 2);
}

#[test]
fn marks_are_collected_with_their_tables() {
    let mut lua = lua_safe::Lua::builder().memory_limit(2 << 20).build().unwrap();
    let mut s = lua.scope();
    s.register("make", || Serde(json!({ "a": null, "b": [null], "c": {} }))).unwrap();
    s.run("kept = make() for i = 1, 30000 do make() end").unwrap();
    let kept = s.global::<Serde<Value>>("kept").unwrap().0;
    assert_eq!(kept, json!({ "a": null, "b": [null], "c": {} }));
}

#[test]
fn a_mod_does_not_pay_for_the_marks_of_others() {
    let mut lua = state();
    let mut s = lua.scope();
    let environment = s.create_environment().unwrap();
    let guest = s.owner_of_environment(environment).unwrap().unwrap();
    // With these the table of marks is full, and the next one makes it double.
    s.set_global("many", Serde(vec![json!({}); 1 << 14])).unwrap();
    let before = [guest, Owner::GAME].map(|owner| s.memory_of(owner));
    s.set_memory_limit_of(guest, before[0] + 100_000).unwrap();
    s.acting_for(guest, |s| s.set(environment, "few", Serde(vec![json!({}); 10]))).unwrap();
    assert!(s.memory_of(Owner::GAME) > before[1] + 100_000);
}
