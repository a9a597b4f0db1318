//! Writes `lua-sys/src/{lua,lauxlib,lualib}.rs`, and the binding's declarations of `lsafe.h`.
//! With `--check`, fails if they are out of date.

mod clang;
mod declarations;
mod docs;
mod lsafe;
mod render;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const HEADERS: [&str; 3] = ["lua", "lauxlib", "lualib"];

/// These differ in the size of `long` and of pointers, in `va_list`, and in the sign of `char`.
const TARGETS: [&str; 6] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "armv7-unknown-linux-gnueabihf",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "i686-pc-windows-gnu",
];

fn main() -> ExitCode {
    let check = match std::env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => {
            eprintln!("usage: generate [--check]");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = update_all(check) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn update_all(check: bool) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    // Patching the headers takes a moment. Depending on lua-vendor would compile the whole core.
    if !Command::new("bash").arg(root.join("vendor/edit-patch")).arg("tree").status()?.success() {
        return Err("cannot lay out the patched sources".into());
    }
    let patched = root.join("target/patch/tree");

    for header in HEADERS {
        let docs = fs::read_to_string(root.join(format!("lua-sys/generate/docs/{header}.txt")))?;
        update(&root, &format!("lua-sys/src/{header}.rs"), check, |target| {
            let items = declarations::read(&patched, header, target)?;
            render::module(header, &items, docs::Docs::parse(&docs)?)
        })?;
    }
    update(&root, "lua-safe/binding/src/raw/ffi/generated.rs", check, |target| {
        lsafe::module(&root.join("vendor/src"), &patched, target)
    })
}

/// Writes or checks `file`, whose code has to be the same for every target.
fn update(
    root: &Path,
    file: &str,
    check: bool,
    generate: impl Fn(&str) -> Result<String>,
) -> Result<()> {
    let code = generate(TARGETS[0])?;
    for target in &TARGETS[1..] {
        if generate(target)? != code {
            return Err(format!("{file} would differ between {} and {target}", TARGETS[0]).into());
        }
    }

    let (path, code) = (root.join(file), render::format(&code)?);
    // A file that is written needlessly makes Cargo rebuild its crate.
    if fs::read_to_string(&path).is_ok_and(|old| old == code) {
        return Ok(());
    }
    if check {
        let command = "cargo run --manifest-path lua-sys/generate/Cargo.toml";
        return Err(format!("{file} is out of date: run `{command}`").into());
    }
    Ok(fs::write(path, code)?)
}
