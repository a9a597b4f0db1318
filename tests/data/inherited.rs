//! Rust reads the fields that a script sees, also those that come through `__index`.

use crate::{read, refusal};
use lua_safe::FromLua;
use lua_safe::convert::Serde;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, PartialEq, FromLua, Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    price: u32,
    #[lua(default)]
    #[serde(default)]
    stack: u32,
    heal: Option<u32>,
}

const POTION: Item = Item { price: 30, stack: 20, heal: Some(5) };

#[derive(Debug, PartialEq, FromLua, Deserialize)]
#[serde(tag = "type")]
enum Thing {
    Potion { price: u32, heal: Option<u32> },
}

#[derive(Debug, PartialEq, Deserialize)]
struct Flat {
    #[serde(flatten)]
    item: Item,
}

/// An instance of a class that has a base, with methods in both.
const INSTANCE: &str = "(function()
    local Base = { price = 10, stack = 1, heal = 5, type = 'Potion', use = print }
    Base.__index = Base
    local Class = setmetatable({ stack = 20, super = Base, drink = print }, Base)
    Class.__index = Class
    return setmetatable({ price = 30 }, Class)
end)()";

#[test]
fn a_struct_takes_the_nearest_of_each_field() {
    let function = "setmetatable({ price = 30 }, { __index = function(_, key)
        return ({ stack = 20, heal = 5 })[key] end })";
    let table = "setmetatable({ price = 30 }, { __index = { price = 10, stack = 20, heal = 5 } })";
    for source in [table, INSTANCE, function] {
        assert_eq!(read::<Item>(source), POTION);
        assert_eq!(read::<Serde<Item>>(source).0, POTION);
    }
}

#[test]
fn a_tag_a_variant_and_a_tuple_can_be_inherited() {
    let potion = Thing::Potion { price: 30, heal: Some(5) };
    assert_eq!(read::<Thing>(INSTANCE), potion);
    assert_eq!(read::<Serde<Thing>>(INSTANCE).0, potion);
    assert_eq!(
        read::<Serde<Result<u8, u8>>>("setmetatable({}, { __index = { Ok = 1 } })").0,
        Ok(1)
    );
    assert_eq!(read::<Serde<(u8, u8)>>("setmetatable({ 1 }, { __index = { 8, 9 } })").0, (1, 9));
}

#[test]
fn where_no_fields_are_named_the_data_is_inherited_and_the_code_is_not() {
    assert_eq!(read::<Serde<Flat>>(INSTANCE).0.item, POTION);
    let all = json!({ "price": 30, "stack": 20, "heal": 5, "type": "Potion" });
    assert_eq!(read::<Serde<Value>>(INSTANCE).0, all);
    assert_eq!(
        read::<Serde<Value>>("setmetatable({}, { __index = { a = { 1 } } })").0,
        json!({ "a": [1] })
    );
    assert_eq!(read::<Serde<Value>>("setmetatable({ 1 }, { __index = table })").0, json!([1]));
    let config = "setmetatable({ price = 30, stack = 20, heal = 5 }, { __index = _G })";
    assert_eq!(read::<Serde<Flat>>(config).0.item, POTION);
}

#[test]
fn a_bad_inherited_field_and_an_endless_chain_are_errors() {
    let bad = "v = setmetatable({ price = 1 }, { __index = { heal = 'x' } })";
    assert!(refusal::<Item>(bad).starts_with("at v.heal: expected an integer"));
    assert!(refusal::<Serde<Item>>(bad).starts_with("at v.heal: expected an integer"));
    let ring = "v = { price = 1 } setmetatable(v, { __index = v })";
    assert!(refusal::<Item>(ring).contains("loop"));
    assert!(refusal::<Serde<Item>>(ring).contains("loop"));
    let long = "v = {} for i = 1, 1e4 do v = setmetatable({}, { __index = v }) end";
    assert!(refusal::<Serde<Value>>(long).contains("more than 128 long"));
    let cycle = "local base = {} v = setmetatable({}, { __index = base }) base.me = v";
    assert!(refusal::<Serde<Value>>(cycle).contains("contains itself"));
}
