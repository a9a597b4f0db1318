//! What `serde_json` takes there and back comes back from Lua too.

use crate::state;
use lua_safe::convert::Serde;
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt::Debug;

trait Data: Clone + Debug + PartialEq + Serialize + DeserializeOwned {}
impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned> Data for T {}

macro_rules! data {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

data! {
    struct Unit;
    struct Newtype<T>(T);
    struct Named<T> { field: T }
    enum External<T> { Bare, One(T), Two(T, T), Named { field: T }, NoItems(), NoFields {} }
    #[serde(tag = "type")]
    enum Internal<T> { Bare, Named { field: T }, One(Named<T>), Nothing(Unit) }
    #[serde(tag = "t", content = "c")]
    enum Adjacent<T> { Bare, One(T), Two(T, T), Named { field: T } }
    #[serde(untagged)]
    enum Untagged<T> { One(T) }
    #[serde(untagged)]
    enum Shapes { Null(Unit), Text(String), Map(BTreeMap<String, ()>), List(Vec<()>), Ids(BTreeMap<u8, bool>) }
    struct Flat<T> { id: u8, #[serde(flatten)] rest: T }
    /// A null is not the same as no field.
    struct Preset { #[serde(default = "seven")] limit: Option<u8>, unit: () }
    enum Node {
        Json(Value),
        Outcome(Result<(), String>),
        Shapes(Shapes),
        Preset(Preset),
        Unit(Unit),
        Maybe(Option<Box<Node>>),
        List(Vec<Option<Node>>),
        Map(BTreeMap<String, Option<Node>>),
        Ids(BTreeMap<i8, Option<Node>>),
        External(Box<External<Option<Node>>>),
        Internal(Box<Internal<Option<Node>>>),
        Adjacent(Box<Adjacent<Option<Node>>>),
        Untagged(Box<Untagged<Option<Node>>>),
        Flat(Box<Flat<External<Option<Node>>>>),
    }
}

fn seven() -> Option<u8> {
    Some(7)
}

fn through_lua<T: Data, U: Data>(value: &T) -> lua_safe::Result<U> {
    let mut lua = state();
    let mut s = lua.scope();
    s.set_global("v", Serde(value))?;
    s.run("collectgarbage()")?;
    Ok(s.global::<Serde<U>>("v")?.0)
}

/// Says whether `serde_json` takes the value there and back, and if so asserts that Lua does.
#[track_caller]
fn check<T: Data>(value: T) -> bool {
    let Ok(text) = serde_json::to_string(&value) else { return false };
    if serde_json::from_str::<T>(&text).ok().as_ref() != Some(&value) {
        return false;
    }
    match through_lua::<T, T>(&value) {
        Ok(back) => assert_eq!(back, value, "{text}"),
        Err(error) => panic!("{error}: {text} as {}", std::any::type_name::<T>()),
    }
    true
}

/// Checks the value alone, and under every way of tagging and flattening. Counts those that JSON takes.
#[track_caller]
fn check_everywhere<T: Data>(value: T) -> usize {
    let v = || value.clone();
    let taken = [
        check(v()),
        check(Newtype(v())),
        check(vec![v(), v()]),
        check(External::One(v())),
        check(External::Two(v(), v())),
        check(External::Named { field: v() }),
        check(Internal::Named { field: v() }),
        check(Internal::One(Named { field: v() })),
        check(Adjacent::One(v())),
        check(Adjacent::Two(v(), v())),
        check(Adjacent::Named { field: v() }),
        check(Untagged::One(v())),
        check(Untagged::One(External::One(v()))),
        check(Flat { id: 1, rest: v() }),
        check(Flat { id: 1, rest: Named { field: v() } }),
        check(Flat { id: 1, rest: BTreeMap::from([("key".to_owned(), v())]) }),
        check(Flat { id: 1, rest: External::One(v()) }),
        check(Flat { id: 1, rest: Internal::Named { field: v() } }),
        check(Flat { id: 1, rest: Adjacent::One(v()) }),
    ];
    taken.into_iter().filter(|taken| *taken).count()
}

fn json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        3 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => (-(1_i64 << 53)..=1 << 53).prop_map(Value::from),
        1 => any::<i16>().prop_map(|n| Value::from(f64::from(n) + 0.25)),
        1 => "[a1é\\x00]{0,2}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map("[a12_]{0,2}", inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn node() -> impl Strategy<Value = Node> {
    let shapes = prop_oneof![
        Just(Shapes::Null(Unit)),
        Just(Shapes::Text("Ok".to_owned())),
        btree_map("[a1]", Just(()), 0..2).prop_map(Shapes::Map),
        vec(Just(()), 0..3).prop_map(Shapes::List),
    ];
    let leaf = prop_oneof![
        json().prop_map(Node::Json),
        Just(Node::Outcome(Ok(()))),
        Just(Node::Unit(Unit)),
        shapes.prop_map(Node::Shapes),
        option::of(0..9_u8).prop_map(|limit| Node::Preset(Preset { limit, unit: () })),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        let part = || option::of(inner.clone());
        let external = || {
            (0..6, part(), part()).prop_map(|(which, a, b)| match which {
                0 => External::Bare,
                1 => External::One(a),
                2 => External::Two(a, b),
                3 => External::Named { field: a },
                4 => External::NoItems(),
                _ => External::NoFields {},
            })
        };
        let internal = (0..4, part()).prop_map(|(which, field)| match which {
            0 => Internal::Bare,
            1 => Internal::Named { field },
            2 => Internal::One(Named { field }),
            _ => Internal::Nothing(Unit),
        });
        let adjacent = (0..4, part(), part()).prop_map(|(which, a, b)| match which {
            0 => Adjacent::Bare,
            1 => Adjacent::One(a),
            2 => Adjacent::Two(a, b),
            _ => Adjacent::Named { field: a },
        });
        prop_oneof![
            part().prop_map(|node| Node::Maybe(node.map(Box::new))),
            vec(part(), 0..4).prop_map(Node::List),
            btree_map("[a1]{0,2}", part(), 0..3).prop_map(Node::Map),
            btree_map(0..4_i8, part(), 0..3).prop_map(Node::Ids),
            external().prop_map(|it| Node::External(it.into())),
            internal.prop_map(|it| Node::Internal(it.into())),
            adjacent.prop_map(|it| Node::Adjacent(it.into())),
            part().prop_map(|it| Node::Untagged(Untagged::One(it).into())),
            external().prop_map(|rest| Node::Flat(Flat { id: 2, rest }.into())),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_json_comes_back(value in json()) {
        prop_assert!(check_everywhere(value) >= 18);
    }

    #[test]
    fn typed_values_come_back(value in node()) {
        prop_assume!(check_everywhere(value) > 0);
    }

    #[test]
    fn a_typed_value_read_without_its_type_is_its_json(value in node()) {
        let list = vec![value];
        prop_assert_eq!(through_lua::<_, Value>(&list).unwrap(), serde_json::to_value(&list).unwrap());
    }
}

#[test]
fn nulls_units_and_empty_values_come_back_at_any_place() {
    let counts = [
        check_everywhere(()),
        check_everywhere(Unit),
        check_everywhere(None::<u8>),
        check_everywhere((1_u8, None::<u8>)),
        check_everywhere(Ok::<(), String>(())),
        check_everywhere(Preset { limit: None, unit: () }),
        check_everywhere(json!({ "slots": [1, null], "owner": null, "items": [], "options": {} })),
    ];
    assert!(counts.iter().all(|count| *count >= 18), "{counts:?}");
    assert!(check(BTreeMap::from([(true, ()), (false, ())])));
    assert!(check([vec![None; 5000], vec![Some(1)], vec![None; 5000]].concat()));
}

#[test]
fn some_of_a_unit_struct_comes_back_although_json_loses_it() {
    let value = Internal::Named { field: Some(Unit) };
    assert_eq!(through_lua::<_, Internal<Option<Unit>>>(&value).unwrap(), value);
}

#[test]
fn a_whole_float_without_a_type_is_an_integer() {
    assert_eq!(through_lua::<_, Value>(&json!([2.0, 2.5])).unwrap(), json!([2, 2.5]));
}

#[test]
fn number_keys_that_are_no_list_become_a_map() {
    for (source, right) in [
        ("{ [2] = 'a' }", json!({ "2": "a" })),
        ("{ [1001] = 'a' }", json!({ "1001": "a" })),
        ("{ [5000] = 'a' }", json!({ "5000": "a" })),
        ("{ [2^53] = 'a' }", json!({ "9007199254740992": "a" })),
        ("{ 'a', nil, 'c' }", json!({ "1": "a", "3": "c" })),
        ("{ 'a', n = 1 }", json!({ "1": "a", "n": 1 })),
        ("{ [0] = 'a', [-1] = 'b', [1.5] = 'c' }", json!({ "0": "a", "-1": "b", "1.5": "c" })),
        ("{ [2] = 'b', [1] = 'a' }", json!(["a", "b"])),
    ] {
        assert_eq!(crate::read::<Serde<Value>>(source).0, right, "{source}");
        let tagged = format!("{{ type = 'Named', field = {source} }}");
        assert_eq!(
            crate::read::<Serde<Internal<Value>>>(&tagged).0,
            Internal::Named { field: right }
        );
    }
    let holes = "{ type = 'Named', field = { 1, nil, 3 } }";
    let field = vec![Some(1), None, Some(3)];
    assert_eq!(crate::read::<Serde<Internal<Vec<Option<u8>>>>>(holes).0, Internal::Named { field });
}
