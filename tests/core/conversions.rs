//! Conversions are strict, lose nothing, and are bounded.

use crate::{assert_fails, message};
use lua_safe::convert::{Coerced, Id, MAX_DEPTH, Truncated, Truthy};
use lua_safe::{Chunk, FromLua, Local, Lua, Result, Scope, ToLua, Value, Variadic};
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;

fn from<T: FromLua>(expression: &str) -> Result<T> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let value: Local = s.eval(format!("return {expression}"))?;
    s.read(value)
}

fn there_and_back<T: ToLua + FromLua>(value: T) -> Result<T> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let echo = s.compile("collectgarbage() return ...")?;
    s.call(echo, value)
}

#[track_caller]
fn assert_round_trip<T: ToLua + FromLua + Clone + PartialEq + Debug>(value: &T) {
    assert_eq!(&there_and_back(value.clone()).unwrap(), value);
}

#[derive(Debug)]
struct Tree(Vec<Tree>);

impl FromLua for Tree {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        s.read(value).map(Tree)
    }
}

#[test]
fn an_integer_is_never_rounded_or_wrapped() {
    assert_eq!(
        message(from::<i32>("2.5")),
        "expected an integer from -2147483648 to 2147483647, got 2.5"
    );
    assert_eq!(message(from::<u8>("300")), "expected an integer from 0 to 255, got 300");
    assert_fails(from::<u32>("-1"), &["0 to 4294967295", "got -1"]);
    assert_fails(from::<i64>("0/0"), &["NaN"]);
    assert_fails(from::<i64>("1/0"), &["inf"]);
    assert_fails(from::<i64>("2^63"), &["got 9223372036854775808"]);
    assert_fails(from::<u64>("2^64"), &["got 18446744073709551616"]);
    assert_fails(from::<f32>("1e300"), &["got 1e300"]);
    assert_eq!(from::<i64>("-2^63").unwrap(), i64::MIN);
}

#[test]
fn types_are_not_coerced_unless_asked_for() -> Result<()> {
    assert_eq!(message(from::<f64>("'3'")), "expected a number, got string");
    assert_eq!(message(from::<String>("3")), "expected a string, got number");
    assert_eq!(message(from::<bool>("nil")), "expected a boolean, got nil");
    assert_eq!(from::<Coerced<u8>>("' 0x10 '")?.0, 16);
    assert_eq!(from::<Coerced<String>>("3.5")?.0, "3.5");
    assert_eq!(from::<Coerced<Truncated<i32>>>("'-2.9'")?.0.0, -2);
    assert!(from::<Coerced<f64>>("'three'").is_err() && from::<Truncated<u8>>("256.5").is_err());
    assert_eq!(
        [from::<Truthy>("nil")?, from("false")?, from("0")?, from("''")?],
        [false, false, true, true].map(Truthy)
    );
    Ok(())
}

#[test]
fn an_integer_that_a_double_cannot_hold_stays_out_of_lua() {
    assert_fails(there_and_back((1_i64 << 53) + 1), &["9007199254740993", "Id"]);
    assert!(there_and_back(i64::MAX).is_err() && there_and_back(u64::MAX).is_err());
    assert_fails(there_and_back(vec![1, u64::MAX]), &["at [2]"]);
    assert_round_trip(&(1_u64 << 63));
}

#[test]
fn an_id_is_carried_whole() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let check = s.compile(
        "local a, same, next = ...; return a == same, a == next, ({ [a] = 1 })[same], tostring(a)",
    )?;
    let seen: (bool, bool, i32, String) =
        s.call(check, (Id(u64::MAX - 1), Id(u64::MAX - 1), Id(u64::MAX)))?;
    assert_eq!(seen, (true, false, 1, "18446744073709551614".to_owned()));
    assert!(from::<Id>("5").is_err() && from::<Id>("'05'").is_err() && from::<Id>("'-1'").is_err());
    Ok(())
}

#[test]
fn numbers_are_shown_with_all_their_digits() -> Result<()> {
    assert_fails(from::<u8>("9007199254740991"), &["got 9007199254740991"]);
    assert_eq!(format!("{:?}", from::<Value>("9007199254740991")?), "Number(9007199254740991)");
    assert_fails(from::<Value>("error(9007199254740991, 0)"), &["9007199254740991"]);
    Ok(())
}

#[test]
fn negative_zero_keeps_its_sign() -> Result<()> {
    assert!(
        there_and_back(-0.0_f64)?.is_sign_negative()
            && there_and_back(vec![-0.0_f32])?[0].is_sign_negative()
    );
    Ok(())
}

#[test]
fn bytes_that_are_not_text_are_kept_or_located() -> Result<()> {
    assert_eq!(from::<Vec<u8>>(r"'a\0\255'")?, b"a\0\xFF");
    assert_eq!(from::<Vec<u8>>("{ 1, 255 }")?, [1, 255]);
    assert_eq!(
        message(from::<String>(r"'ab\255'")),
        "expected a string of UTF-8, got the byte 0xFF at offset 2"
    );
    Ok(())
}

#[test]
fn holes_are_options_or_errors() -> Result<()> {
    let some = |text: &str| Some(text.to_owned());
    assert_eq!(from::<Vec<Option<String>>>("{ 'a', nil, 'c' }")?, [some("a"), None, some("c")]);
    assert_eq!(from::<Vec<Option<i32>>>("{ [3] = 1 }")?, [None, None, Some(1)]);
    assert_eq!(from::<[Option<i32>; 2]>("{ 1 }")?, [Some(1), None]);
    assert_eq!(
        message(from::<Vec<String>>("{ 'a', nil, 'c' }")),
        "at [2]: expected a string, got nil"
    );
    assert_eq!(message(from::<[i32; 2]>("{ 1, 2, 3 }")), "expected 2 items, got 3");
    Ok(())
}

