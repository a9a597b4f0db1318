//! Finding, reading and running resources.

use crate::support::GameFolder;
use lua_safe::engine::{Embedded, Folder, Resource, Resources, ScriptFunction, Source, ZipPackage};
use lua_safe::{ErrorKind, Function, Local, Lua, Result};
use std::io::{Cursor, Write};
use zip::write::SimpleFileOptions;

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.add_symlink("link.lua", "../outside.lua", SimpleFileOptions::default()).unwrap();
    writer.finish().unwrap().into_inner()
}

fn package(bytes: Vec<u8>) -> ZipPackage {
    ZipPackage::new("base.pak", Cursor::new(bytes)).unwrap()
}

fn failure(game: &mut GameFolder, name: &str) -> String {
    game.resources.run(&mut game.lua.scope(), name).unwrap_err().to_string()
}

#[test]
fn the_first_source_wins_unless_raw_files_come_first() -> Result<()> {
    let game = GameFolder::new(&[("a.lua", "return 'disk'"), ("b.lua", "return 'disk'")]);
    let resources = Resources::new();
    resources.add(package(zipped(&[("a.lua", b"return 'zip'"), ("c.lua", b"return 'zip'")])));
    resources.add(Embedded::new().file("b.lua", "return 'exe'")?.file("c.lua", "return 'exe'")?);
    resources.add(Folder::new(game.path(""))?);
    for (raw_first, expected) in [(false, ["zip", "exe", "zip"]), (true, ["disk", "disk", "zip"])] {
        resources.set_raw_files_first(raw_first);
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        let globals = s.globals()?;
        resources.install(&mut s, globals)?;
        for (name, expected) in ["a", "b", "c"].into_iter().zip(expected) {
            assert_eq!(resources.eval::<String>(&mut s, &format!("{name}.lua"))?, expected);
            assert_eq!(s.call_global::<String>("require", name)?, expected);
        }
    }
    Ok(())
}

#[test]
fn every_spelling_of_a_module_gives_the_same_one() {
    let mut game = GameFolder::new(&[("a/b.lua", "return { ... }"), ("ui/init.lua", "return 5")]);
    game.check(
        r"local m = require 'a/b'
          assert(m[1] == 'a/b' and m == require 'a.b' and m == require 'a\\b' and require 'ui' == 5)",
    );
    assert!(game.resources.exists(&mut game.lua.scope(), r"ui\..\a\.\b.lua").unwrap());
}

#[test]
fn a_module_is_found_under_each_name_that_stock_finds_it_by_and_gets_that_name() {
    for name in ["./lib/m", ".lib.m", "lib..m", "lib/.m", "/lib//m", "lib.", "lib/", "lib.init"] {
        let mut game =
            GameFolder::new(&[("lib/m.lua", "return ..."), ("lib/init.lua", "return ...")]);
        game.lua.scope().set_global("name", name).unwrap();
        game.check("assert(require(name) == name and package.loaded[name] == name)");
        game.check("assert(not pcall(require, 'lib.m.'))");
    }
}

#[test]
fn clearing_the_name_that_was_used_loads_the_file_again() -> Result<()> {
    let script = "
        local loaded = package.loaded
        assert(require 'lib/m' == 1 and loaded['lib/m'] == 1)
        loaded['lib/m'] = nil
        assert(require 'lib/m' == 2 and require 'lib.m' == 2 and loaded['lib.m'] == 2)
        loaded['lib.m'] = nil
        assert(require 'lib.m' == 3)
        loaded['lib.m'], loaded['lib/m'] = nil, nil
        assert(require 'lib/m' == 4 and require 'lib.m' == 4)
        loaded['lib.m'], loaded['lib/m'] = nil, nil
        assert(require './lib/m' == 5)
        loaded['./lib/m'] = nil
        assert(require './lib/m' == 6)";
    let mut game = GameFolder::new(&[
        ("lib/m.lua", "runs = (runs or 0) + 1 return runs"),
        ("main.lua", script),
    ]);
    let s = &mut *game.lua.scope();
    game.resources.run(s, "main.lua")?;
    let environment = s.create_environment()?;
    game.resources.install(s, environment)?;
    game.resources.run_in(s, environment, "main.lua")
}

