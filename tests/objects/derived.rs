//! The derive and the attribute.

use crate::classes::assert_fails;
use lua_safe::object::Taken;
use lua_safe::{Class, ErrorKind, Local, Lua, Object, Result, Scope, Table, ToLua, UserData};
use std::ops::{Add, Div, Mul, Neg, Range, Sub};

/// An amount of coins.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, UserData)]
#[lua(traits(Display, PartialEq, PartialOrd, Neg, Add, Mul<f64>, Div<f64>, Sub<f64>))]
struct Gold(#[lua(rename = "coins")] f64);

#[lua_safe::methods]
impl Gold {
    const PURSE: Gold = Gold(50.0);
    #[lua(rename = "RATE")]
    const INTEREST: f64 = 0.5;

    fn new(coins: f64) -> Gold {
        Gold(coins)
    }

    fn doubled(self) -> Gold {
        self + self
    }
}

macro_rules! arithmetic {
    ($($Trait:ident $method:ident |$a:ident: $A:ty, $b:ident: $B:ty| $result:expr;)*) => {$(
        impl $Trait<$B> for $A {
            type Output = Gold;
            fn $method(self, $b: $B) -> Gold {
                let $a = self;
                Gold($result)
            }
        }
    )*};
}
arithmetic! {
    Add add |a: Gold, b: Gold| a.0.add(b.0);
    Mul mul |a: Gold, k: f64| a.0.mul(k);
    Div div |a: Gold, k: f64| a.0.div(k);
    Sub sub |a: Gold, k: f64| a.0.sub(k);
    Sub sub |k: f64, a: Gold| k.sub(a.0);
}

impl Neg for Gold {
    type Output = Gold;
    fn neg(self) -> Gold {
        Gold(-self.0)
    }
}

impl std::fmt::Display for Gold {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} gold", self.0)
    }
}

#[test]
fn standard_traits_become_metamethods() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class::<Gold>()?;
    s.run(
        "local g = Gold(8)
         assert(g + g == Gold(16) and g * 2 == 2 * g and (g / 2).coins == 4 and (-g).coins == -8)
         assert(g - 3 == Gold(5) and 3 - g == Gold(-5) and g:doubled() == Gold(16) and g.coins == 8)
         assert(g < Gold.PURSE and g <= g:clone() and not (g > g) and Gold.RATE == 0.5)
         assert(tostring(g) == '8 gold')",
    )?;
    assert_fails(&mut s, "return 2 / Gold(1)", "expected an object of class Gold, got number");
    Ok(())
}

/// Holds things.
#[derive(Default, UserData)]
#[lua(rename = "Chest", rename_all = "camelCase", declare = more)]
struct Container {
    /// What is on the lid.
    front_label: String,
    #[lua(read_only, rename = "id")]
    serial: u32,
    gold: Option<Gold>,
    #[lua(view)]
    slots: Range<u8>,
    #[lua(skip)]
    items: Vec<String>,
    #[lua(skip)]
    open_angle: f32,
}

fn more(class: &mut Class<Container>) {
    class.constant("BY_HAND", true);
}

#[lua_safe::methods(rename_all = "PascalCase", rename_properties = "camelCase")]
impl Container {
    fn new() -> Self {
        Self::default()
    }

    #[lua(constructor)]
    fn labelled(label: &str) -> Result<Self> {
        match label {
            "" => Err("a label cannot be empty".into()),
            _ => Ok(Self { front_label: label.into(), ..Self::new() }),
        }
    }

    /// How far the lid is open.
    #[lua(get)]
    fn get_open_angle(&self) -> f32 {
        self.open_angle
    }

    #[lua(set)]
    fn set_open_angle(&mut self, degrees: f32) {
        self.open_angle = degrees.min(90.0);
    }

    /// Puts an item in.
    fn put(&mut self, item: String) {
        self.items.push(item);
    }

    #[lua(rename = "Put")]
    fn put_many(&mut self, item: &str, count: usize) {
        self.items.extend(std::iter::repeat_n(item.to_owned(), count));
    }

    fn summary<'s>(&self, s: &mut Scope<'s>, key: &str) -> Result<Local<'s, Table>> {
        let table = s.create_table()?;
        s.set(table, key, self.items.len())?;
        Ok(table)
    }

    fn label_after(&mut self, s: &mut Scope, source: &str) -> Result<&str> {
        s.run(source).map(|()| self.front_label.as_str())
    }

    fn smash(Taken(this): Taken<Self>) -> Vec<String> {
        this.items
    }

    fn capacity() -> usize {
        Self::hidden()
    }

    #[lua(skip)]
    fn hidden<T: From<u8>>() -> T {
        9.into()
    }

    #[cfg(any())]
    fn absent(&self) {}

    #[lua(operator = "len", rename = "Count")]
    fn count(&self) -> usize {
        self.items.len()
    }

    #[lua(operator = "index")]
    fn item(&self, at: usize) -> Option<&str> {
        self.items.get(at.checked_sub(1)?).map(String::as_str)
    }

    #[lua(operator = "call")]
    fn has(&self, item: &str) -> bool {
        self.items.iter().any(|each| each == item)
    }
}

