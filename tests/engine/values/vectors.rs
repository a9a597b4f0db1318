//! The arithmetic that the interpreter does by itself, against that of the metamethods.

use super::{assert_says, state};
use lua_safe::engine::{Vector2, Vector3};
use lua_safe::{Budget, Class, ErrorKind, Function, Local, Lua, Object, Result, Scope, UserData};

/// Its constructor takes the fields in another order than they lie in.
#[derive(Clone, Copy)]
#[repr(C)]
struct Point {
    y: f64,
    x: f64,
}

#[derive(Clone, Copy, UserData)]
#[lua(vector)]
struct Color {
    r: f32,
    g: f32,
    b: f32,
    a: f32,
}

#[derive(Clone, UserData)]
struct Body {
    position: Vector3,
}

#[lua_safe::methods]
impl Body {
    fn new() -> Body {
        Body { position: Vector3::new(0.5, 7.0, -1.0) }
    }

    #[lua(get)]
    fn copy(&self) -> Vector3 {
        self.position
    }

    #[lua(set = "copy")]
    fn put(&mut self, position: Vector3) {
        self.position = position;
    }
}

#[derive(Clone, UserData)]
#[repr(C)]
struct Tagged {
    tag: f32,
    #[lua(base)]
    vector: Vector3,
}

#[lua_safe::methods]
impl Tagged {
    fn new() -> Tagged {
        Tagged { tag: 9.0, vector: Vector3::new(4.0, 5.0, 6.0) }
    }
}

fn with_classes() -> Result<Lua> {
    let mut lua = state();
    let mut s = lua.scope();
    s.register_class::<Color>()?;
    s.register_class::<Body>()?;
    s.register_class::<Tagged>()?;
    s.register_class_with("Point", |class: &mut Class<Point>| {
        class.vector(lua_safe::components!(Point { x, y }));
        class.field("x", |p| &p.x, |p| &mut p.x).field("y", |p| &p.y, |p| &mut p.y);
    })?;
    drop(s);
    Ok(lua)
}

/// Under a hook, every operator and constructor is the class's Rust function.
#[test]
fn generated_programs_give_the_same_with_a_hook_as_without() -> Result<()> {
    const PROGRAMS: u32 = 400;
    let run = |is_hooked: bool| -> Result<(Vec<String>, u32)> {
        let mut lua = with_classes()?;
        let mut s = lua.scope();
        if is_hooked {
            s.set_line_hook(|_, _| Ok(()))?;
        }
        let generate = s.compile(include_str!("vectors.lua"))?;
        s.call(generate, (20_011, PROGRAMS))
    };
    let ((quick, finished), (plain, _)) = (run(false)?, run(true)?);
    let differing = quick.iter().zip(&plain).position(|(quick, plain)| quick != plain);
    if let Some(at) = differing {
        let program = quick[..at].iter().rfind(|line| line.starts_with("local V"));
        panic!("{} is not {} in\n{}", quick[at], plain[at], program.unwrap());
    }
    assert_eq!(quick.len(), plain.len());
    assert!((PROGRAMS / 4..PROGRAMS).contains(&finished), "{finished} ran to their ends");
    Ok(())
}

#[test]
fn results_are_those_of_rust() -> Result<()> {
    let mut lua = with_classes()?;
    let mut s = lua.scope();
    let (a, b) = (Vector3::new(0.1, -2.7, 1e7), Vector3::new(1.3, 0.7, -9.1));
    s.set_global("a", a)?;
    s.set_global("b", b)?;
    let got: Vector3 = s.eval("local a, b = a, b  return -(a + b * 0.3) / b - 1.7 * a * b / 3")?;
    assert_eq!(got, -(a + b * 0.3) / b - a * 1.7 * b / 3.0);
    assert_eq!(
        s.eval::<Vector2>("return Vector2(1, 2) - Vector2(4, 8)")?,
        Vector2::new(-3.0, -6.0)
    );
    let Object(Point { x, y }) = s.eval("return Point(0.1, 2) * 1e300")?;
    assert_eq!((x, y), (0.1 * 1e300, 2e300));
    let Color { r, g, b, a } = s.eval("return Color(1, 2, 3, 4) / Color(2, 8, 1, -1)")?;
    assert_eq!([r, g, b, a], [0.5, 0.25, 3.0, -4.0]);
    assert_says(s.run("return a + b * 1e39"), "a number from");
    assert_says(s.run("return Vector3(1, 1e39)"), "a number from");
    Ok(())
}

