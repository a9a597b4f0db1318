//! Writes `lua-sys/src/{lua,lauxlib,lualib}.rs`. With `--check`, fails if they are out of date.

mod declarations;
mod docs;
mod render;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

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
    if let Err(error) = HEADERS.iter().try_for_each(|header| update(header, check)) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn update(header: &str, check: bool) -> Result<()> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_to_string(here.join(format!("docs/{header}.txt")))?;
    let generate = |target| {
        let items = declarations::read(header, target, &here.join("include"))?;
        render::module(header, &items, docs::Docs::parse(&docs)?)
    };

    let code = generate(TARGETS[0])?;
    for target in &TARGETS[1..] {
        if generate(target)? != code {
            return Err(format!("{header}.h differs between {} and {target}", TARGETS[0]).into());
        }
    }

    let path = here.join(format!("../src/{header}.rs"));
    if !check {
        fs::write(path, code)?;
    } else if fs::read_to_string(path)? != code {
        return Err(format!(
            "lua-sys/src/{header}.rs is out of date: \
             run `cargo run --manifest-path lua-sys/generate/Cargo.toml`"
        )
        .into());
    }
    Ok(())
}
