//! What the host sees of LuaJIT's extensions, of long file names and of errors under `coroutine.wrap`.

use lua_safe::{Budget, Chunk, Error, Function, Local, Lua, ModuleSource, Result, Resumed};

fn failure(name: &str, code: &str) -> Result<Error> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("whole", |n: i32| n)?;
    Ok(s.run(Chunk::new(code).name(name)).unwrap_err())
}

/// The lines of `ai.lua` in a traceback, innermost first.
fn lines(error: &Error) -> Vec<u32> {
    let line = |text: &str| text.strip_prefix("\tai.lua:")?.split_once(':')?.0.parse().ok();
    error.traceback().unwrap().lines().filter_map(line).collect()
}

#[test]
fn errors_have_the_whole_name_of_their_file() -> Result<()> {
    for folders in [8, 100, 4000] {
        let name = format!("C:/mods/{}a.lua", "ranged/".repeat(folders));
        for code in ["\nerror('x')", "\nreturn nil + 1", "\nwhole('x')", "\nx = = 1", "\ngoto a"] {
            let error = failure(&name, code)?;
            assert!(error.to_string().starts_with(&format!("{name}:2: ")), "{error}");
            assert_eq!((error.file(), error.line()), (Some(name.as_str()), Some(2)));
        }
        let error = failure(&name, "local function f() error('x', 2) end\nf()")?;
        assert_eq!(error.line(), Some(2));
        assert!(error.traceback().unwrap().contains(&format!("\t{name}:2: in main chunk")));
    }
    Ok(())
}

#[test]
fn a_huge_name_does_not_make_a_huge_traceback() -> Result<()> {
    let code = "local function f(n) if n == 0 then error({}) end pcall(type, (f(n - 1))) end f(99)";
    let error = failure(&"x".repeat(1 << 20), code)?;
    assert!(error.traceback().unwrap().len() < 200_000);
    Ok(())
}

#[test]
fn an_error_through_wrap_keeps_the_frames_of_the_coroutine() -> Result<()> {
    for raise in ["error('boom')", "error({})", "whole('x')", "coroutine.yield() error('late')"] {
        let code = format!(
            "local function step() {raise} end
             local function plan() step() end
             local inner = coroutine.wrap(function() plan() end)
             local outer = coroutine.wrap(function() inner() inner() end)
             outer()"
        );
        assert_eq!(lines(&failure("ai.lua", &code)?), [1, 2, 3, 4, 5], "{raise}");
    }
    Ok(())
}

#[test]
fn a_later_error_has_none_of_those_frames() -> Result<()> {
    for later in ["dead()", "error('other')"] {
        let code =
            format!("local dead = coroutine.wrap(function() error() end)\npcall(dead) {later}");
        assert_eq!(lines(&failure("ai.lua", &code)?), [2], "{later}");
    }
    Ok(())
}

#[test]
fn a_long_chain_of_coroutines_shows_its_ends() -> Result<()> {
    let code = "local function nest(n)
                  if n == 0 then error({}) end
                  coroutine.wrap(nest)(n - 1)
                end nest(20)";
    let error = failure("ai.lua", code)?;
    assert_eq!(lines(&error), [2, 3, 3, 3, 3, 3, 3, 3, 3, 4]);
    assert_eq!(error.line(), Some(2));
    Ok(())
}

#[test]
fn a_loop_of_gotos_is_preempted_and_goes_on() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let body: Local<Function> =
        s.compile("local n = 0 ::again:: n = n + 1 if n < 1e5 then goto again end return n")?;
    let thread = s.create_thread(body)?;
    let mut turns = 0;
    while s.resume_for::<f64>(Budget::Work(5_000), thread, ())? != Resumed::Returned(1e5) {
        turns += 1;
    }
    assert!(turns > 10, "{turns}");
    Ok(())
}

#[test]
fn nan_reaches_the_host_without_a_sign() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    for nan in ["0/0", "-(0/0)"] {
        assert_eq!(s.run(format!("error({nan}, 0)")).unwrap_err().to_string(), "nan");
        assert_eq!(s.eval::<String>(&format!("return tostring({nan})"))?, "nan");
    }
    Ok(())
}

#[test]
fn a_mod_has_bit_and_utf8() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let environment = s.create_environment()?;
    let code = "assert(require('bit').bor(1, 2) == bit.tobit(3) and require('utf8') == utf8)
                assert(utf8.len('\\u{E9}') == 1 and utf8.charpattern)";
    s.run(Chunk::new(code).environment(environment))
}

#[test]
fn a_projects_own_bit_or_utf8_comes_before_the_built_in_one() -> Result<()> {
    struct Own;
    impl ModuleSource for Own {
        fn find(&self, name: &str, _: &mut Vec<String>) -> Result<Option<Chunk<'static>>> {
            Ok((name == "utf8").then(|| Chunk::new("return { sub = 'own' }")))
        }
    }
    let code = "assert(require('utf8').sub == 'own' and utf8.len and not utf8.sub)
                local built_in = bit
                bit = nil
                assert(require('bit') == built_in and package.loaded.bit == built_in)
                package.loaded.bit = nil
                package.preload.bit = function() return 'preloaded' end
                assert(require('bit') == 'preloaded')
                package.loaded.bit, package.preload.bit = nil, nil
                assert(require('bit') == built_in)";
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let environment = s.create_environment()?;
    s.add_module_source_in(environment, Own)?;
    s.run(Chunk::new(code).environment(environment))?;
    s.add_module_source(Own)?;
    s.run(code)
}
