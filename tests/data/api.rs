//! The files in `editor/` are what the writers give for the host below. `.ci/check-definitions`
//! runs LuaLS on them. After a change, `API=overwrite cargo test --workspace --test data` writes them anew.

use lua_safe::api::Api;
use lua_safe::object::Operator;
use lua_safe::{Class, ErrorKind, FromLua, Lua, Result, Scope, ToLua, UserData, Variadic, export};
use std::collections::HashMap;
use std::path::Path;

/// Something to pick up.
#[derive(ToLua, FromLua)]
struct Loot {
    /// What the player sees.
    name: String,
    #[lua(default = 1)]
    count: u32,
    /// What is inside | if anything.
    contents: Option<Vec<Loot>>,
    private: Option<bool>,
    end: Option<Cell>,
}

#[derive(ToLua, FromLua)]
struct Cell(i32, i32);

/// A side in a fight.
#[derive(ToLua, FromLua)]
#[lua(rename_all = "lowercase")]
enum Team {
    /// The player's.
    Red,
    Blue,
}

#[derive(ToLua, FromLua)]
enum Shape {
    Circle { radius: f32 },
    Size(f32, f32),
    Dot,
}

#[derive(ToLua, FromLua)]
struct Page<T> {
    items: Vec<T>,
}

/// The level and all in it.
#[export]
mod world {
    use super::*;

    /// Metres per second squared.
    pub const GRAVITY: f64 = -9.5;
    pub const TITLE: &str = "say \"hi\"\n";

    /// Puts loot down.
    ///
    /// # Cost
    /// @return is no annotation here.
    pub fn drop_loot(
        _s: &mut Scope,
        loot: Vec<Loot>,
        _at: Cell,
        _team: Option<Team>,
    ) -> Result<usize> {
        Ok(loot.len())
    }

    pub fn scores(_until: f32) -> (HashMap<String, Vec<Option<i32>>>, Page<Team>) {
        (HashMap::new(), Page { items: vec![] })
    }

    pub fn draw(shapes: Variadic<Shape>) -> Variadic<bool> {
        shapes.iter().map(|_| true).collect()
    }
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
}

impl UserData for Point {
    const NAME: &str = "Point";

    fn declare(class: &mut Class<Self>) {
        class
            .doc("A place on a line.")
            .constructor(|| Point { x: 0.0 })
            .constructor(|x: f64| Point { x })
            .parameters(&["x"])
            .constant("DIMENSIONS", 1)
            .field("x", |point| &point.x, |point| &mut point.x)
            .function("parse", |text: &str| text.parse().ok().map(|x| Point { x }))
            .operator(Operator::Add, |a: Point, b: Point| Point { x: a.x + b.x })
            .operator(Operator::Mul, |by: f64, a: Point| Point { x: by * a.x });
    }
}
lua_safe::object_conversions!(Point);

struct Node {
    position: Point,
}

impl UserData for Node {
    const NAME: &str = "Node";

    fn declare(class: &mut Class<Self>) {
        class
            .uses::<Point>()
            .view("position", |node| &node.position, |node| &mut node.position)
            .method("move", |node: &mut Node, to: Point| node.position = to)
            .doc("Puts it elsewhere.")
            .parameters(&["to"])
            .method("move", |node: &mut Node, x: f64| node.position.x = x)
            .parameters(&["x"]);
    }
}

struct Npc {
    node: Node,
}

impl UserData for Npc {
    const NAME: &str = "Npc";

    fn declare(class: &mut Class<Self>) {
        class
            .extends(|npc| &npc.node, |npc| &mut npc.node)
            .extensible()
            .constructor(|position: Point| Npc { node: Node { position } })
            .getter("team", |_: &Npc| Team::Red)
            .method("follow", |npc: &mut Npc, other: &Node| npc.node.position = other.position);
    }
}
lua_safe::object_conversions!(Npc);

const BY_HAND: &str = "---@meta

--- Waits for a while.
---@param seconds number How long.
---@param done? fun(late: number): boolean
---@return boolean # Whether it ran out.
function wait(seconds, done) end
";

fn recording() -> Lua {
    Lua::builder().record_api().build().unwrap()
}

fn host() -> Result<Api> {
    let mut lua = recording();
    let mut s = lua.scope();
    world::register(&mut s)?;
    s.register_class::<Point>()?;
    s.register_class::<Npc>()?;
    s.register("math.clamp", |x: f64, low: f64, high: f64| x.max(low).min(high))?;
    s.document("math.clamp", "Keeps a number within bounds.", &["x", "low", "high"])?;
    s.register("net.send-raw", |bytes: Vec<u8>| bytes)?;
    s.describe(|api| api.add_definitions("Tasks", BY_HAND));
    s.api()
}

fn assert_matches_file(name: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/editor").join(name);
    if std::env::var_os("API").is_some_and(|mode| mode == "overwrite") {
        std::fs::write(&path, text).unwrap();
    }
    assert_eq!(text, std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"));
}

#[test]
fn the_definitions_are_those_that_luals_has_checked() {
    let definitions = host().unwrap().definitions();
    assert_matches_file("definitions.lua", &definitions);
    recording().scope().run(definitions.as_str()).unwrap();
}

#[test]
fn the_reference_has_every_item_with_its_doc() {
    assert_matches_file("reference.md", &host().unwrap().reference());
}

#[test]
fn a_plain_state_records_nothing_and_says_so() {
    let mut lua = Lua::new().unwrap();
    let mut s = lua.scope();
    s.describe(|_| panic!("nothing is recorded"));
    assert_eq!(s.api().unwrap_err().kind(), ErrorKind::Misuse);
}

#[test]
fn a_function_in_a_table_gets_the_path_that_the_table_gets_later() {
    let mut lua = recording();
    let mut s = lua.scope();
    let (table, globals) = (s.create_table().unwrap(), s.globals().unwrap());
    s.register_in(table, "beep", || 1).unwrap();
    assert_eq!(s.api().unwrap().definitions(), recording().scope().api().unwrap().definitions());
    s.set_path(globals, "game.audio", table).unwrap();
    assert!(s.api().unwrap().definitions().contains("function game.audio.beep() end"));
}

#[test]
fn two_types_with_one_name_stay_apart() {
    #[derive(FromLua)]
    #[lua(rename = "Loot")]
    struct Other {}
    let mut lua = recording();
    let mut s = lua.scope();
    s.register("swap", |_: Loot, _: Other| ()).unwrap();
    assert!(
        s.api().unwrap().definitions().contains("---@param arg1 Loot\n---@param arg2 Loot_2\n")
    );
}

#[test]
fn documenting_what_is_not_there_is_an_error() {
    let mut lua = recording();
    let mut s = lua.scope();
    s.register("spawn", || ()).unwrap();
    let message = s.document("spwan", "", &[]).unwrap_err().to_string();
    assert!(message.ends_with("did you mean 'spawn'?"), "{message}");
}

#[test]
fn the_definitions_have_all_of_bit_and_utf8() {
    let mut lua = recording();
    let mut s = lua.scope();
    let definitions = s.api().unwrap().definitions();
    s.set_global("definitions", definitions).unwrap();
    s.run(
        "local defined = {}
         setfenv(assert(loadstring(definitions)), defined)()
         defined.utf8.charpattern = definitions:match('@field charpattern string')
         for _, library in ipairs { 'bit', 'utf8' } do
           for name, value in pairs(_G[library]) do assert(type(defined[library][name]) == type(value), name) end
           for name in pairs(defined[library]) do assert(_G[library][name], name) end
         end",
    )
    .unwrap();
}
