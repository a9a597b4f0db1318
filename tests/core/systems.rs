//! What Windows does differently: paths are UTF-16, some names are devices, and `longjmp` unwinds.

use crate::assert_fails;
use lua_safe::{Function, Local, Lua, Result, Scope, SearchPath};
use std::path::Path;
use std::sync::Arc;

/// No code page has all of these, and the last takes two units of UTF-16.
const FOREIGN: &str = "für игра 遊戲 🎲";

fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn scripts_and_the_host_mean_the_same_file_by_a_path_in_any_alphabet() -> Result<()> {
    let folder = tempfile::Builder::new().prefix(FOREIGN).tempdir()?;
    let (first, second) = (format!("{FOREIGN}.tmp"), format!("{FOREIGN}.lua"));
    let mut lua = Lua::builder().trusted().build()?;
    let mut s = lua.scope();
    s.set_global("first", folder.path().join(&first))?;
    s.set_global("second", folder.path().join(&second))?;

    s.run("local file = assert(io.open(first, 'w')) file:write('runs = runs + 1') file:close()")?;
    assert_eq!(names_in(folder.path()), [first]);
    s.run("assert(os.rename(first, second)) runs = 0 dofile(second)")?;
    assert_eq!(names_in(folder.path()), [second.as_str()]);
    s.run_file(folder.path().join(second))?;
    s.run("for line in io.lines(second) do assert(loadstring(line))() end assert(runs == 3)")?;
    s.run("assert(os.remove(second) and select(2, io.open(second)):find(second, 1, true))")?;
    assert_eq!(names_in(folder.path()), [""; 0]);
    Ok(())
}

#[test]
fn a_module_is_found_by_a_name_in_any_alphabet_at_every_level() -> Result<()> {
    let folder = tempfile::Builder::new().prefix(FOREIGN).tempdir()?;
    std::fs::write(folder.path().join(format!("{FOREIGN}.lua")), "return ...")?;
    let templates = folder.path().join("?.lua").display().to_string();

    let mut sandbox = Lua::new()?;
    sandbox.scope().add_module_source(SearchPath::new(&templates))?;
    assert_eq!(sandbox.scope().call_global::<String>("require", FOREIGN)?, FOREIGN);
    // SAFETY: the script is ours.
    for builder in [Lua::builder().trusted(), unsafe { Lua::builder().everything() }] {
        let mut lua = builder.build()?;
        let mut s = lua.scope();
        let globals = s.globals()?;
        s.set_path(globals, "package.path", &templates)?;
        assert_eq!(s.call_global::<String>("require", FOREIGN)?, FOREIGN);
    }
    Ok(())
}

#[test]
fn a_native_module_is_looked_for_by_a_path_in_any_alphabet() -> Result<()> {
    let folder = tempfile::Builder::new().prefix(FOREIGN).tempdir()?;
    std::fs::write(folder.path().join("broken.module"), "no machine code")?;
    // SAFETY: no system can load this module.
    let mut lua = unsafe { Lua::builder().everything() }.build()?;
    let mut s = lua.scope();
    let globals = s.globals()?;
    s.set_path(globals, "package.cpath", folder.path().join("?.module"))?;
    assert_fails(s.run("require 'broken'"), &["error loading module 'broken'", FOREIGN]);
    Ok(())
}

/// A DLL that does not call the C API needs no `lua51.dll`.
#[cfg(windows)]
#[test]
fn a_dll_is_loaded_from_a_folder_in_any_alphabet() -> Result<()> {
    let folder = tempfile::Builder::new().prefix(FOREIGN).tempdir()?;
    let (system, copy) = (std::env::var("SystemRoot").unwrap(), folder.path().join("copy.dll"));
    std::fs::copy(Path::new(&system).join("System32/version.dll"), &copy)?;
    // SAFETY: the script does not call the function that it is given.
    let mut lua = unsafe { Lua::builder().everything() }.build()?;
    let mut s = lua.scope();
    s.set_global("path", copy)?;
    s.run("assert(package.loadlib(path, 'VerQueryValueW'))")?;
    s.run("assert(select(3, package.loadlib(path, 'luaopen_copy')) == 'init')")
}

#[test]
fn no_module_is_a_device_or_on_another_drive() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let folder = folder.path().display();
    s.add_module_source(SearchPath::new(format!("{folder}/?.lua;{folder}/?;?")))?;
    for name in ["nul", "NUL", "con", "aux", "com1", "conin$", r"C:\a", "C:a", r"\\.\nul"] {
        assert_fails(s.run_global("require", name), &["not found"]);
    }
    Ok(())
}

/// An unwinding `longjmp` that crossed a callback would drop its locals, and any other would leak them.
#[test]
fn an_error_returns_through_each_callback_on_its_way() -> Result<()> {
    let (alive, mut lua) = (Arc::new(()), Lua::new()?);
    let mut s = lua.scope();
    let shared = Arc::clone(&alive);
    s.register("through", move |s: &mut Scope, f: Local<Function>| {
        let _local = Arc::clone(&shared);
        let outcome = s.run_function(f, ());
        s.run("returned = returned + 1")?;
        outcome
    })?;
    s.run(
        "local function down(depth)
           if depth == 0 then error('bottom', 0) end
           local function deeper() through(function() down(depth - 1) end) end
           if depth % 3 == 0 then coroutine.wrap(deeper)()
           elseif depth % 3 == 1 then ('x'):gsub('.', deeper)
           else table.sort({ 1, 2 }, deeper) end
         end
         returned = 0
         for _ = 1, 50 do assert(select(2, pcall(down, 12)):find('bottom$')) end
         assert(returned == 600)",
    )?;
    assert_eq!(Arc::strong_count(&alive), 2);
    Ok(())
}
