//! Checks that imports point one way in `lua-safe/src/engine`: between its parts, between the files
//! of a folder, and among its Lua modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A part may import only those before it.
const PARTS: &[&str] = &[
    "util",
    "sink",
    "values",
    "resources",
    "tasks",
    "handlers",
    "hooks",
    "draw",
    "events",
    "objects",
    "frame",
    "saves",
    "reload",
    "uninstall",
    "mods",
    "snapshots",
    "facade",
];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("lua-safe/src/engine")
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().to_owned()
}

/// The Rust files and Lua modules in and below a folder, without their comments.
fn sources(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(sources(&path));
        } else if path.extension().is_some_and(|it| it == "rs" || it == "lua") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().map(str::trim);
            let code = code.filter(|line| !line.starts_with("//") && !line.starts_with("--"));
            found.insert(path, code.collect::<Vec<_>>().join(" "));
        }
    }
    found
}

/// The name that follows each `prefix`. For `prefix{a, b::c}` these are `a` and `b`.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let name = |text: &'a str| text.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let lists = code.split(prefix).skip(1).map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    lists.flatten().filter_map(name).filter(|name| !name.is_empty()).collect()
}

fn rank(part: &str) -> Option<usize> {
    PARTS.iter().position(|it| *it == part)
}

fn part_of(path: &Path) -> String {
    stem(path.strip_prefix(root()).unwrap().iter().next().unwrap().as_ref())
}

#[test]
fn a_part_imports_only_the_parts_below_it() {
    let sources = sources(&root());
    let part_of_module = |name: &str| {
        let file = format!("{name}.lua");
        part_of(sources.keys().find(|path| path.ends_with(&file)).expect(name))
    };
    for (path, code) in sources.iter().filter(|(path, _)| **path != root().join("mod.rs")) {
        let own = rank(&part_of(path)).unwrap_or_else(|| panic!("add {path:?} to PARTS"));
        let mut imported: Vec<String> = Vec::new();
        if path.extension().unwrap() == "lua" {
            imported.extend(names_after(code, "modules.").into_iter().map(part_of_module));
        } else {
            imported.extend(names_after(code, "crate::engine::").into_iter().map(str::to_owned));
        }
        for part in imported {
            assert!(
                rank(&part).is_some_and(|rank| rank <= own),
                "{path:?} imports `{part}`, which is not a part below it"
            );
        }
    }
}

#[test]
fn the_files_of_a_folder_import_each_other_in_no_circle() {
    let sources = sources(&root());
    let mut imports = BTreeMap::<&PathBuf, BTreeSet<PathBuf>>::new();
    for (path, code) in &sources {
        let (folder, own) = (path.parent().unwrap(), imports.entry(path).or_default());
        if path.extension().unwrap() == "lua" {
            own.extend(
                names_after(code, "modules.").iter().map(|it| folder.join(format!("{it}.lua"))),
            );
            continue;
        }
        for name in names_after(code.split("#[cfg(test)]").next().unwrap(), "super::") {
            let file = folder.join(format!("{name}.rs"));
            // The name `super` comes from `pub(in super::super)`.
            assert!(
                name == "super" || file.is_file() || folder.join(name).is_dir(),
                "{path:?} imports `super::{name}`: name the file that defines it"
            );
            own.insert(file);
        }
    }
    while let Some(&leaf) = imports
        .iter()
        .find(|(_, own)| own.iter().all(|it| !imports.contains_key(it)))
        .map(|it| it.0)
    {
        imports.remove(leaf);
    }
    assert!(imports.is_empty(), "these are in a circle, or import one: {:#?}", imports.keys());
}
