//! Everything that the headers name has a counterpart in Rust.

use crate::{macros, mlua_sys_oracle};
use std::collections::BTreeSet;

const RUST_SOURCES: [&str; 5] = [
    include_str!("../../src/lua.rs"),
    include_str!("../../src/lua/macros.rs"),
    include_str!("../../src/lauxlib.rs"),
    include_str!("../../src/lauxlib/macros.rs"),
    include_str!("../../src/lualib.rs"),
];

/// The lines of the three headers, without those for `LUA_COMPAT_GETN`, which is off.
fn header_lines() -> Vec<String> {
    let mut lines = Vec::new();
    for name in ["lua.h", "lauxlib.h", "lualib.h"] {
        let text = std::fs::read_to_string(format!("{}/{name}", lua_vendor::INCLUDE_DIR)).unwrap();
        let mut is_off = false;
        for line in text.lines() {
            is_off = (is_off || line.contains("LUA_COMPAT_GETN")) && !line.starts_with("#else");
            if !is_off {
                lines.push(line.to_owned());
            }
        }
    }
    lines
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The functions that the headers declare, under the names that are exported.
fn functions() -> BTreeSet<String> {
    let lines = header_lines();
    let declarations =
        lines.iter().filter(|line| line.starts_with("LUA_API") || line.starts_with("LUALIB_API"));
    let is_function = |word: &&str| {
        word.starts_with("lua") && !word.split('_').nth(1).unwrap().starts_with(char::is_uppercase)
    };
    declarations
        .map(|line| words(line).find(is_function).unwrap().replace("luaI_", "luaL_"))
        .collect()
}

/// The name of each `#define`, and whether it has parameters.
fn defines() -> Vec<(String, bool)> {
    let lines = header_lines();
    let definitions = lines.iter().filter_map(|line| line.strip_prefix("#define"));
    definitions
        .map(|rest| {
            let name = words(rest).next().unwrap();
            (name.to_owned(), rest.trim_start()[name.len()..].starts_with('('))
        })
        // The include guards, and the switch for the libraries' internal assertions.
        .filter(|(name, _)| !name.ends_with("_h") && name != "lua_assert")
        .collect()
}

fn missing_in_rust<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let lines = RUST_SOURCES.iter().flat_map(|source| source.lines());
    let is_keyword = |word: &&str| ["const", "unsafe", "fn", "type", "struct"].contains(word);
    let public: BTreeSet<&str> = lines
        .filter_map(|line| words(line.trim_start().strip_prefix("pub ")?).find(|w| !is_keyword(w)))
        .collect();
    names.into_iter().filter(|name| !public.contains(name)).collect()
}

#[test]
fn all_123_functions_are_declared_and_link() {
    let functions = functions();
    assert_eq!(functions.len(), 123);
    let linked = mlua_sys_oracle::linked_functions();
    assert_eq!(functions, linked.iter().map(|&name| name.to_owned()).collect());
}

#[test]
fn every_macro_with_parameters_has_a_counterpart_that_is_tested_against_c() {
    let defines = defines();
    let with_parameters = defines.iter().filter(|(_, has_parameters)| *has_parameters);
    let mut names: BTreeSet<&str> = with_parameters.map(|(name, _)| name.as_str()).collect();
    // It has no parameters of its own, as it only renames a function.
    names.insert("luaI_openlib");
    assert_eq!(names, macros::TESTED.iter().copied().collect());
}

#[test]
fn every_constant_and_alias_has_a_counterpart() {
    let defines = defines();
    assert!(defines.iter().any(|(name, _)| name == "LUA_LOADLIBNAME"));
    assert_eq!(missing_in_rust(defines.iter().map(|(name, _)| name.as_str())), [""; 0]);
}

#[test]
fn every_type_has_a_counterpart() {
    let lines = header_lines();
    let types: Vec<&str> = lines
        .iter()
        .filter(|line| line.starts_with("typedef"))
        .map(|line| words(line).find(|word| word.starts_with("lua")).unwrap())
        .collect();
    assert_eq!(types.len(), 11);
    assert_eq!(missing_in_rust(types), [""; 0]);
}
