//! The classes that the tests share, declared by hand.

use lua_safe::object::{Operator, Taken};
use lua_safe::{Class, Function, Local, Lua, Object, Result, Scope, UserData, object_conversions};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec2 {
    pub x: f64,
    pub y: f64,
}

impl UserData for Vec2 {
    const NAME: &str = "Vec2";

    fn declare(class: &mut Class<Self>) {
        class
            .constructor(Vec2::default)
            .constructor(|other: Vec2| other)
            .constructor(|x: f64, y: f64| Vec2 { x, y })
            .constant("ONE", Vec2 { x: 1.0, y: 1.0 })
            .field("x", |v| &v.x, |v| &mut v.x)
            .field("y", |v| &v.y, |v| &mut v.y)
            .method("add", |v: &mut Vec2, by: &Vec2| *v = Vec2 { x: v.x + by.x, y: v.y + by.y })
            .operator(Operator::Mul, |v: &Vec2, k: f64| Vec2 { x: v.x * k, y: v.y * k })
            .operator(Operator::Mul, |k: f64, v: &Vec2| Vec2 { x: v.x * k, y: v.y * k })
            .operator(Operator::Mul, |a: Vec2, b: Vec2| a.x * b.x + a.y * b.y)
            .operator(Operator::Neg, |v: &Vec2| Vec2 { x: -v.x, y: -v.y })
            .equality()
            .cloneable();
    }
}
object_conversions!(Vec2);

#[derive(Debug, Default)]
pub struct Npc {
    pub name: String,
    pub hp: i32,
    pub pos: Vec2,
    pub home: Vec2,
    pub aim: Vec2,
    pub tags: Vec<String>,
    pub path: Vec<Vec2>,
}

impl Npc {
    pub fn new(name: &str) -> Npc {
        Npc { name: name.to_owned(), hp: 10, ..Npc::default() }
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn hurt<'s>(
        s: &mut Scope<'s>,
        this: Local<'s, Object<Npc>>,
        then: Local<'s, Function>,
    ) -> Result<()> {
        s.borrow_mut(this)?.hp -= 1;
        s.call(then, this)
    }
}

impl UserData for Npc {
    const NAME: &str = "Npc";

    fn declare(class: &mut Class<Self>) {
        class
            .constructor(Npc::new)
            .uses::<Vec2>()
            .field("name", |npc| &npc.name, |npc| &mut npc.name)
            .field("hp", |npc| &npc.hp, |npc| &mut npc.hp)
            .field("tags", |npc| &npc.tags, |npc| &mut npc.tags)
            .field("path", |npc| &npc.path, |npc| &mut npc.path)
            .view("pos", |npc| &npc.pos, |npc| &mut npc.pos)
            .read_only_view("home", |npc| &npc.home)
            .getter("aim", |npc: &Npc| npc.aim)
            .setter("aim", |npc: &mut Npc, aim: Vec2| npc.aim = aim)
            .getter("behind", |npc: &Npc| Vec2 { x: -npc.aim.x, y: -npc.aim.y })
            .method("title", Npc::name)
            .method("damage", |npc: &mut Npc, amount: i32| npc.hp -= amount)
            .method("hit", |by: &Npc, to: &mut Npc| to.hp -= by.hp)
            .method("same_hp", |a: &Npc, b: &Npc| a.hp == b.hp)
            .method("move_to", |npc: &mut Npc, to: Vec2| npc.pos = to)
            .method("absorb", |npc: &mut Npc, Taken(other): Taken<Npc>| npc.hp += other.hp)
            .method("hurt", Npc::hurt)
            .method("during", |s: &mut Scope, _: &mut Npc, f: Local<Function>| {
                s.run_function(f, ())
            })
            .extensible();
    }
}
object_conversions!(Npc);

/// A state with `Vec2` and `Npc`.
pub fn game() -> Lua {
    let mut lua = Lua::new().unwrap();
    lua.scope().register_class::<Vec2>().unwrap();
    lua.scope().register_class::<Npc>().unwrap();
    lua
}

#[track_caller]
pub fn assert_fails(s: &mut Scope<'_>, source: &str, expected: &str) {
    let message = s.run(source).expect_err(source).to_string();
    assert!(message.contains(expected), "`{source}` said: {message}");
}
