//! Files, and the userdata of native modules.

use super::{collect, run};
use crate::assert_fails;
use lua_safe::{Lua, Result, sys};
use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};

fn state() -> Result<(Lua, tempfile::TempDir)> {
    let (mut lua, folder) = (Lua::builder().trusted().build()?, tempfile::tempdir()?);
    lua.scope().set_global("folder", folder.path().to_str())?;
    run(&mut lua, "function open(name) return assert(io.open(folder .. '/' .. name, 'w')) end");
    Ok((lua, folder))
}

#[test]
fn an_open_file_is_refused_with_its_path_unless_it_is_garbage() -> Result<()> {
    let (mut lua, folder) = state()?;
    lua.scope().set_collector_running(false);
    run(&mut lua, "logs = { main = open('a') } open('lost'):write('once')");
    assert_fails(lua.snapshot(), &["logs.main", "an open file"]);
    run(&mut lua, "logs.main:close()");
    let snapshot = lua.snapshot()?;
    for _ in 0..2 {
        run(&mut lua, "later = open('later') later:write('flushed')");
        assert!(
            lua.inspect(&snapshot, |s| s
                .collect_garbage()
                .and(s.eval::<bool>("return not later")))?
        );
        run(&mut lua, "later:write('!')");
        lua.restore(&snapshot)?;
        assert_eq!(std::fs::read_to_string(folder.path().join("later"))?, "flushed!");
        run(
            &mut lua,
            "assert(io.type(logs.main) == 'closed file' and io.type(io.stdout) == 'file')",
        );
        collect(&mut lua);
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("lost"))?, "once");
    Ok(())
}

#[test]
fn an_undo_leaves_files_as_they_are() -> Result<()> {
    let (mut lua, folder) = state()?;
    run(&mut lua, "stays, closed, collected = open('stays'), open('closed'), open('collected')");
    let failed = lua.scope().atomically(|s| {
        s.run("stays:write('a') closed:close() collected = nil collectgarbage() collectgarbage()")?;
        s.run("new = open('new') new:write('b') error('stop')")
    });
    assert_fails(failed, &["stop"]);
    run(
        &mut lua,
        "assert(io.type(closed) == 'closed file' and io.type(collected) == 'closed file')",
    );
    run(&mut lua, "stays:write('c') stays:close()");
    let read = |name| std::fs::read_to_string(folder.path().join(name));
    assert_eq!((read("stays")?, read("new")?), ("ac".into(), "b".into()));
    Ok(())
}

#[test]
fn a_native_modules_userdata_is_finalized_once() -> Result<()> {
    static FINALIZED: AtomicUsize = AtomicUsize::new(0);
    unsafe extern "C-unwind" fn finalize(_: *mut sys::lua_State) -> c_int {
        FINALIZED.fetch_add(1, Ordering::Relaxed);
        0
    }
    unsafe extern "C-unwind" fn create(l: *mut sys::lua_State) -> c_int {
        // SAFETY: a C function has room for these, and holds nothing that an error would leak.
        unsafe {
            sys::lua_newuserdata(l, 8);
            sys::lua_createtable(l, 0, 1);
            sys::lua_pushcclosure(l, finalize, 0);
            sys::lua_setfield(l, -2, c"__gc".as_ptr());
            sys::lua_setmetatable(l, -2);
        }
        1
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    // SAFETY: it follows the rules of the C API.
    let create = unsafe { s.raw_function(create) }?;
    s.set_global("create", create)?;
    s.run("stays, goes = create(), create()")?;
    let failed =
        s.atomically(|s| s.run("goes = nil collectgarbage() new = create() error('stop')"));
    assert_fails(failed, &["stop"]);
    s.run("assert(getmetatable(stays) and not getmetatable(goes))")?;
    assert_eq!(FINALIZED.load(Ordering::Relaxed), 2);
    drop(s);
    assert_fails(lua.snapshot(), &["stays", "native module"]);
    drop(lua);
    assert_eq!(FINALIZED.load(Ordering::Relaxed), 3);
    Ok(())
}
