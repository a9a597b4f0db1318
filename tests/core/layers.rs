//! Imports point one way: the files and folders within any one folder never import each other in a
//! circle.
//!
//! An import is a `use`, or a path in code, that names an item of the same crate. It is followed
//! through re-exports to the file that defines the item. A module that re-exports its own children
//! does not import them. The sources have to be formatted by rustfmt.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A path from the crate's root, such as `["raw", "frame"]`.
type ItemPath = Vec<String>;

/// The source text of each module that has a file.
type Sources = BTreeMap<ItemPath, String>;

fn read_sources(folder: &Path, module: &[String], sources: &mut Sources) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_root = name == "mod" || name == "lib";
        let child = [module, &[name]].concat();
        if path.is_dir() {
            read_sources(&path, &child, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let module = if is_root { module.to_vec() } else { child };
            sources.insert(module, fs::read_to_string(path).unwrap());
        }
    }
}

/// Splits code into words, `::` and single signs. Leaves out comments, and `tests` modules.
fn tokens(source: &str) -> Vec<String> {
    let code = source.lines().take_while(|line| *line != "mod tests {");
    let (mut spaced, mut is_in_inline_module) = (String::new(), false);
    for line in code.map(|line| line.split("//").next().unwrap()) {
        // In an inline module, `super` is the file's own module.
        let line =
            if is_in_inline_module { line.replacen("super::", "self::", 1) } else { line.into() };
        if !line.is_empty() && !line.starts_with(' ') {
            is_in_inline_module = line.ends_with('{') && line.split(' ').any(|word| word == "mod");
        }
        for c in line.replace("::", "∷").chars().chain([' ']) {
            match c.is_alphanumeric() || c == '_' {
                true => spaced.push(c),
                false => spaced.extend([' ', c, ' ']),
            }
        }
    }
    spaced.split_whitespace().map(|token| token.replace('∷', "::")).collect()
}

/// Reads the path or `use` tree at `at`. Gives each path in it, with the name that it would bind.
fn read_tree(tokens: &[String], at: &mut usize, mut path: ItemPath) -> Vec<(String, ItemPath)> {
    let is = |at: usize, token: &str| tokens.get(at).is_some_and(|found| found == token);
    while !is(*at, "{") {
        path.push(tokens[*at].clone());
        *at += 1;
        if !is(*at, "::") {
            let name = if is(*at, "as") { &tokens[*at + 1] } else { &tokens[*at - 1] };
            *at += if is(*at, "as") { 2 } else { 0 };
            return vec![(name.clone(), path)];
        }
        *at += 1;
    }
    let mut paths = Vec::new();
    *at += 1;
    while !is(*at, "}") {
        paths.extend(read_tree(tokens, at, path.clone()));
        *at += usize::from(is(*at, ","));
    }
    *at += 1;
    paths
}

/// Each pair of an importing module and the module that defines what it imports.
fn imports(sources: &Sources) -> BTreeSet<(ItemPath, ItemPath)> {
    let (mut mentions, mut aliases) = (Vec::new(), BTreeMap::new());
    for (module, source) in sources {
        let child = |name: &String| [&module[..], std::slice::from_ref(name)].concat();
        let (tokens, mut at) = (tokens(source), 0);
        while at + 1 < tokens.len() {
            let before = |count: usize| at.checked_sub(count).map_or("", |at| &tokens[at]);
            let (is_use, is_public) = (before(1) == "use", matches!(before(2), "pub" | ")"));
            let is_own = matches!(&*tokens[at], "crate" | "super" | "self")
                || sources.contains_key(&child(&tokens[at]));
            if !is_own || before(1) == "::" || before(1) == "in" || tokens[at + 1] != "::" {
                at += 1;
                continue;
            }
            for (name, written) in read_tree(&tokens, &mut at, Vec::new()) {
                let mut path = module.clone();
                for segment in written {
                    match &*segment {
                        "crate" => path.clear(),
                        "super" => drop(path.pop()),
                        "self" => {}
                        _ => path.push(segment),
                    }
                }
                if is_use && name != "*" && path != child(&name) {
                    aliases.insert(child(&name), path.clone());
                }
                if !(is_use && is_public && path.starts_with(module)) {
                    mentions.push((module, path));
                }
            }
        }
    }
    let defining_module = |mut path: ItemPath| loop {
        let depth = (1..=path.len()).take_while(|end| sources.contains_key(&path[..*end])).count();
        match path.get(..=depth).and_then(|item| aliases.get(item)) {
            Some(target) => path = [target, &path[depth + 1..]].concat(),
            None => break path[..depth].to_vec(),
        }
    };
    mentions.into_iter().map(|(module, path)| (module.clone(), defining_module(path))).collect()
}

/// The imports that are part of a circle. Each counts between the two entries of the innermost
/// folder that holds both files.
fn circular(sources: &Sources) -> Vec<String> {
    let mut edges = BTreeMap::new();
    for (from, to) in imports(sources).into_iter().filter(|(from, to)| from != to) {
        let depth = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let entry = |path: &ItemPath| match path.get(..=depth) {
            Some(entry) => entry.join("/"),
            None => format!("{}/mod.rs", path.join("/")),
        };
        edges.insert((entry(&from), entry(&to)), format!("{} -> {}", from.join("/"), to.join("/")));
    }
    let leads_to = |start: &String, goal: &String| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
        while let Some(entry) = open.pop() {
            let next = edges.keys().filter(|(from, _)| from == entry).map(|(_, to)| to);
            open.extend(next.filter(|to| seen.insert(*to)));
        }
        seen.contains(goal)
    };
    let circular = edges.iter().filter(|((from, to), _)| leads_to(to, from));
    circular.map(|(_, import)| import.clone()).collect()
}

fn crate_at(folder: &str) -> Sources {
    let mut sources = Sources::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &[], &mut sources);
    sources
}

#[test]
fn imports_form_no_circle() {
    for folder in ["lua-safe/binding/src", "lua-safe/macros/src"] {
        let circular = circular(&crate_at(folder));
        assert!(circular.is_empty(), "in {folder}:\n{}", circular.join("\n"));
    }
}

#[test]
fn raw_imports_nothing_from_the_rest_of_the_binding() {
    let is_raw = |path: &ItemPath| path.first().is_some_and(|first| first == "raw");
    let mut imports = imports(&crate_at("lua-safe/binding/src"));
    imports.retain(|(from, _)| is_raw(from));
    assert!(!imports.is_empty());
    imports.retain(|(_, to)| !is_raw(to));
    assert!(imports.is_empty(), "{imports:?}");
}

#[test]
fn a_circle_is_found_through_re_exports_and_folders() {
    let files = [
        ("", "pub use a::A;\n"),
        ("a", "use crate::b::{self, Renamed};\n"),
        ("b", "pub use inner::B as Renamed;\n"),
        ("b/inner", "fn f() {\n    crate::A::new();\n}\n"),
        ("c", "use crate::A;\n"),
    ];
    let module = |name: &str| name.split_terminator('/').map(str::to_owned).collect();
    let sources = files.map(|(name, text)| (module(name), text.to_owned())).into();
    assert_eq!(circular(&sources), ["a -> b/inner", "b/inner -> a"]);
}
