//! Script files as people and their tools save them, through every way of loading one.

use crate::{assert_fails, kind};
use lua_safe::{Chunk, ErrorKind, Local, Lua, Result, Scope, SearchPath, Value};
use std::path::{Path, PathBuf};

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sources").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// Loads `bytes` in each way, and gives what each run returned or why it failed.
fn load_every_way(test: &str, bytes: &[u8]) -> Vec<Result<Value>> {
    let folder = folder(test).join("spaced out, für alle");
    std::fs::create_dir_all(&folder).unwrap();
    let path = folder.join("script.lua");
    std::fs::write(&path, bytes).unwrap();
    let templates = folder.join("?.lua").display().to_string();
    let in_trusted = |code: &str| {
        let mut lua = Lua::builder().trusted().build()?;
        let mut s = lua.scope();
        let script = s.compile(code)?;
        s.call(script, (path.as_path(), &templates))
    };
    let mut sandbox = Lua::new().unwrap();
    let mut s = sandbox.scope();
    s.add_module_source(SearchPath::new(&templates)).unwrap();
    vec![
        s.eval(Chunk::new(bytes).name("script.lua")),
        s.eval(Chunk::file(&path)),
        s.eval("return require 'script'"),
        in_trusted("return dofile((...))"),
        in_trusted("local f, message = loadfile((...)) return (f or error(message, 0))()"),
        in_trusted("package.path = select(2, ...) return require 'script'"),
    ]
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_form_of_a_file_runs_with_its_line_numbers() {
    let plain = "-- première\nlocal text = [[é\n]]\nreturn text .. select(2, pcall(function() error('') end)):match(':(%d+):')\n";
    let shebang = plain.replace("-- première", "#!/usr/bin/env lua-safe");
    let forms: Vec<Vec<u8>> = vec![
        plain.into(),
        shebang.clone().into(),
        format!("\u{FEFF}{plain}").into(),
        format!("\u{FEFF}{shebang}").into(),
        shebang.replace('\n', "\r\n").into(),
        shebang.replace('\n', "\r").into(),
        plain.trim_end().into(),
        format!("{plain}\x1A").into(),
        format!("{}\x1A\r\n", plain.trim_end()).into(),
        utf16(plain, u16::to_le_bytes),
        [utf16(plain, u16::to_le_bytes), vec![0x1A]].concat(),
        utf16(&format!("{}\x1A", shebang.replace('\n', "\r\n")), u16::to_be_bytes),
    ];
    for form in &forms {
        for result in load_every_way("forms", form) {
            assert_eq!(format!("{result:?}"), r#"Ok(String("é\n4"))"#, "{}", form.escape_ascii());
        }
    }
}

#[test]
fn latin_1_bytes_are_kept() {
    for result in load_every_way("latin", b"-- caf\xE9\nreturn 'caf\xE9'") {
        assert!(matches!(result, Ok(Value::String(bytes)) if bytes == b"caf\xE9"));
    }
}

#[test]
fn typographic_characters_in_code_are_named_with_their_line() {
    for (code, name) in [("\nx = “a”", "U+201C"), ("\nx =\u{A0}1", "U+00A0")] {
        load_every_way("typographic", code.as_bytes())
            .into_iter()
            .for_each(|result| assert_fails(result, &["script.lua:2:", name]));
    }
}

#[test]
fn text_in_a_broken_or_unknown_encoding_is_an_error() {
    let utf32 = |unit: fn(u32) -> [u8; 4]| -> Vec<u8> {
        "\u{FEFF}return 1".chars().map(u32::from).flat_map(unit).collect()
    };
    let whole = utf16("return 12", u16::to_le_bytes);
    let half_a_pair = [utf16("return '", u16::to_le_bytes), vec![0, 0xD8, b'\'', 0]].concat();
    let forms = [
        half_a_pair,
        whole[..whole.len() - 1].to_vec(),
        whole[2..].to_vec(),
        utf16("return 12", u16::to_be_bytes)[2..].to_vec(),
        utf32(u32::to_le_bytes),
        utf32(u32::to_be_bytes),
    ];
    for form in &forms {
        load_every_way("encodings", form)
            .into_iter()
            .for_each(|result| assert_fails(result, &["script.lua:1:"]));
    }
}

#[test]
fn an_empty_file_returns_nothing() {
    for empty in ["", "\u{FEFF}", "#!lua", "\x1A"] {
        for result in load_every_way("empty", empty.as_bytes()) {
            assert!(matches!(result, Ok(Value::Nil | Value::Boolean(true))), "{result:?}");
        }
    }
}

#[test]
fn bytecode_is_refused_unless_it_was_opted_into() -> Result<()> {
    let bytecode: Vec<u8> =
        Lua::new()?.scope().eval("return string.dump(function() return 7 end)")?;
    let after_shebang = [b"#!lua\n", &bytecode[..]].concat();
    for bytes in [&bytecode, &after_shebang] {
        load_every_way("bytecode", bytes)
            .into_iter()
            .for_each(|result| assert_fails(result, &["bytecode"]));
        // SAFETY: the bytecode is the compiler's.
        assert_eq!(unsafe { Lua::builder().everything() }.build()?.scope().eval::<i32>(bytes)?, 7);
    }
    Ok(())
}

#[test]
fn a_long_path_keeps_its_file_name() {
    for result in load_every_way(&"long".repeat(30), b"\nerror('here')") {
        let error = result.unwrap_err();
        assert!(error.to_string().ends_with("script.lua:2: here"), "{error}");
        assert!(
            error.file().is_some_and(|file| file == "script.lua" || Path::new(file).is_file()),
            "{error:?}"
        );
    }
}

#[test]
fn a_missing_file_or_a_folder_gives_the_path_and_the_reason() -> Result<()> {
    let mut lua = Lua::builder().trusted().build()?;
    let mut s = lua.scope();
    for path in [folder("missing").join("nothing.lua"), folder("missing")] {
        let (shown, reason) =
            (path.display().to_string(), std::fs::read(&path).unwrap_err().to_string());
        assert_eq!(kind(s.run_file(&path)), ErrorKind::Io);
        assert_fails(s.run_file(&path), &[&shown, &reason]);
        assert_fails(s.run_global("dofile", path), &[&shown, &reason]);
    }
    Ok(())
}

#[test]
fn loadstring_takes_its_text_as_it_is() -> Result<()> {
    Lua::new()?.scope().run(
        r"assert(not loadstring('\239\187\191return 1') and not loadstring('#!lua\nreturn 1'))",
    )
}

#[test]
fn no_module_name_leads_out_of_the_search_path() -> Result<()> {
    let (outside, inside) = (folder("escape"), folder("escape/inside"));
    std::fs::write(outside.join("secret.lua"), "return 1")?;
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.add_module_source(SearchPath::new(format!("?.lua;{}/?.lua", inside.display())))?;
    for name in
        ["../secret", "..\\secret", &outside.join("secret").display().to_string(), "", "a\0b"]
    {
        assert_fails(s.run_global("require", name), &["not found"]);
    }
    assert_fails(s.run("require 'a.b'"), &["inside", "b.lua'"]);
    Ok(())
}

#[test]
fn the_search_path_takes_the_doubled_and_outer_separators_that_stock_takes() -> Result<()> {
    let (root, lib) = (folder("separators"), folder("separators/lib"));
    std::fs::write(lib.join("m.lua"), "return ...")?;
    std::fs::write(lib.join("init.lua"), "return ...")?;
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.add_module_source(SearchPath::new(format!("{0}/?.lua;{0}/?/init.lua", root.display())))?;
    for name in ["./lib/m", ".lib.m", "lib..m", "lib/.m", "/lib//m", "lib.", "lib/"] {
        assert_eq!(s.call_global::<String>("require", name)?, name);
    }
    assert_fails(s.run("require 'lib.m.'"), &["not found"]);
    Ok(())
}

#[test]
fn a_preloaded_module_is_opened_once_when_it_is_required() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.preload("dice", |s: &mut Scope| {
        let module = s.create_table()?;
        s.register_in(module, "roll", || 4)?;
        s.reply(module)
    })?;
    let (first, second): (Local, Local) =
        s.eval("assert(require('dice').roll() == 4) return require 'dice', require 'dice'")?;
    assert!(s.raw_equal(first, second)?);
    Ok(())
}