#[test]
fn only_a_result_that_can_be_seen_takes_memory() -> Result<()> {
    let mut lua = with_classes()?;
    let mut s = lua.scope();
    s.set_collector_running(false);
    for made in ["Vector3(1, 2, 3)", "Vector2(1, 2)", "Point(1, 2)", "Color(1, 2, 3, 4)"] {
        s.run(format!("v = {made}").as_str())?;
        let mut bytes = |body: &str| -> Result<f64> {
            let code = format!(
                "local p, v, dt, before = v, v, 0.5, collectgarbage('count')
                 for _ = 1, 100 do {body} end
                 return collectgarbage('count') - before"
            );
            s.eval(code.as_str())
        };
        let one = bytes("p = p + v")?;
        assert_eq!(bytes("p = p + v * dt")?, one);
        assert_eq!(bytes("p = -(p - 2 * v * dt) / 3")?, one);
        assert_eq!(bytes("local step = v * dt  p = p + step")?, 2.0 * one);
    }
    Ok(())
}

#[test]
fn a_vector_that_is_being_written_cannot_be_read() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.register("writing", |s: &mut Scope, _: &mut Vector3, f: Local<Function>| {
        s.call::<()>(f, ())
    })?;
    s.register("reading", |s: &mut Scope, _: &Vector3, f: Local<Function>| s.call::<()>(f, ()))?;
    for use_it in ["v + w", "w + v * 2", "w * 2 - v", "-v", "v == w"] {
        let code = |way| {
            format!("local v, w = Vector3(), Vector3()  {way}(v, function() return {use_it} end)")
        };
        s.run(code("reading").as_str())?;
        assert_says(s.run(code("writing").as_str()), "in use");
    }
    Ok(())
}

#[test]
fn an_object_with_another_metatable_obeys_that() -> Result<()> {
    // SAFETY: the script gives an object a metatable of plain Lua functions, and does no more.
    let mut lua = unsafe { Lua::builder().everything() }.build()?;
    let mut s = lua.scope();
    s.register_class::<Color>()?;
    let code = "local a, b = Color(1, 2, 3, 4), Color(1, 2, 3, 4)
                debug.setmetatable(a, { __add = function() return 'its own' end })
                return a + b, a == b";
    assert_eq!(s.eval::<(String, bool)>(code)?, ("its own".to_owned(), false));
    Ok(())
}

#[test]
fn what_a_class_has_of_its_own_comes_first() -> Result<()> {
    #[derive(Clone, Copy, UserData)]
    #[lua(vector)]
    struct Complex {
        re: f64,
        im: f64,
    }

    #[lua_safe::methods]
    impl Complex {
        fn new(re: f64, im: f64) -> Complex {
            Complex { re: re.round(), im }
        }

        #[lua(operator = "mul")]
        fn times(&self, by: &Complex) -> Complex {
            Complex { re: self.re * by.re - self.im * by.im, im: self.re * by.im + self.im * by.re }
        }
    }

    let mut lua = state();
    let mut s = lua.scope();
    s.register_class::<Complex>()?;
    let code = "local i = Complex(0.2, 1)  local z = (i + i) * i + i * 3  return z.re, z.im";
    assert_eq!(s.eval::<(f64, f64)>(code)?, (-2.0, 3.0));
    Ok(())
}

#[test]
fn vectors_are_collected_and_obey_the_limits() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.collect_garbage()?;
    let used = s.memory_used();
    s.set_memory_limit(used + (64 << 10));
    let moving = "local p, v = Vector3(), Vector3(1, 2, 3)
                  for _ = 1, 5000 do p = p + v * 0.5 end
                  return p";
    assert_eq!(s.eval::<Vector3>(moving)?, Vector3::new(2500.0, 5000.0, 7500.0));
    let keeping = "local kept = {}
                   for i = 1, 2000 do kept[i] = false end
                   for i = 1, 2000 do kept[i] = Vector3.ONE * i end";
    assert_eq!(s.run(keeping).unwrap_err().kind(), ErrorKind::Memory);
    s.set_budget(Budget::Work(20_000));
    let endless = s.run("local p = Vector3.ONE  while true do p = -p end");
    assert_eq!(endless.unwrap_err().kind(), ErrorKind::TimeLimit);
    Ok(())
}

#[test]
fn a_replay_after_a_restore_takes_the_same_work_and_memory() -> Result<()> {
    let mut lua = with_classes()?;
    lua.scope().run("p, c = Vector3(1, 2, 3) * 2, Color(1, 2, 3, 4) * 2")?;
    let snapshot = lua.snapshot()?;
    let play = |lua: &mut Lua| -> Result<_> {
        lua.scope().as_one_call(|s| {
            s.run("p.x = p.x + 1  for i = 1, 3000 do p, c = p + Vector3(i, 1, 0) * 0.1, -c end")?;
            Ok((s.work_done(), s.memory_used(), s.global::<Vector3>("p")?))
        })
    };
    let first = play(&mut lua)?;
    lua.restore(&snapshot)?;
    assert_eq!(play(&mut lua)?, first);
    Ok(())
}
