//! Opens a file beneath a folder, in a way that no link can lead out of.

pub(super) use here::find;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod here {
    use super::super::source::{Resource, not_regular};
    use cap_std::ambient_authority;
    use cap_std::fs::{Dir, File, OpenOptions};
    use std::io;
    use std::path::{Path, PathBuf};

    pub fn find(root: &Path, relative: PathBuf) -> io::Result<Resource> {
        // A `Folder` does not hold this open: the host may replace it, or have thousands.
        let folder = Dir::open_ambient_dir(root, ambient_authority())?;
        let found = folder.metadata(&relative)?;
        if !found.is_file() {
            return Err(not_regular());
        }
        Ok(Resource::stream(found.len(), move |out| {
            io::copy(&mut open(&folder, &relative)?, out).map(drop)
        }))
    }

    /// Opens a regular file. `relative` had no link in it when it was found, but anything may have
    /// taken its place since: `Dir` follows no link that leads out, and a pipe must not block.
    fn open(folder: &Dir, relative: &Path) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.read(true);
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
        let file = folder.open_with(relative, &options)?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(not_regular()) }
    }
}

/// A browser has no folders.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod here {
    use super::super::source::Resource;
    use std::io;
    use std::path::{Path, PathBuf};

    pub fn find(_: &Path, _: PathBuf) -> io::Result<Resource> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