#[test]
fn no_entry_is_dropped() {
    assert_eq!(
        message(from::<Vec<i32>>("{ 1, 2, x = 3 }")),
        "expected an array, got a table with the key x"
    );
    assert_fails(from::<Vec<i32>>("{ 1, [0] = 3 }"), &["[0]"]);
    assert_fails(from::<Vec<i32>>("{ 1, [1.5] = 3 }"), &["[1.5]"]);
    assert_fails(
        from::<HashMap<String, String>>("{ [1] = 'n', ['1'] = 's' }"),
        &["at [1]: bad key"],
    );
    assert_fails(
        from::<HashMap<Coerced<String>, String>>("{ [1] = 'n', ['1'] = 's' }"),
        &["two keys"],
    );
    assert_fails(from::<HashSet<String>>("{ 'a' }"), &["at [1]"]);
}

#[test]
fn a_sparse_array_is_refused_before_anything_is_allocated() {
    assert_fails(from::<Vec<Option<bool>>>("{ [1e9] = true }"), &["too sparse", "1000000000"]);
    assert_fails(from::<Vec<Option<bool>>>("{ [1e300] = true }"), &["too sparse"]);
}

#[test]
fn a_tree_is_bounded_in_depth_and_size() -> Result<()> {
    let built =
        |body: &str| from::<Tree>(&format!("(function() local t = {{}} {body} return t end)()"));
    assert_eq!(message(built("t[1] = { {}, t }")), "at [1][2]: the table contains itself");
    assert_eq!(built(&format!("for i = 2, {MAX_DEPTH} do t = {{ t }} end"))?.0.len(), 1);
    assert_fails(built("for i = 1, 1e5 do t = { t } end"), &["at [1][1][1]", "more than 128 deep"]);
    assert_fails(built("for i = 1, 100 do t = { t, t } end"), &["too large", "32 MiB"]);
    assert_eq!(built("for i = 1, 10 do t = { t, t } end")?.0.len(), 2);
    Ok(())
}

#[test]
fn a_string_that_is_shared_over_and_over_is_bounded() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("join", |parts: Variadic<String>| parts.len())?;
    s.run("list = {} for i = 1, 5000 do list[i] = ('x'):rep(2^20) end")?;
    assert_fails(s.global::<Vec<String>>("list"), &["too large"]);
    assert_fails(s.run("join(unpack(list))"), &["too large"]);
    Ok(())
}

#[test]
fn a_wrong_value_deep_in_an_argument_is_found_by_its_path() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("spawn", |_: &str, _: HashMap<String, Vec<BTreeMap<String, i32>>>| ())?;
    let script =
        Chunk::new("\nspawn('orc', { loot = { {}, {}, { count = 2.5 } } })").name("npc.lua");
    assert_eq!(
        message(s.run(script)),
        "npc.lua:2: bad argument #2 to 'spawn' (at loot[3].count: expected an integer from -2147483648 to 2147483647, got 2.5)"
    );
    Ok(())
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn plain_values_round_trip(small: (i8, u16, i32, u32), flag: bool, letter: char, text: String, bytes: Vec<u8>, id: (u64, i64)) {
        assert_round_trip(&small.0);
        assert_round_trip(&small.1);
        assert_round_trip(&small.2);
        assert_round_trip(&small.3);
        assert_round_trip(&flag);
        assert_round_trip(&letter);
        assert_round_trip(&text);
        assert_round_trip(&bytes);
        assert_round_trip(&Id(id.0));
        assert_round_trip(&Id(id.1));
    }

    #[test]
    fn a_borrowed_string_is_text_exactly_when_it_is_utf_8(length in 1..20_usize, at: prop::sample::Index, byte: u8) {
        let mut bytes = vec![b'a'; length];
        bytes[at.index(length)] = byte;
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        let value = s.create(&bytes)?;
        prop_assert_eq!(s.read::<&str>(value).ok(), str::from_utf8(&bytes).ok());
    }

    #[test]
    fn floats_round_trip_bit_for_bit(bits: u64, narrow in prop::num::f32::ANY) {
        prop_assert_eq!(there_and_back(f64::from_bits(bits))?.to_bits(), bits);
        prop_assert!(narrow.is_nan() || there_and_back(narrow)?.to_bits() == narrow.to_bits());
    }

    #[test]
    fn a_wide_integer_round_trips_exactly_when_a_double_holds_it(bits: i64, shift in 0..20_u32) {
        let value: i64 = bits >> shift;
        let magnitude = value.unsigned_abs();
        let fits = 64 - magnitude.leading_zeros() <= 53 + magnitude.trailing_zeros();
        prop_assert_eq!(there_and_back(value).ok(), fits.then_some(value));
    }

    #[test]
    fn collections_round_trip(
        nested in prop::collection::vec(prop::collection::vec(any::<i32>(), 0..5), 0..5),
        map in prop::collection::hash_map(any::<String>(), prop::collection::vec(any::<String>(), 0..3), 0..6),
        sorted in prop::collection::btree_map(any::<i16>(), any::<bool>(), 0..20),
        set: BTreeSet<Vec<u8>>,
        queue: VecDeque<i16>,
        mut holes: Vec<Option<bool>>,
    ) {
        assert_round_trip(&nested);
        assert_round_trip(&map);
        assert_round_trip(&sorted);
        assert_round_trip(&set);
        assert_round_trip(&queue);
        holes.push(Some(true));
        assert_round_trip(&holes);
    }
}
