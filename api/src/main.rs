//! Writes `api/CRATE.txt` for each public crate. With `--check`, fails if one is out of date.

use regex_lite::Regex;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each list, and the packages whose items it has. lua-safe exports all of its binding.
const LISTS: [(&str, &[&str]); 2] =
    [("lua-sys", &["lua-sys"]), ("lua-safe", &["lua-safe-binding", "lua-safe"])];

const BINDING: &str = "lua_safe_binding";

/// Where the binding's items come from, and marker traits that only the compiler can name or that
/// nobody is promised.
const UNPROMISED: [&str; 6] = [
    "<<lua_safe_binding::*>>",
    "::marker::Freeze for",
    "::marker::StructuralPartialEq for",
    "::marker::UnsafeUnpin for",
    "::unwind_safe::RefUnwindSafe for",
    "::unwind_safe::UnwindSafe for",
];

fn main() -> ExitCode {
    let check = match env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => {
            eprintln!("usage: snapshot [--check]");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = LISTS.iter().try_for_each(|(name, packages)| update(name, packages, check))
    {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn update(name: &str, packages: &[&str], check: bool) -> Result<()> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut surface = String::new();
    for &package in packages {
        let items = items(&here.join(".."), package)?;
        surface += &match package {
            "lua-safe" => without_binding_paths(&items),
            _ => items.replace(BINDING, "lua_safe"),
        };
    }
    let path = here.join(format!("{name}.txt"));
    if !check {
        return Ok(fs::write(path, surface)?);
    }
    let promised = fs::read_to_string(path)?;
    if promised == surface {
        return Ok(());
    }
    eprint!("{}", similar::TextDiff::from_lines(&promised, &surface).unified_diff());
    Err(format!(
        "the surface of {name} differs from api/{name}.txt. If no program breaks by that, \
         run `cargo run --manifest-path api/Cargo.toml`"
    )
    .into())
}

/// Another crate's items are shown with the private modules that define them. This leaves their names.
fn without_binding_paths(items: &str) -> String {
    let path = Regex::new(&format!(r"{BINDING}::(\w+::)*([A-Z])")).expect("the pattern is valid");
    path.replace_all(items, "$2").into_owned()
}

/// One line for each public item, with every feature on.
fn items(root: &Path, name: &str) -> Result<String> {
    // Stable rustdoc writes JSON only with RUSTC_BOOTSTRAP, which would rebuild other targets.
    let target = root.join("target/api");
    let status = Command::new(env!("CARGO"))
        .current_dir(root)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", &target)
        .args(["rustdoc", "--quiet", "--lib", "--all-features", "--package", name])
        .args(["--", "-Zunstable-options", "--output-format=json"])
        .status()?;
    if !status.success() {
        return Err(format!("rustdoc failed on {name}").into());
    }
    let json = target.join(format!("doc/{}.json", name.replace('-', "_")));
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let lines = api.items().map(|item| format!("{item}\n"));
    Ok(lines.filter(|line| !UNPROMISED.iter().any(|marker| line.contains(marker))).collect())
}
