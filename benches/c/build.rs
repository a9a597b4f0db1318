//! Compiles unpatched Lua 5.1.5 and the program, both at `-O2`.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for input in ["main.c", "rows.c", "rows.h", "../operations.lua"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let script = fs::read("../operations.lua")?;
    let bytes: String = script.iter().map(|byte| format!("{byte},")).collect();
    fs::write(out.join("operations.inc"), bytes)?;

    let lua = lua_src::Build::new().opt_level("2").debug(false).try_build(lua_src::Lua51)?;
    cc::Build::new()
        .opt_level(2)
        .include(lua.include_dir())
        .include(&out)
        .files(["main.c", "rows.c"])
        .try_compile("rows")?;
    lua.print_cargo_metadata();
    Ok(())
}
