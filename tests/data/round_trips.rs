use crate::state;
use lua_safe::convert::{Id, Serde};
use lua_safe::{FromLua, ToLua};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, ToLua, FromLua, Serialize, Deserialize)]
enum Node {
    Empty,
    Number(f64),
    Text(Option<String>),
    Pair(i32, Option<bool>),
    Blob { id: Id, bytes: Vec<u8> },
    List(Vec<Node>),
    Named { parts: BTreeMap<String, Node>, slots: BTreeMap<i16, char> },
}

fn node() -> impl Strategy<Value = Node> {
    let leaf = prop_oneof![
        Just(Node::Empty),
        any::<f64>().prop_map(Node::Number),
        any::<Option<String>>().prop_map(Node::Text),
        any::<(i32, Option<bool>)>().prop_map(|(a, b)| Node::Pair(a, b)),
        any::<(u64, Vec<u8>)>().prop_map(|(id, bytes)| Node::Blob { id: Id(id), bytes }),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        let slots = btree_map(-2..4_i16, any::<char>(), 0..4);
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Node::List),
            (btree_map(any::<String>(), inner, 0..4), slots)
                .prop_map(|(parts, slots)| Node::Named { parts, slots }),
        ]
    })
}

/// Serde reads each of these without saying which kind of table it wants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Buffered {
    Lists { a: Vec<u8>, b: Vec<Vec<u8>> },
    Maps { a: BTreeMap<u8, u8>, b: BTreeMap<String, Vec<u8>> },
}

fn buffered() -> impl Strategy<Value = Buffered> {
    let list = || vec(any::<u8>(), 0..2);
    prop_oneof![
        (list(), vec(list(), 0..3)).prop_map(|(a, b)| Buffered::Lists { a, b }),
        (btree_map(0..3_u8, any::<u8>(), 0..3), btree_map("[a-c]", list(), 0..3))
            .prop_map(|(a, b)| Buffered::Maps { a, b }),
    ]
}

/// As an argument and a result, and then once more from the host.
fn there_and_back<T: ToLua + FromLua + 'static>(value: T) -> T {
    let mut lua = state();
    let mut s = lua.scope();
    s.register("echo", |value: T| value).unwrap();
    s.call_global("echo", value).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn derived_data_comes_back_as_it_was(value in node()) {
        prop_assert_eq!(there_and_back(value.clone()), value);
    }

    #[test]
    fn serde_data_comes_back_as_it_was(value in node()) {
        prop_assert_eq!(there_and_back(Serde(value.clone())).0, value);
    }

    #[test]
    fn data_that_serde_buffers_comes_back_as_it_was(values in vec(buffered(), 0..12)) {
        prop_assert_eq!(there_and_back(Serde(values.clone())).0, values);
    }

    #[test]
    fn a_wide_integer_comes_back_whole_or_is_refused(number in any::<i64>(), shift in 0..16) {
        let number = number >> shift;
        let mut lua = state();
        let mut s = lua.scope();
        match s.create(Serde(number)) {
            Ok(value) => prop_assert_eq!(s.read::<Serde<i64>>(value).unwrap().0, number),
            Err(_) => prop_assert_ne!(number as f64 as i128, i128::from(number)),
        }
    }
}
