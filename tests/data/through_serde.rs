use crate::{on_a_small_stack, state, write_refusal, written};
use lua_safe::ErrorKind;
use lua_safe::convert::{Id, MAX_DEPTH, Serde};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Debug;

#[track_caller]
fn read<T: DeserializeOwned>(expression: &str) -> T {
    crate::read::<Serde<T>>(expression).0
}

#[track_caller]
fn refusal<T: DeserializeOwned + Debug>(source: &str) -> String {
    crate::refusal::<Serde<T>>(source)
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Loot {
    name: String,
    count: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Stop,
    Follow(Option<String>),
    Move(i32, i32),
    Attack { target: u64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Tree {
    Number(f64),
    Text(String),
    List(Vec<Option<Tree>>),
    Map(BTreeMap<String, Tree>),
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Parts {
    tags: Vec<String>,
    stats: BTreeMap<String, u8>,
    slots: BTreeMap<u8, bool>,
    hp: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Entity {
    name: String,
    #[serde(flatten)]
    parts: Parts,
}

#[test]
fn numbers_and_types_are_strict() {
    assert_eq!(refusal::<u8>("v = 300"), "at v: expected an integer from 0 to 255, got 300");
    assert!(refusal::<i32>("v = 2.5").ends_with("got 2.5"));
    assert!(refusal::<u32>("v = 9007199254740991").ends_with("got 9007199254740991"));
    assert!(refusal::<i64>("v = 0/0").ends_with("got NaN"));
    assert_eq!(refusal::<f64>("v = '3'"), "at v: expected a number, got string");
    assert_eq!(refusal::<String>("v = 3"), "at v: expected a string, got number");
    assert_eq!(refusal::<bool>("v = nil"), "at v: expected a boolean, got nil");
    assert_eq!(refusal::<Tree>("v = { print }"), "at v[1]: expected plain data, got function");
}

#[test]
fn a_wide_integer_is_never_rounded() {
    let message = write_refusal(Serde([Order::Attack { target: (1 << 53) + 1 }]));
    assert!(
        message.starts_with("at v[1].Attack.target: a Lua number cannot hold 9007199254740993")
    );
    written(Serde([Id(u64::MAX)]), "v[1] == '18446744073709551615'");
    assert_eq!(read::<Id>("'18446744073709551615'"), Id(u64::MAX));
    assert!(refusal::<Id>("v = '007'").contains("expected an id"));
}

#[test]
fn negative_zero_keeps_its_sign_also_when_untagged() {
    let Tree::Number(zero) = read("tonumber('-0')") else { panic!("not a number") };
    assert!(zero.is_sign_negative());
    written(Serde(-0.0), "1 / v < 0");
}

#[test]
fn bytes_are_kept_and_are_no_text() {
    assert_eq!(read::<Vec<u8>>("'a\\0\\255'"), b"a\0\xff");
    assert_eq!(read::<Vec<u8>>("{ 1, 2 }"), [1, 2]);
    assert_eq!(read::<CString>("'a\\255'").as_bytes(), b"a\xff");
    written(Serde(c"a\xff"), "v == 'a\\255'");
    assert!(refusal::<String>("v = 'ab\\255'").ends_with("0xFF at offset 2"));
    assert_eq!(refusal::<Vec<u16>>("v = 'ab'"), "at v: expected a table, got string");
}

#[test]
fn an_array_may_have_holes_but_no_other_keys() {
    assert_eq!(read::<Vec<Option<u8>>>("{ 1, nil, 3 }"), [Some(1), None, Some(3)]);
    assert_eq!(
        refusal::<Vec<String>>("v = { 'a', nil, 'c' }"),
        "at v[2]: expected a string, got nil"
    );
    assert!(refusal::<Vec<u8>>("v = { 1, 2, x = 3 }").ends_with("a table with the key x"));
    assert!(refusal::<Vec<Option<bool>>>("v = { [1e9] = true }").contains("too sparse"));
    assert_eq!(refusal::<(u8, u8)>("v = { 1, 2, 3 }"), "at v: expected 2 items, got 3");
    assert_eq!(read::<(u8, Option<u8>)>("{ 1 }"), (1, None));
}

#[test]
fn no_entry_is_dropped() {
    let message = refusal::<BTreeMap<String, String>>("v = { [1] = 'n', ['1'] = 's' }");
    assert_eq!(message, "at v[1]: bad key (two keys convert to the same one)");
    let all = [("1", 1.0), ("2", 2.0), ("x", 3.0)].map(|(k, n)| (k.to_owned(), Tree::Number(n)));
    assert_eq!(read::<Tree>("{ 1, 2, x = 3 }"), Tree::Map(all.into()));

    #[derive(Serialize)]
    struct Twice {
        name: u8,
        #[serde(flatten)]
        rest: BTreeMap<&'static str, u8>,
    }
    let twice = Twice { name: 1, rest: BTreeMap::from([("name", 2)]) };
    assert_eq!(write_refusal(Serde(twice)), "at v.name: two keys convert to the same one");
    assert!(write_refusal(Serde(BTreeMap::from([(None::<u8>, 1)]))).contains("nil"));
}

#[test]
fn a_struct_takes_named_fields_and_suggests_the_nearest() {
    let message = refusal::<Vec<Loot>>("v = { { name = 'a', cuont = 1 } }");
    assert_eq!(message, "at v[1]: unknown field 'cuont'; did you mean 'count'?");
    assert_eq!(refusal::<Loot>("v = { name = 'a' }"), "at v: missing field 'count'");
    assert_eq!(
        refusal::<Parts>("v = { {} }"),
        "at v: expected a table of named fields, got the key [1]"
    );
    assert_eq!(read::<Parts>("{ hp = 2, script = print, all = _G }").hp, 2);
}

#[test]
fn a_variant_is_its_name_or_a_table_with_that_key() {
    let orders = [Order::Stop, Order::Follow(None), Order::Move(1, 2), Order::Attack { target: 3 }];
    written(
        Serde(&orders),
        "v[1] == 'Stop' and v[2] == 'Follow' and v[3].Move[2] == 2 and v[4].Attack.target == 3",
    );
    assert_eq!(
        read::<Vec<Order>>(
            "{ 'Stop', 'Follow', { Move = { 1, 2 } }, { Attack = { target = 3 } } }"
        ),
        orders
    );
    assert_eq!(
        refusal::<Order>("v = 'Stpo'"),
        "at v: unknown variant 'Stpo'; did you mean 'Stop'?"
    );
    assert!(
        refusal::<Order>("v = { Move = { 1, 'x' } }")
            .starts_with("at v.Move[2]: expected an integer")
    );
    assert!(refusal::<Order>("v = { Follow = 'a', Stop = true }").ends_with("several keys"));
    assert!(refusal::<Order>("v = { 'a' }").ends_with("got the key [1]"));
}

#[test]
fn an_empty_table_is_whichever_a_flattened_field_needs() {
    let mut lua = state();
    let source = "local all = {}
        for i = 1, 500 do all[i] = { name = 'e', tags = {}, stats = {}, slots = { true }, hp = 3 } end
        return all";
    let Serde::<Vec<Entity>>(all) = lua.scope().eval(source).unwrap();
    let parts = Parts { slots: BTreeMap::from([(1, true)]), hp: 3, ..Parts::default() };
    assert_eq!((all.len(), &all[499].parts), (500, &parts));
}

#[test]
fn an_empty_table_is_whichever_a_tagged_or_untagged_variant_needs() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "type")]
    enum Step {
        Spawn { items: Vec<u8> },
        Set { items: BTreeMap<String, u8> },
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(untagged)]
    enum Lines {
        One(String),
        Many(Vec<String>),
    }
    let steps =
        read::<Vec<Step>>("{ { type = 'Spawn', items = {} }, { type = 'Set', items = {} } }");
    assert_eq!(steps, [Step::Spawn { items: vec![] }, Step::Set { items: BTreeMap::new() }]);
    assert_eq!(
        read::<Vec<Lines>>("{ 'a', {} }"),
        [Lines::One("a".to_owned()), Lines::Many(vec![])]
    );
}

#[test]
fn one_buffered_value_can_have_many_empty_tables_of_both_kinds() {
    type Map = BTreeMap<String, u8>;
    #[derive(Debug, Default, PartialEq, Deserialize)]
    struct Pair(Vec<u8>, Map);
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "type")]
    enum Level {
        Cave { pairs: Vec<Pair>, parts: Parts },
    }
    let pairs = "{ {}, {} }, ".repeat(20);
    let Level::Cave { pairs, parts } = read(&format!(
        "{{ type = 'Cave', pairs = {{ {pairs} }}, parts = {{ tags = {{}}, stats = {{}} }} }}"
    ));
    assert_eq!((pairs.len(), parts), (20, Parts::default()));
}

