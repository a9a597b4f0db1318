//! Members, overloads, operators and inheritance.

use crate::classes::{Npc, Vec2, assert_fails, game};
use lua_safe::object::Operator;
use lua_safe::{
    Class, ErrorKind, Local, Lua, Object, Result, Scope, UserData, Variadic, object_conversions,
};
use std::collections::HashMap;

#[test]
fn fields_and_methods_reach_the_rust_value() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    let npc: Local<Object<Npc>> = s.eval(
        "local npc = Npc('Ann')
         npc:damage(3)  npc.hp = npc.hp * 2  npc.name = npc:title() .. 'a'  Npc.damage(npc, 1)
         local key = 'hp'  npc[key] = npc[key] + 2
         return npc",
    )?;
    let npc = s.borrow(npc)?;
    assert_eq!((npc.hp, npc.name.as_str()), (15, "Anna"));
    Ok(())
}

#[test]
fn a_call_goes_to_the_overload_that_takes_its_arguments() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.run(
        "local v = Vec2(1, 2)
         assert(Vec2().x == 0 and Vec2(v) == v and not rawequal(Vec2(v), v))
         assert(2 * v == Vec2(2, 4) and v * 3 == Vec2(3, 6) and v * v == 5 and -v == Vec2(-1, -2))
         assert(Vec2:new_local(1, 2) == v and Vec2.new_local(1, 2) == v)",
    )?;
    assert_fails(&mut s, "Vec2(1, 2, 3)", "no overload of 'Vec2' takes (number, number, number)");
    assert_fails(
        &mut s,
        "Vec2(1, 'a')",
        "bad argument #2 to 'Vec2' (expected a number, got string)",
    );
    assert_fails(&mut s, "Vec2:new(1, 'a')", "bad argument #2 to 'new'");
    assert_fails(
        &mut s,
        "return Vec2() * Npc('')",
        "no overload of 'Vec2.__mul' takes (Vec2, Npc)",
    );
    Ok(())
}

#[test]
fn mistakes_get_messages_that_say_what_to_do() {
    let mut lua = game();
    let mut s = lua.scope();
    for (source, expected) in [
        ("Npc('').damage(1)", "got number; did you mean ':damage', with a colon?"),
        ("Npc('').hit(Npc(''))", "did you mean ':hit'"),
        ("Vec2().xx = 1", "Vec2 has no member 'xx'; did you mean 'x'?"),
        ("Vec2():ad(Vec2())", "Vec2 has no member 'ad'; did you mean 'add'?"),
        ("return Vec2.one", "the class Vec2 has no member 'one'; did you mean 'ONE'?"),
        ("return Vec2()[1]", "Vec2 cannot be indexed with a number"),
        ("Npc('').hp = 'x'", ":1: cannot set Npc.hp (expected an integer, got string)"),
        ("Npc('').hp = 0.5", "got 0.5"),
        ("Npc('').tags = {'a', 2}", "cannot set Npc.tags (at [2]: expected a string"),
        ("Npc('').behind = Vec2()", "cannot set Npc.behind (it is read-only)"),
        ("Npc('').damage = print", "Npc.damage is a method"),
        ("Npc(''):hit(Vec2())", "#1 to 'hit' (expected an object of class Npc, got Vec2)"),
        ("Npc(''):hit(Npc)", "got the class Npc"),
        ("Npc(''):hit(newproxy())", "got userdata"),
    ] {
        assert_fails(&mut s, source, expected);
    }
    assert!(!s.run("Npc(''):damage()").unwrap_err().to_string().contains("colon"));
}

#[test]
fn scripts_cannot_reach_a_metatable_or_change_a_class() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.run("assert(getmetatable(Vec2()) == 'Vec2' and type(getmetatable(Vec2)) == 'string')")?;
    assert_fails(&mut s, "Npc.damage = print", "the class Npc cannot be changed");
    assert_fails(&mut s, "rawset(Npc, 'damage', print)", "table expected");
    assert_fails(&mut s, "setmetatable(Vec2(), {})", "table expected");
    assert_fails(&mut s, "newproxy(Vec2())", "proxy expected");
    assert_fails(&mut s, "return Vec2().__gc", "has no member");
    assert_fails(&mut s, "Vec2.delete(Npc)", "expected an object");
    for change in ["Vec2.ONE.x = 2", "Vec2.ONE:add(Vec2.ONE:clone())", "Vec2.ONE:delete()"] {
        assert_fails(&mut s, change, "this Vec2 is read-only");
    }
    s.run("assert(Vec2.ONE == Vec2(1, 1))")
}

struct Boss {
    npc: Npc,
    phase: u8,
}

impl UserData for Boss {
    const NAME: &str = "Boss";

