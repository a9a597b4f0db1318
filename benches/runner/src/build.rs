//! Builds the executables that are measured, in Cargo's default release profile.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder `benches`.
pub fn benches() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the runner is inside benches")
}

/// The executable of a package of this workspace.
pub fn contestant(package: &str) -> Result<PathBuf, String> {
    executable(cargo(benches()), &benches().join("target"), package)
}

/// The same on a core that has no checks of the budget.
pub fn unmetered(package: &str) -> Result<PathBuf, String> {
    let mut cargo = cargo(benches());
    cargo.env("CFLAGS", std::env::var("CFLAGS").unwrap_or_default() + " -DLSAFE_UNMETERED");
    executable(cargo, &benches().join("target/unmetered"), package)
}

/// The contestant on mlua, with another Lua. Each has a target folder, since the name is the same.
pub fn mlua_with(feature: &str) -> Result<PathBuf, String> {
    let mut cargo = cargo(benches());
    cargo.args(["--no-default-features", "--features", feature]);
    executable(cargo, &benches().join("target").join(feature), "bench-mlua")
}

/// The `lua-safe` command.
pub fn command() -> Result<PathBuf, String> {
    let root = benches().join("..");
    let mut cargo = cargo(&root);
    cargo.args(["--features", "cli"]);
    executable(cargo, &root.join("target"), "lua-safe")
}

fn cargo(workspace: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(workspace).args(["build", "--quiet", "--release"]);
    command
}

fn executable(mut cargo: Command, target: &Path, package: &str) -> Result<PathBuf, String> {
    cargo.args(["--package", package, "--bin", package, "--target-dir"]).arg(target);
    let status = cargo.status().map_err(|error| format!("cannot run cargo: {error}"))?;
    if !status.success() {
        return Err(format!("cargo cannot build the package {package}"));
    }
    Ok(target.join("release").join(package))
}
