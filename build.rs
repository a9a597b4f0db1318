//! Locates Lua 5.1.5, patches a copy of it, and compiles that with our own C.

#[path = "vendor/build/compile.rs"]
mod compile;
#[path = "vendor/build/locate.rs"]
mod locate;
#[path = "vendor/build/patch.rs"]
mod patch;
#[path = "vendor/build/symbols.rs"]
mod symbols;
#[path = "vendor/build/web.rs"]
mod web;

use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() {
    locate::serve_if_child();
    if let Err(error) = build() {
        eprintln!("cannot build Lua: {error}");
        std::process::exit(1);
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let patched = out.join("lua");
    println!("cargo::rerun-if-changed=vendor/patches");
    println!("cargo::rerun-if-changed=vendor/src");

    let upstream = locate::sources(&out)?;
    patch::copy_and_patch(&upstream, Path::new("vendor/patches"), &patched)?;
    symbols::rename(&patched)?;
    compile::library(&patched, Path::new("vendor/src"), &out)?;

    // Build scripts of dependents read these as `DEP_LUA51_INCLUDE` and `DEP_LUA51_UPSTREAM`.
    println!("cargo::metadata=include={}", patched.display());
    println!("cargo::metadata=upstream={}", upstream.display());
    println!("cargo::rustc-env=LUA51_INCLUDE_DIR={}", patched.display());
    Ok(())
}
