//! Asks `pkg-config` for a Lua with the C API of 5.1.

use std::env;

/// The names that systems give it, in the order in which they are tried.
const PACKAGES: [&str; 5] = ["lua5.1", "lua-5.1", "lua51", "lua", "luajit"];

fn main() {
    println!("cargo::rerun-if-env-changed=LUA51_PACKAGE");
    let chosen = env::var("LUA51_PACKAGE").ok().filter(|name| !name.is_empty());
    let packages = chosen.as_deref().map_or(PACKAGES.to_vec(), |name| vec![name]);

    let mut cause = String::new();
    for package in &packages {
        // Every LuaJIT has the API of 5.1, but a package called `lua` can be any version.
        let versions = if package.starts_with("luajit") { "2".."3" } else { "5.1".."5.2" };
        match pkg_config::Config::new().range_version(versions).probe(package) {
            Ok(_) => return,
            Err(pkg_config::Error::ProbeFailure { .. }) => {}
            Err(error) => cause = error.to_string(),
        }
    }
    let problem = format!(
        "pkg-config found no Lua 5.1 or LuaJIT under these names: {}. Install one, such as Debian's \
         liblua5.1-0-dev, or set LUA51_PACKAGE to its name. {cause}",
        packages.join(", ")
    );
    println!("cargo::rustc-env=LUA51_SYSTEM_PROBLEM={}", problem.replace('\n', " ").trim_end());
    // A file that never exists, so that the next build looks again.
    println!("cargo::rerun-if-changed=found");
}