#[test]
fn the_resources_come_before_package_path_and_after_preload() -> Result<()> {
    let game = GameFolder::new(&[("a.lua", "return 'path'")]);
    let mut lua = Lua::builder().trusted().build()?;
    let mut s = lua.scope();
    let (resources, globals) = (Resources::new(), s.globals()?);
    resources.add(Embedded::new().file("a.lua", "return 'exe'")?.file("b.lua", "return 'exe'")?);
    resources.install(&mut s, globals)?;
    s.set_path(globals, "package.path", game.path("?.lua").to_str())?;
    s.preload("b", || "preload")?;
    s.run("assert(require 'a' == 'exe' and require 'b' == 'preload')")
}

#[test]
fn get_file_gives_bytes_to_read_until_it_is_deleted() {
    let mut game = GameFolder::new(&[]);
    game.write("data/a.bin", b"\x07\0\0\0hi\0");
    game.check(
        r"local file = GetFile('data\\a.bin')
          assert(file.size == 7 and file:ReadInt() == 7 and file:ReadString() == 'hi' and file.eof)
          assert(not pcall(file.ReadByte, file) and not pcall(file.WriteInt, file, 1))
          file:Seek(0) file:delete()
          assert(not pcall(file.ReadInt, file))
          assert(select(2, pcall(GetFile, 'data/A.bin')):find([[which has 'data/a.bin']], 1, true))
          assert(select(2, pcall(GetFile, '../a.bin')):find('leads out'))",
    );
}

#[test]
fn open_files_count_against_the_memory_limit_and_dropped_ones_are_collected() {
    let mut game = GameFolder::new(&[]);
    game.write("big.bin", vec![0; 1 << 20]);
    game.check("for i = 1, 50 do GetFile('big.bin') end");
    let held = game.lua.scope().run("local t = {} for i = 1, 50 do t[i] = GetFile('big.bin') end");
    assert_eq!(held.unwrap_err().kind(), ErrorKind::Memory);
}

#[test]
fn a_module_can_yield_while_it_loads() {
    let mut game = GameFolder::new(&[("a/b.lua", "return coroutine.yield(1)")]);
    game.check(
        "local load = coroutine.wrap(function() return require 'a/b' end)
         assert(load() == 1 and load(7) == 7 and require 'a.b' == 7)",
    );
}

#[test]
fn a_missing_name_lists_where_it_was_looked_for_and_gives_the_real_case() {
    let mut game = GameFolder::new(&[("Scripts/Door.lua", "")]);
    game.resources.add(package(zipped(&[("SCRIPTS/door.lua", b"")])));
    game.resources.add(Embedded::new().file("scripts/DOOR.lua", "").unwrap());
    let required = game.lua.scope().run("require 'scripts.door'").unwrap_err().to_string();
    for message in [failure(&mut game, "scripts/door.lua"), required] {
        for part in [
            "no 'scripts/door.lua' in folder '",
            "which has 'Scripts/Door.lua'",
            "in package 'base.pak', which has 'SCRIPTS/door.lua'",
            "in the embedded files, which has 'scripts/DOOR.lua'",
        ] {
            assert!(message.contains(part), "{message}");
        }
    }
}

