//! Folders, zip files and manifests.

use super::{Game, manifest};
use lua_safe::engine::ModStatus;
use std::io::{Cursor, Write};
use zip::write::{SimpleFileOptions, ZipWriter};

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_mod_is_a_folder_or_a_zip_with_or_without_a_folder_at_its_top() {
    let mut game = Game::new();
    let init = "say(require 'lib.name' .. GetFile('lib/name.lua').size)";
    for (name, zip, top) in [
        ("a", None, "z-folder/"),
        ("b", None, "unpacked/b-1.0/"),
        ("c", Some("flat.zip"), ""),
        ("d", Some("D 1.0.ZIP"), "d-main/"),
        ("e", Some("windows.zip"), "e\\"),
    ] {
        let (manifest, module) = (manifest(name, ""), format!("return '{name}'"));
        let names = ["mod.toml", "init.lua", "lib/name.lua"].map(|file| format!("{top}{file}"));
        let mut files = vec![(&*names[0], &*manifest), (&names[1], init), (&names[2], &module)];
        let Some(zip) = zip else {
            files.iter().for_each(|(name, text)| game.write(name, text));
            continue;
        };
        files.extend([("__MACOSX/mod.toml", "?"), (".DS_Store", "?"), ("README.txt", "?")]);
        game.write(zip, zipped(&files));
    }
    game.load();
    assert_eq!((game.said(), game.blamed()), ("a10 b10 c10 d10 e10".into(), "".into()));
}

#[test]
fn stray_files_are_passed_over() {
    let mut game = Game::new();
    game.add_all(&[("a", "")]);
    for stray in [".DS_Store", "._a.zip", "README.md", "Thumbs.db", "__MACOSX/a/mod.toml"] {
        game.write(stray, "?");
    }
    game.write(".git/init.lua", "?");
    game.write("screenshots/a.png", "?");
    game.load();
    assert_eq!((game.said(), game.blamed(), game.mods.list().len()), ("a".into(), "".into(), 1));
}

#[test]
fn what_was_meant_as_a_mod_and_is_none_is_reported() {
    let mut game = Game::new();
    game.add_all(&[("fine", "")]);
    game.write("bare/init.lua", "");
    game.write("case/Mod.toml", manifest("case", ""));
    game.write("cut.zip", &zipped(&[("mod.toml", "")])[..40]);
    game.write("empty.zip", zipped(&[("a.txt", "")]));
    game.write("idle/mod.toml", manifest("idle", ""));
    game.write("pack.zip", zipped(&[("a/mod.toml", ""), ("b/mod.toml", "")]));
    game.write("seven.7z", "");
    game.engine.resources().add(lua_safe::engine::Embedded::new().file("init.lua", "").unwrap());
    game.load();
    assert_eq!(game.blamed(), "bare case cut empty pack seven idle");
    game.assert_left_out("bare", "no 'mod.toml' in folder");
    game.assert_left_out("case", "which has 'Mod.toml'");
    game.assert_left_out("cut", "cannot open package");
    game.assert_left_out("empty", "no 'mod.toml' in package");
    game.assert_left_out("idle", "no 'init.lua' in folder");
    game.assert_left_out("pack", "holds 2 mods");
    game.assert_left_out("seven", "a mod is a folder or a zip file");
    assert_eq!(game.said(), "fine");
}

#[test]
fn a_folder_that_is_missing_or_is_one_mod_is_an_error() {
    let mut game = Game::new();
    game.add_all(&[("a", "")]);
    game.write("a/lib/init.lua", "");
    for (folder, part) in [("none", "cannot open the folder of mods"), ("a", "is one mod")] {
        let path = game.path(folder);
        let error = game.mods.load(&mut game.lua.scope(), path).unwrap_err();
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn an_error_in_a_zip_names_the_zip() {
    let mut game = Game::new();
    game.write("a.zip", zipped(&[("top/mod.toml", &manifest("a", "")), ("top/init.lua", "\nx()")]));
    game.load();
    let failure = game.failures.try_recv().unwrap();
    assert!(failure.error().file().unwrap().ends_with("a.zip/top/init.lua"), "{failure}");
    assert_eq!(failure.error().line(), Some(2));
}

#[test]
fn a_manifest_is_read_as_editors_save_it_and_as_cargo_users_write_it() {
    for text in [
        "\u{FEFF}name = \"b\"\r\nversion = \"2.1.0-rc.1\"\r\n\r\n[dependencies]\r\nc = \"1\" # ü\r\n",
        "version='2.1.0-rc.1'\nname='b'\nauthors = ['x']\n[dependencies.c]\nversion = '>=0.9, <2'\n[game]\nx = 1",
        "name = 'b'\nversion = '2.1.0-rc.1'\ndependencies = { c = { optional = true } }",
        "name = 'b'\nversion = '2.1.0-rc.1'\n[dependencies]\nc = { version = '~1.0', optional = false }",
    ] {
        let mut game = Game::new();
        game.add_all(&[("b", ""), ("c", "")]);
        game.write("b/mod.toml", text);
        game.load();
        assert_eq!((game.said(), game.blamed()), ("c b".into(), "".into()), "{text}");
        let it = game.mods.get("b").unwrap();
        assert_eq!(
            (it.version().unwrap(), it.dependencies()),
            ("2.1.0-rc.1".into(), vec!["c".into()])
        );
    }
}

#[test]
fn a_bad_manifest_is_reported_with_its_line_and_cause() {
    let with = |rest: &str| format!("name = 'a'\nversion = '1.0.0'\n{rest}").into_bytes();
    let cases: [(Vec<u8>, &str); 14] = [
        (b"".into(), "mod.toml: there is no 'name'"),
        (b"[package]\nname = 'a'".into(), "before the first [section]"),
        (b"name = 'a'".into(), "there is no 'version'"),
        (b"name = ''".into(), "mod.toml:1: a name has 1 to 100 characters"),
        (b"name = 'a'\nversion = 1.0".into(), "mod.toml:2: version: expected a string in quotes"),
        (b"name = 'a'\r\nversion = '1.0'".into(), "mod.toml:2: version \"1.0\" is not of the form"),
        (b"\xFF\xFEn\0".into(), "mod.toml:1: this is not UTF-8"),
        (with("oops"), "mod.toml:3: "),
        (with("dependencies = ['b']"), "expected a table of names and versions, got array"),
        (with("[optional-dependencies]"), "mod.toml:3: unknown key \"optional-dependencies\""),
        (with("[dependencies]\nb = 'new'"), "mod.toml:4: dependency 'b': \"new\" is no version"),
        (with("[dependencies]\nb = { optinal = true }"), "got \"optinal\""),
        (with(&format!("x = {}", "[".repeat(100_000))), "mod.toml:3: "),
        (with(&"#".repeat(1 << 20)), "over the limit of 1048576"),
    ];
    for (bytes, part) in cases {
        let mut game = Game::new();
        game.add_all(&[("a", ""), ("fine", ""), ("user", "a = '1'")]);
        game.write("a/mod.toml", bytes);
        game.load();
        game.assert_left_out("a", part);
        game.assert_left_out("user", "it needs 'a' 1, which is left out");
        assert_eq!((game.blamed(), game.status("fine")), ("a user".into(), ModStatus::Running));
    }
}
