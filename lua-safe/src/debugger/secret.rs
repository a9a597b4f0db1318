//! The secret that admits a client, and the file from which the same user's editor reads it.

use crate::{Error, Result};
use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

pub(super) const SHORTEST_SECRET: usize = 16;

pub(super) fn random() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::host(format!("cannot make a secret: {cause}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

pub(super) fn path(port: u16) -> io::Result<PathBuf> {
    let home = std::env::home_dir().filter(|home| home.is_absolute());
    let home = home.ok_or_else(|| io::Error::other("the user has no home folder"))?;
    Ok(home.join(".lua-safe").join(format!("debugger-{port}")))
}

/// Removes its file when it is dropped.
pub(super) struct SecretFile(PathBuf);

impl SecretFile {
    /// On Windows the file has the rights of the user's profile, which keep other users out.
    pub(super) fn create(port: u16, secret: &str) -> io::Result<SecretFile> {
        let (path, mut folder, mut file) = (path(port)?, DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folder.mode(0o700);
            file.mode(0o600);
        }
        folder.recursive(true).create(path.with_file_name(""))?;
        // A game that was killed leaves its file. If that cannot go, making the new one fails.
        fs::remove_file(&path).ok();
        file.write(true).create_new(true).open(&path)?.write_all(secret.as_bytes())?;
        Ok(SecretFile(path))
    }
}

impl Drop for SecretFile {
    fn drop(&mut self) {
        // The secret opens nothing any more, so a file that stays does no harm.
        fs::remove_file(&self.0).ok();
    }
}
