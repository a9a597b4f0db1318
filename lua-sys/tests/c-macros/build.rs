//! Compiles `macros.c` against the headers that the core was built from.

fn main() {
    println!("cargo::rerun-if-changed=macros.c");
    let headers = std::env::var_os("DEP_LUA51_INCLUDE").expect("lua-vendor names its headers");
    cc::Build::new().include(headers).file("macros.c").compile("c_macros");
}
