//! Lent values, and their borrows.

use crate::{assert_fails, kind};
use lua_safe::{Context, ErrorKind, Function, Local, Lua, Result, Scope};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[derive(Debug, Default)]
struct World(u32);

struct Frame<'a> {
    log: &'a mut Vec<u32>,
}

impl Context for Frame<'_> {
    type With<'a> = Frame<'a>;
}

fn state() -> Result<Lua> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("add", |s: &mut Scope, n: u32| s.host_mut::<World>().map(|mut world| world.0 += n))?;
    s.register("total", |s: &mut Scope| Ok(s.host::<World>()?.0))?;
    s.register("reading", |s: &mut Scope, f: Local<Function>| {
        let _world = s.host::<World>()?;
        s.run_function(f, ())
    })?;
    s.register("writing", |s: &mut Scope, f: Local<Function>| {
        let _world = s.host_mut::<World>()?;
        s.run_function(f, ())
    })?;
    s.register("log", |s: &mut Scope| {
        let total = s.host::<World>()?.0;
        s.with_context(|_, frame: &mut Frame| {
            frame.log.push(total);
            Ok(())
        })
    })?;
    drop(s);
    Ok(lua)
}

#[test]
fn several_values_can_be_lent_at_once() -> Result<()> {
    let (mut lua, mut world, mut log) = (state()?, World(1), Vec::new());
    lua.scope().lend(&mut world, |s| {
        s.lend_context(&mut Frame { log: &mut log }, |s| s.run("log() add(2) log()"))
    })?;
    assert_eq!((world.0, log), (3, vec![1, 3]));
    Ok(())
}

#[test]
fn an_inner_loan_hides_the_outer_one_until_it_ends() -> Result<()> {
    let (mut lua, mut outer, mut inner) = (state()?, World(0), World(0));
    lua.scope().lend(&mut outer, |s| {
        s.lend(&mut inner, |s| s.run("add(1)"))?;
        s.run("add(10)")
    })?;
    assert_eq!((outer.0, inner.0), (10, 1));
    Ok(())
}

#[test]
fn conflicting_borrows_are_errors_and_end_with_their_call() -> Result<()> {
    state()?.scope().lend(&mut World(0), |s| {
        s.run("reading(total)")?;
        assert_eq!(kind(s.run("reading(function() add(1) end)")), ErrorKind::Borrow);
        assert_fails(s.run("writing(total)"), &["World", "already borrowed"]);
        s.run("add(1) assert(total() == 1)")
    })
}

#[test]
fn a_loan_ends_with_a_panic_and_a_forgotten_borrow_ends_with_its_loan() -> Result<()> {
    let (mut lua, mut world) = (state()?, World(0));
    let mut s = lua.scope();
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        s.lend::<_, ()>(&mut world, |_| resume_unwind(Box::new(())))
    }));
    assert!(panicked.is_err());
    assert_fails(s.run("add(1)"), &["no `", "World` is lent"]);
    s.lend(&mut world, |s| s.host_mut::<World>().map(std::mem::forget))?;
    s.lend(&mut world, |s| s.run("add(1)"))
}

#[test]
fn lending_is_per_resume() -> Result<()> {
    let (mut lua, mut first, mut second) = (state()?, World(0), World(0));
    let mut s = lua.scope();
    s.run("step = coroutine.wrap(function() add(1) coroutine.yield() add(2) coroutine.yield() add(3) end)")?;
    s.lend(&mut first, |s| s.run("step()"))?;
    s.lend(&mut second, |s| s.run("step()"))?;
    assert!(s.run("step()").is_err());
    assert_eq!((first.0, second.0), (1, 2));
    Ok(())
}

#[test]
fn a_context_cannot_be_had_as_a_static_value() -> Result<()> {
    let mut log = Vec::new();
    state()?.scope().lend_context(&mut Frame { log: &mut log }, |s| {
        assert!(s.host_mut::<Frame<'static>>().is_err());
        Ok(())
    })
}