    fn declare(class: &mut Class<Self>) {
        class
            .extends(|boss| &boss.npc, |boss| &mut boss.npc)
            .constructor(|| Boss { npc: Npc::new("Rex"), phase: 1 })
            .field("phase", |boss| &boss.phase, |boss| &mut boss.phase)
            .method("damage", |boss: &mut Boss, _: i32| boss.phase += 1);
    }
}
object_conversions!(Boss);

#[test]
fn a_class_has_all_of_the_one_that_it_extends() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.register_class::<Boss>()?;
    s.register("phase_of", |boss: &Boss| boss.phase)?;
    let boss: Local = s.eval(
        "local boss, npc = Boss(), Npc('')
         boss.hp = 30  npc:hit(boss)  boss:damage(5)  boss.pos.x = 4  boss.aim.y = 2  boss.mood = 'ill'
         assert(boss.hp == 20 and boss.phase == 2 and boss:title() == 'Rex' and boss.mood == 'ill')
         assert(boss.pos.x == 4 and boss.aim.y == 2 and tostring(boss):find('^Boss: '))
         return boss",
    )?;
    assert_eq!(s.class_lineage(boss)?, ["Boss", "Npc"]);
    assert!(s.is_a::<Npc>(boss)? && !s.is_a::<Vec2>(boss)?);
    assert_fails(&mut s, "phase_of(Npc(''))", "expected an object of class Boss, got Npc");
    assert_fails(&mut s, "Npc(''):absorb(Boss())", "cannot be taken as the class that it extends");
    Ok(())
}

#[test]
fn a_foreign_type_can_be_indexed_measured_and_called() -> Result<()> {
    type Scores = HashMap<String, i32>;
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class_with("game.Scores", |class: &mut Class<Scores>| {
        class
            .without_standard_methods()
            .constructor(|| Object(Scores::new()))
            .function("best", |scores: Variadic<i32>| scores.iter().copied().max())
            .operator(Operator::Index, |map: &Object<Scores>, key: &str| map.get(key).copied())
            .operator(Operator::NewIndex, |map: &mut Object<Scores>, key: String, n: i32| {
                map.insert(key, n);
            })
            .operator(Operator::Len, |map: &Object<Scores>| map.len())
            .operator(Operator::Call, |map: &Object<Scores>, k: i32| map.values().sum::<i32>() * k);
    })?;
    let Object(scores): Object<Scores> = s.eval(
        "local t = game.Scores()  t.delete = 2  t.b = 3
         assert(t.delete == 2 and t.c == nil and #t == 2 and t(2) == 10)
         assert(game.Scores.best(1, 7) == 7 and game.Scores:best(4) == 4)
         return t",
    )?;
    assert_eq!(scores["b"], 3);
    assert_fails(&mut s, "game.Scores().a = 'x'", "Scores.a (expected an integer, got string)");
    let again = s.register_class_with("Again", |_: &mut Class<Scores>| {});
    assert_eq!(again.unwrap_err().kind(), ErrorKind::Misuse);
    assert!(s.create(Object(1_u8)).unwrap_err().to_string().contains("`u8` has no class"));
    Ok(())
}

#[test]
fn a_class_that_is_wrong_is_refused_and_leaves_nothing_behind() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let twice = s.register_class_with("Twice", |class: &mut Class<u8>| {
        class.read_only_field("n", |n| n).method("n", |n: &Object<u8>| n.0);
    });
    assert_eq!(twice.unwrap_err().to_string(), "the class Twice has two members named 'n'");
    let inexact = s.register_class_with("Big", |class: &mut Class<u8>| {
        class.constant("MAX", u64::MAX);
    });
    assert!(inexact.unwrap_err().to_string().starts_with("at Big.MAX: "));
    s.register_class_with("Byte", |_: &mut Class<u8>| {})?;
    assert_fails(&mut s, "Byte()", "the class Byte has no constructor");
    Ok(())
}

#[test]
fn over_aligned_and_empty_types_work() -> Result<()> {
    #[repr(align(256))]
    struct Wide(f64);
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class_with("Wide", |class: &mut Class<Wide>| {
        class.constructor(|n: f64| Object(Wide(n))).read_only_field("n", |wide| &wide.0);
        class.method("offset", |wide: &Object<Wide>| std::ptr::from_ref(wide).addr() % 256);
    })?;
    s.register_class_with("Unit", |class: &mut Class<()>| {
        class.constructor(|| Object(())).method("one", |_: &mut Scope, _: &mut Object<()>| 1);
    })?;
    s.run("for i = 1, 50 do local w = Wide(i) assert(w:offset() == 0 and w.n == i and Unit():one() == 1) end")
}

#[test]
fn the_host_sees_the_fields_that_scripts_have_added() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    let npc: Local = s.eval("local npc = Npc('Ann') npc.mood, npc.hp = 3, 1 return npc")?;
    let fields = s.extra_fields(npc)?;
    assert_eq!(s.read::<HashMap<String, u8>>(fields)?, HashMap::from([("mood".into(), 3)]));
    Ok(())
}