#[test]
fn nested_values_that_each_need_another_try_do_not_multiply_the_work() {
    #[derive(Deserialize)]
    struct Node {
        child: Option<Box<Node>>,
        #[serde(flatten)]
        parts: Parts,
    }
    let source = "local v for i = 1, 60 do v = { child = v, tags = {}, hp = i } end return v";
    let Serde::<Node>(root) = state().scope().eval(source).unwrap();
    assert_eq!(root.child.unwrap().parts.hp, 59);
}

#[test]
fn an_empty_table_does_not_hide_the_real_error() {
    let message = refusal::<Vec<Entity>>("v = { { name = 'e', tags = {}, stats = {}, hp = 300 } }");
    assert_eq!(message, "at v[1]: expected u8, got 300");
}

#[test]
fn cycles_and_shared_parts_are_bounded() {
    assert_eq!(refusal::<Tree>("v = { a = {} } v.a.b = v"), "at v.a.b: the table contains itself");
    assert!(
        refusal::<Tree>("v = {} for i = 1, 60 do v = { v, v } end").contains("too large to copy")
    );
    let one_string = "v = {} local s = ('x'):rep(1e6) for i = 1, 1e4 do v[i] = s end";
    assert!(refusal::<Vec<String>>(one_string).contains("too large to copy"));
}

