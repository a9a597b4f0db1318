//! Builds the executables that are measured, in Cargo's default release profile.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder `benches`.
pub fn benches() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the runner is inside benches")
}

/// The executable of a package of this workspace.
pub fn contestant(package: &str) -> Result<PathBuf, String> {
    executable(benches(), package, &[])
}

/// The `lua-safe` command.
pub fn command() -> Result<PathBuf, String> {
    executable(&benches().join(".."), "lua-safe", &["--features", "cli"])
}

fn executable(workspace: &Path, package: &str, flags: &[&str]) -> Result<PathBuf, String> {
    let target = workspace.join("target");
    let status = Command::new(env!("CARGO"))
        .current_dir(workspace)
        .args([
            "build",
            "--quiet",
            "--release",
            "--package",
            package,
            "--bin",
            package,
        ])
        .args(flags)
        .arg("--target-dir")
        .arg(&target)
        .status()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    if !status.success() {
        return Err(format!("cargo cannot build the package {package}"));
    }
    Ok(target.join("release").join(package))
}