#[test]
fn no_name_leads_out_of_a_folder() -> Result<()> {
    let mut game = GameFolder::new(&[("outside.lua", "escaped = true"), ("in/a.lua", "")]);
    game.resources = Resources::new();
    game.resources.add(Folder::new(game.path("in"))?);
    let (absolute, long) = (game.path("outside.lua").display().to_string(), "x".repeat(2000));
    for name in
        ["../outside.lua", r"a\..\..\outside.lua", &absolute, "C:a.lua", "a.lua\0", "", &long]
    {
        assert!(failure(&mut game, name).starts_with("bad resource name"), "{name}");
    }
    game.check(
        "for _, name in ipairs { '', '..', 'C:x', 'x\\0', '\\255', ('x'):rep(1020) } do
        assert(select(2, pcall(require, name)):find('no resource can have this name'), name) end",
    );
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let globals = s.globals()?;
    game.resources.install(&mut s, globals)?;
    for name in ["../outside", r"..\outside", "a/../../outside", absolute.trim_end_matches(".lua")]
    {
        assert!(s.run_global("require", name).unwrap_err().to_string().contains("not found"));
    }
    Ok(())
}

#[test]
fn a_folder_has_names_in_any_alphabet() -> Result<()> {
    let mut game = GameFolder::new(&[("игра 🎲/遊戲/Été.lua", "return 7")]);
    game.resources = Resources::new();
    game.resources.add(Folder::new(game.shown_path("игра 🎲"))?);
    for name in ["遊戲/Été.lua", r"遊戲\Été.lua"] {
        assert_eq!(game.resources.eval::<i32>(&mut game.lua.scope(), name)?, 7);
    }
    assert!(failure(&mut game, "遊戲/été.lua").contains("which has '遊戲/Été.lua'"));
    Ok(())
}