#[test]
fn reading_is_charged_to_the_budget() {
    let mut lua = state();
    let mut s = lua.scope();
    s.register("load_level", |_: Serde<Vec<Vec<u8>>>| ()).unwrap();
    s.run("level = { {} } for i = 1, 300 do level[i] = level[1] level[1][i] = 1 end").unwrap();
    s.set_budget(lua_safe::Budget::Work(20_000));
    assert_eq!(s.run("load_level(level)").unwrap_err().kind(), ErrorKind::TimeLimit);
}

#[test]
fn the_stated_depth_crosses_and_one_more_is_refused() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Link {
        next: Option<Box<Link>>,
    }
    let chain =
        |len| (1..len).fold(Link { next: None }, |link, _| Link { next: Some(link.into()) });
    on_a_small_stack(move || {
        let mut lua = state();
        let mut s = lua.scope();
        s.register("echo", |link: Serde<Link>| link).unwrap();
        s.set_global("v", Serde(chain(MAX_DEPTH))).unwrap();
        s.run("v = echo(v)").unwrap();
        s.global::<Serde<Link>>("v").unwrap();
        let nested = "v = {} for i = 1, 1e4 do v = { next = v } end";
        assert!(refusal::<Link>(nested).ends_with("nested more than 128 deep"));
        assert!(refusal::<Tree>(nested).ends_with("nested more than 128 deep"));
        assert!(write_refusal(Serde(chain(MAX_DEPTH + 1))).ends_with("nested more than 128 deep"));
    });
}

#[test]
fn a_rust_value_without_an_end_is_refused() {
    struct Endless;
    impl Serialize for Endless {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_some(self)
        }
    }
    #[derive(Debug, Deserialize)]
    struct Count(#[allow(dead_code)] Option<Box<Count>>);
    on_a_small_stack(|| {
        assert!(write_refusal(Serde(Endless)).contains("nested more than"));
        assert!(refusal::<Count>("v = 1").contains("nested more than"));
    });
}
