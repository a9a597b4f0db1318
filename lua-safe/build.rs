//! Makes the `lua-safe` command export the C API, which native modules look up in it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has = |name: &str| std::env::var_os(name).is_some();
    if has("CARGO_FEATURE_CLI") && has("CARGO_CFG_UNIX") {
        println!("cargo::rustc-link-arg-bins=-rdynamic");
    }
}
