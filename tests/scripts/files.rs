//! The files of this folder, for the tests that run them. WebAssembly has them in the executable.
#![allow(dead_code, reason = "each executable uses its own share")]

pub use here::*;
use std::path::PathBuf;

/// The scripts of one folder, in order. `SCRIPTS=text` gives only those with `text` in their path.
pub fn scripts_in(folder: &str) -> Vec<PathBuf> {
    let mut paths = files_in(folder);
    assert!(!paths.is_empty(), "{folder} is empty");
    let filter = std::env::var("SCRIPTS").unwrap_or_default();
    paths.retain(|path| path.to_string_lossy().contains(&filter));
    paths.sort();
    paths
}

#[cfg(not(target_family = "wasm"))]
mod here {
    use lua_safe::Chunk;
    use lua_safe::engine::Folder;
    use std::path::{Path, PathBuf};

    pub(super) fn files_in(folder: &str) -> Vec<PathBuf> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts").join(folder);
        let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        entries.filter(|path| path.is_file()).collect()
    }

    pub fn read(path: &Path) -> Vec<u8> {
        std::fs::read(path).unwrap()
    }

    pub fn chunk(path: &Path) -> Chunk<'static> {
        Chunk::file(path)
    }

    pub fn files_beside(path: &Path) -> Folder {
        Folder::new(path.parent().unwrap()).unwrap()
    }

    /// Runs the script at `path` on a stack of 1 MiB.
    pub fn on_small_stack<R: Send>(path: &Path, run: impl FnOnce() -> R + Send) -> R {
        let thread =
            std::thread::Builder::new().stack_size(1 << 20).name(path.display().to_string());
        std::thread::scope(|scope| thread.spawn_scoped(scope, run).unwrap().join().unwrap())
    }
}

#[cfg(target_family = "wasm")]
mod here {
    use include_dir::{Dir, include_dir};
    use lua_safe::Chunk;
    use lua_safe::engine::Embedded;
    use std::path::{Path, PathBuf};

    static ALL: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/scripts");

    pub(super) fn files_in(folder: &str) -> Vec<PathBuf> {
        ALL.get_dir(folder).unwrap().files().map(|file| file.path().to_owned()).collect()
    }

    pub fn read(path: &Path) -> Vec<u8> {
        ALL.get_file(path).unwrap().contents().to_vec()
    }

    pub fn chunk(path: &Path) -> Chunk<'static> {
        let file = ALL.get_file(path).unwrap();
        Chunk::new(file.contents()).name(file.path().to_str().unwrap())
    }

    pub fn files_beside(path: &Path) -> Embedded {
        let top = path.parent().unwrap();
        let (mut embedded, mut folders) = (Embedded::new(), vec![ALL.get_dir(top).unwrap()]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                let name = file.path().strip_prefix(top).unwrap().to_str().unwrap();
                embedded = embedded.file(name, file.contents()).unwrap();
            }
        }
        embedded
    }

    /// The one stack has 1 MiB. The name is shown if the test fails.
    pub fn on_small_stack<R>(path: &Path, run: impl FnOnce() -> R) -> R {
        wasm_bindgen_test::console_log!("{}", path.display());
        run()
    }
}
