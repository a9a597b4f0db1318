//! Classes that stand for something of the host's: a vector, or a list.

use lua_safe::engine::{Engine, ErrorSink, Vector3};
use lua_safe::object::Operator;
use lua_safe::{Class, Lua, Result, UserData, object_conversions};

struct Position {
    value: Vector3,
    writes: u32,
}

impl UserData for Position {
    const NAME: &str = "Position";

    fn declare(class: &mut Class<Self>) {
        class.stands_for(|it| &it.value).read_only_field("writes", |it| &it.writes);
        class.read_only_field("x", |it| &it.value.x).setter("x", |it: &mut Position, x: f32| {
            (it.value.x, it.writes) = (x, it.writes + 1);
        });
    }
}
object_conversions!(Position);

#[test]
fn a_stand_in_reads_as_its_base_and_is_changed_only_by_its_own_members() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    Engine::new(&mut s, ErrorSink::default())?;
    s.set_global("p", Position { value: Vector3::new(0.0, 4.0, 0.0), writes: 0 })?;
    s.run(
        "p.x = 3
         assert(p.writes == 1 and p:Length() == 5 and Vector3.ONE + p == Vector3(4, 5, 1))
         assert(Variant(p).typeName == 'Vector3' and Variant(p):GetVector3() == p)",
    )?;
    for write in ["p.y = 1", "p:Normalize()"] {
        let message = s.run(write).unwrap_err().to_string();
        assert!(message.contains("read-only"), "{message}");
    }
    s.run("assert(p == Vector3(3, 4, 0))")
}

struct Pile(Vec<i32>);

impl UserData for Pile {
    const NAME: &str = "Pile";

    fn declare(class: &mut Class<Self>) {
        class.operator(Operator::Insert, |pile: &mut Pile, item: i32| pile.0.push(item));
        class.operator(Operator::Remove, |pile: &mut Pile| pile.0.pop());
    }
}
object_conversions!(Pile);

#[test]
fn the_table_library_inserts_and_removes_through_operators() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_global("pile", Pile(vec![1]))?;
    s.run(
        "table.insert(pile, 2)
         assert(table.remove(pile) == 2 and table.remove(pile) == 1 and table.remove(pile) == nil)",
    )
}