#[test]
fn the_devices_and_other_spellings_of_windows_name_no_resource() {
    let mut game = GameFolder::new(&[("ai/long name.lua", "")]);
    let devices = ["nul", "NUL.lua", "ai/con", "ai/aux.lua", "com1", "conin$"];
    let spellings = ["ai/long name.lua.", "ai/long name.lua ", "ai./long name.lua", "ai/*.lua"];
    for name in devices.into_iter().chain(spellings) {
        let message = failure(&mut game, name);
        assert!(message.contains(&format!("no '{name}' in folder")), "{message}");
    }
    for name in [r"\\.\nul", r"\\?\C:\a.lua", r"C:\a.lua", "ai/long name.lua::$DATA"] {
        assert!(failure(&mut game, name).starts_with("bad resource name"), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_if_it_ends_inside_the_folder() -> Result<()> {
    let mut game = GameFolder::new(&[("out/x.lua", "escaped = true"), ("in/a.lua", "fine = true")]);
    for (target, link) in [("../out/x.lua", "in/x.lua"), ("../out", "in/d"), ("a.lua", "in/b.lua")]
    {
        std::os::unix::fs::symlink(target, game.path(link))?;
    }
    game.resources = Resources::new();
    game.resources.add(Folder::new(game.path("in"))?);
    for name in ["x.lua", "d/x.lua"] {
        assert!(failure(&mut game, name).contains("leads out of folder"));
    }
    assert!(!failure(&mut game, "d/X.lua").contains("which has"));
    game.resources.run(&mut game.lua.scope(), "b.lua")?;
    game.check("assert(fine and not escaped)");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_link_that_ends_inside_may_be_absolute_or_go_round_outside() -> Result<()> {
    let mut game = GameFolder::new(&[("in/lib/a.lua", "return 7")]);
    std::os::unix::fs::symlink(game.path("in/lib/a.lua"), game.path("in/file.lua"))?;
    std::os::unix::fs::symlink(game.path("in/lib"), game.path("in/folder"))?;
    std::os::unix::fs::symlink("../in/lib/a.lua", game.path("in/round.lua"))?;
    let resources = Resources::new();
    resources.add(Folder::new(game.path("in"))?);
    for name in ["file.lua", "folder/a.lua", "round.lua"] {
        assert_eq!(resources.eval::<u8>(&mut game.lua.scope(), name)?, 7);
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_link_that_appears_after_a_file_was_found_does_not_lead_out() -> Result<()> {
    /// Replaces the path `.1` by a link to `.2`, between finding a file and reading it.
    struct Swapping(Folder, std::path::PathBuf, std::path::PathBuf);
    impl std::fmt::Display for Swapping {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.fmt(f)
        }
    }
    impl Source for Swapping {
        fn find(&self, name: &str) -> Result<Option<Resource>> {
            let found = self.0.find(name)?;
            std::fs::rename(&self.1, self.1.with_extension("old"))?;
            std::os::unix::fs::symlink(&self.2, &self.1)?;
            Ok(found)
        }
    }
    for (link, target) in [("in/lib/a.lua", "out/a.lua"), ("in/lib", "out")] {
        let mut game = GameFolder::new(&[("in/lib/a.lua", "x = 1"), ("out/a.lua", "x = 2")]);
        game.resources = Resources::new();
        let folder = Folder::new(game.path("in"))?;
        game.resources.add(Swapping(folder, game.path(link), game.path(target)));
        assert!(failure(&mut game, "lib/a.lua").starts_with("cannot read"));
        game.check("assert(x == nil)");
    }
    Ok(())
}

#[test]
fn a_package_takes_backslashes_and_leaves_out_links_and_entries_that_lead_out() -> Result<()> {
    let mut game = GameFolder::new(&[]);
    game.resources.add(package(zipped(&[(r"ai\é.lua", b"return 1"), ("../up.lua", b"")])));
    let mut s = game.lua.scope();
    assert_eq!(game.resources.eval::<i32>(&mut s, "ai/é.lua")?, 1);
    assert!(
        !game.resources.exists(&mut s, "up.lua")? && !game.resources.exists(&mut s, "link.lua")?
    );
    Ok(())
}

#[test]
fn a_damaged_package_is_an_error_that_names_it() {
    let bytes = zipped(&[("a.lua", &b"x = 1 ".repeat(50))]);
    let cut = ZipPackage::new("cut.pak", Cursor::new(bytes[..bytes.len() / 2].to_vec()));
    assert!(cut.unwrap_err().to_string().starts_with("cannot open package 'cut.pak'"));
    let (mut game, mut damaged) = (GameFolder::new(&[]), bytes);
    damaged[38] ^= 0x10;
    game.resources.add(package(damaged));
    assert!(failure(&mut game, "a.lua").starts_with("cannot read a.lua"));
}

#[test]
fn an_entry_that_unpacks_to_more_than_it_states_is_refused() {
    let mut bytes = zipped(&[("bomb.lua", &vec![b' '; 100_000])]);
    let stated = 100_000_u32.to_le_bytes();
    while let Some(at) = bytes.windows(4).position(|window| window == stated) {
        bytes[at..at + 4].copy_from_slice(&10_u32.to_le_bytes());
    }
    let mut game = GameFolder::new(&[]);
    game.resources.add(package(bytes));
    assert!(failure(&mut game, "bomb.lua").starts_with("cannot read bomb.lua"));
}

/// Its names are the sizes that it states. It has four bytes to give.
struct Sizes;

impl std::fmt::Display for Sizes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the sizes")
    }
}

impl Source for Sizes {
    fn find(&self, name: &str) -> Result<Option<Resource>> {
        Ok(name.parse().ok().map(|size| Resource::stream(size, |out| out.write_all(b"four"))))
    }
}

#[test]
fn a_resource_over_the_size_limit_or_the_memory_limit_is_refused_unread() -> Result<()> {
    let mut game = GameFolder::new(&[]);
    game.resources.add(Sizes);
    std::fs::File::create(game.path("huge.lua"))?.set_len(65 << 20)?;
    let mut s = game.lua.scope();
    let mut read = |name: &str| game.resources.read(&mut s, name);
    assert_eq!(read("4")?, b"four");
    assert!(read("3").unwrap_err().to_string().contains("more than its stated 3 bytes"));
    assert_eq!(read("20000000").unwrap_err().kind(), ErrorKind::Memory);
    for name in ["huge.lua", "18446744073709551615"] {
        assert!(read(name).unwrap_err().to_string().contains("over the limit of 67108864"));
    }
    game.resources.set_size_limit(3);
    assert!(read("4").is_err());
    Ok(())
}

#[test]
fn what_comes_from_disk_has_its_real_path_as_its_chunk_name() {
    let mut game = GameFolder::new(&[("ü x/a.lua", "\u{FEFF}#!/bin/lua\r\nerror('here')")]);
    let mut s = game.lua.scope();
    let errors = [game.resources.run(&mut s, "ü x/a.lua"), s.run("require 'ü x.a'")];
    drop(s);
    let (real, indirect) = (game.shown_path("ü x/a.lua"), game.path("ü x/../ü x/a.lua"));
    let raw = game.resources.run_raw_file(&mut game.lua.scope(), indirect);
    for error in errors.into_iter().chain([raw]).map(Result::unwrap_err) {
        assert_eq!((error.file(), error.line()), (Some(real.as_str()), Some(2)));
    }
    for path in [game.path("none.lua"), game.path("ü x")] {
        let error = game.resources.run_raw_file(&mut game.lua.scope(), &path).unwrap_err();
        assert!(error.to_string().starts_with(&format!("cannot open {}: ", path.display())));
    }
}

#[test]
fn a_mod_runs_its_modules_in_its_own_environment() -> Result<()> {
    let mut game = GameFolder::new(&[("shared/a.lua", "from_host = secret or 'clean'")]);
    let own = Resources::new();
    own.add(
        Embedded::new()
            .file("main.lua", "require 'shared/a' require 'lib/b'")?
            .file("lib/b.lua", "b = 1")?,
    );
    let mut s = game.lua.scope();
    s.set_global("secret", 1)?;
    let environment = s.create_environment()?;
    own.install(&mut s, environment)?;
    own.run_in(&mut s, environment, "main.lua")?;
    assert_eq!((s.get(environment, "from_host")?, s.get(environment, "b")?), ("clean", 1));
    s.run("assert(not from_host and not b and not pcall(require, 'lib.b'))")
}

#[test]
fn a_function_is_found_by_name_and_looked_up_again_at_each_call() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run("ai = { n = 1, think = select }  function ai:plus(n) return self.n + n end")?;
    let (think, globals) = (ScriptFunction::get(&mut s, "ai.think")?, s.globals()?);
    let mut pending = think.begin(&mut s)?;
    pending.push("#")?.push(lua_safe::Nil)?.push(2.5)?;
    assert_eq!(pending.call::<i32>()?, 2);
    assert_eq!(ScriptFunction::get(&mut s, "ai:plus")?.call::<i32>(&mut s, 2)?, 3);

    s.run("function ai:add(n) self.n = self.n + n  return 'ignored' end")?;
    let add = ScriptFunction::get(&mut s, "ai:add")?;
    add.run(&mut s, 10)?;
    let mut pending = add.begin(&mut s)?;
    pending.push(100)?;
    pending.run()?;
    assert_eq!(s.get_path::<i32>(globals, "ai.n")?, 111);

    let other: Local<Function> = s.global("type")?;
    s.set_path(globals, "ai.think", other)?;
    assert_eq!(think.call::<String>(&mut s, 1)?, "number");
    s.run("ai.think = nil")?;
    let gone = think.run(&mut s, ()).unwrap_err();
    assert_eq!(gone.to_string(), "the scripts define no function 'ai.think'");
    for name in ["update", "no.such", "None:Fn", "ai:none"] {
        assert!(ScriptFunction::find(&mut s, name)?.is_none());
    }
    let wrong = ScriptFunction::get(&mut s, "ai.n").unwrap_err();
    assert_eq!(wrong.to_string(), "'ai.n' is a number, not a function");
    Ok(())
}