#[test]
fn options_name_hide_and_shape_the_members() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class::<Container>()?;
    s.register_class_with("Slots", |class: &mut Class<Range<u8>>| {
        class.field("last", |range| &range.end, |range| &mut range.end);
    })?;
    s.set_global("coin", Gold(1.0))?;
    s.run(
        "c = Chest('tools')
         c:Put('saw')  c:Put('nail', 2)  c.openAngle = 120  c.slots.last = 4
         assert(c.frontLabel == 'tools' and c.id == 0 and Chest.Capacity() == 9 and Chest.BY_HAND)
         assert(c:GetOpenAngle() == 90 and c.slots.last == 4)
         c:SetOpenAngle(5)  assert(c.openAngle == 5)
         assert(#c == 3 and c:Count() == 3 and c[1] == 'saw' and c[4] == nil and c('nail'))
         assert(c:Summary('n').n == 3 and c:LabelAfter('x = 1') == 'tools')
         assert(c.gold == nil)  c.gold = coin  c.gold.coins = 7  assert(c.gold.coins == 7 and coin.coins == 1)",
    )?;
    for (source, expected) in [
        ("c.id = 1", "cannot set Chest.id (it is read-only)"),
        ("return c.items", "Chest has no member 'items'"),
        ("return c.front_label", "did you mean 'frontLabel'?"),
        ("return Chest.Hidden", "has no member"),
        ("return c.clone", "has no member"),
        ("c.slots = c.slots", "its class cannot be cloned"),
        ("Chest('')", "a label cannot be empty"),
        ("c:LabelAfter('return c.id')", "already in use"),
    ] {
        assert_fails(&mut s, source, expected);
    }
    s.run("assert(#c:Smash() == 3 and not c:is_alive())")
}

#[test]
fn the_strings_and_lists_of_a_derived_class_count_against_the_cap() -> Result<()> {
    #[derive(Default, UserData)]
    struct Cart {
        load: Container,
    }
    let mut lua = Lua::builder().memory_limit(1 << 20).build()?;
    let mut s = lua.scope();
    s.register_class::<Container>()?;
    s.register("Cart", Cart::default)?;
    for source in [
        "local c = Chest() for i = 1, 1e5 do c:Put('') end",
        "local c, big = Chest(), ('x'):rep(1e4) for i = 1, 1e3 do c:Put(big) end",
        "local all, big = {}, ('x'):rep(1e4) for i = 1, 1e3 do all[i] = Chest() all[i].frontLabel = big end",
        "local c = Cart() for i = 1, 1e5 do c.load:Put('') end",
    ] {
        assert_eq!(s.run(source).expect_err(source).kind(), ErrorKind::Memory, "{source}");
    }
    Ok(())
}

#[derive(UserData)]
struct Slot<T: 'static = f64> {
    value: T,
}

#[lua_safe::methods]
impl<T: ToLua + Clone + 'static> Slot<T> {
    fn pair(&self) -> Vec<T> {
        vec![self.value.clone(); 2]
    }
}

#[derive(UserData)]
enum Door {
    Open,
    Locked { key: String },
}

#[lua_safe::methods]
impl Door {
    fn unlock(&mut self, with: &str) -> bool {
        if matches!(self, Door::Locked { key } if key == with) {
            *self = Door::Open;
        }
        matches!(self, Door::Open)
    }
}

#[test]
fn generic_types_and_enums_can_be_classes() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_global("number", Slot { value: 2.5 })?;
    s.set_global("word", Slot { value: "a".to_owned() })?;
    s.set_global("door", Door::Locked { key: "iron".into() })?;
    s.run(
        "word.value = 'b'  assert(word:pair()[2] == 'b' and number:pair()[1] == 2.5)
         assert(not door:unlock('gold') and door:unlock('iron'))",
    )?;
    assert!(s.global::<Local<Object<Slot<f64>>>>("word").is_err());
    Ok(())
}

#[test]
fn a_class_is_described_with_its_docs_and_names() -> Result<()> {
    let mut lua = Lua::builder().record_api().build()?;
    let mut s = lua.scope();
    s.register("weigh", |_: &Container, _: Option<&Gold>| 1)?;
    s.register_class::<Container>()?;
    let definitions = s.api()?.definitions();
    for expected in [
        "Holds things.",
        "---@param arg1 Chest",
        "---@field frontLabel string",
        "What is on the lid.",
        "---@field gold? Gold",
        "---@field openAngle number",
        "Puts an item in.",
        "---@param item string",
        "---@param count integer",
        "Chest:GetOpenAngle()",
        "Chest.Capacity()",
        "---@operator len",
    ] {
        assert!(definitions.contains(expected), "no `{expected}` in:\n{definitions}");
    }
    Ok(())
}
