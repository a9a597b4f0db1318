//! `--write-snapshot` and `--from-snapshot`.

use crate::options::{Level, Options};
use lua_safe::engine::VectorBuffer;
use lua_safe::{Error, Result, Scope, persist};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// What the command's own bytes in a snapshot begin with.
const MARK: &[u8] = b"lua-safe command 1\n";
const LEVELS: [(Level, &str); 3] = [
    (Level::Sandbox, "in the sandbox"),
    (Level::Trusted, "with --trusted"),
    (Level::Everything, "with --unsafe"),
];

/// Where a game has the files that it has not loaded yet.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    pub game: Option<PathBuf>,
    pub mods: Option<PathBuf>,
}

/// A snapshot that has been read from its file, and is not damaged.
pub struct Saved {
    path: PathBuf,
    bytes: Vec<u8>,
    /// These two are unknown if another program wrote it.
    level: Option<usize>,
    pub folders: Folders,
}

/// Whoever has edited a snapshot chooses the folders that it names. So they have to lie in one of
/// these, which a script in its place could read too: its own folder, and the current one.
fn bases(snapshot: &Path) -> [Option<PathBuf>; 2] {
    let own = snapshot.parent().unwrap_or(Path::new("")).join(".");
    [own.canonicalize().ok(), Path::new(".").canonicalize().ok()]
}

/// Writes how to get to the folder from each base, or nothing if it is not in that.
fn write_folder(data: &mut VectorBuffer, folder: Option<&Path>, snapshot: &Path) -> Result<()> {
    data.write(&folder.is_some())?;
    let real = folder.and_then(|folder| folder.join(".").canonicalize().ok());
    bases(snapshot).iter().try_for_each(|base| {
        let below = real.as_ref().zip(base.as_ref()).and_then(|(real, base)| {
            let parts = real.strip_prefix(base).ok()?.iter().map(|part| part.to_str());
            [Some(".")].into_iter().chain(parts).collect::<Option<Vec<_>>>()
        });
        data.write_string(below.unwrap_or_default().join("/"))
    })
}

/// Gives whether there was such a folder, and where it is now.
fn read_folder(data: &mut VectorBuffer, snapshot: &Path) -> Result<(bool, Option<PathBuf>)> {
    let (existed, mut found) = (data.read()?, None);
    for base in bases(snapshot) {
        let below = String::from_utf8(data.read_string()?).ok().filter(|it| !it.is_empty());
        found = found.or_else(|| {
            let base = base?;
            base.join(below?).canonicalize().ok().filter(|real| real.starts_with(&base))
        });
    }
    Ok((existed, found))
}

impl Saved {
    pub fn open(path: &Path) -> Result<Saved> {
        let open = || {
            let bytes = fs::read(path).map_err(Error::external)?;
            let (mut level, mut folders) = (None, Folders::default());
            if let Some(own) = persist::host_data(&bytes)?.strip_prefix(MARK) {
                let mut data = VectorBuffer::from(own.to_vec());
                level = Some(data.read::<u8>()?.into());
                let (had_game, game) = read_folder(&mut data, path)?;
                folders.game = game.or(had_game.then(PathBuf::new));
                folders.mods = read_folder(&mut data, path)?.1;
            }
            Ok(Saved { path: path.to_owned(), bytes, level, folders })
        };
        open().map_err(|error: Error| {
            error.context(format_args!("cannot continue {}", path.display()))
        })
    }

    /// Asking for more than the sandbox says that the code which is run is trusted.
    pub fn continue_in(&self, s: &mut Scope<'_>, options: &Options) -> Result<()> {
        s.trust_snapshots(options.level() != Level::Sandbox);
        s.read_snapshot(&self.bytes).map_err(|error| {
            let other =
                self.level.and_then(|it| LEVELS.get(it)).filter(|it| it.0 != options.level());
            let note =
                other.map(|(_, how)| format!(", which was written {how}")).unwrap_or_default();
            error.context(format_args!("cannot continue {}{note}", self.path.display()))
        })
    }
}

pub fn write(s: &mut Scope<'_>, path: &Path, folders: &Folders, options: &Options) -> Result<()> {
    let mut write = || {
        let mut data = VectorBuffer::new();
        data.write_bytes(MARK)?;
        data.write(&(LEVELS.iter().take_while(|it| it.0 != options.level()).count() as u8))?;
        write_folder(&mut data, folders.game.as_deref(), path)?;
        write_folder(&mut data, folders.mods.as_deref(), path)?;
        replace_file(path, &s.write_snapshot(data.as_bytes())?).map_err(Error::external)
    };
    write().map_err(|error| error.context(format_args!("cannot write {}", path.display())))
}

/// The old file stays whole until the new one is on the disk. A link goes on leading to it.
fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a plain file"));
    }
    let folder = path.parent().unwrap_or(Path::new("")).join(".");
    let mut new = tempfile::Builder::new()
        .prefix(".snapshot")
        .make_in(folder, |path| File::create_new(path))?;
    new.write_all(bytes)?;
    old.into_iter().try_for_each(|old| new.as_file().set_permissions(old.permissions()))?;
    new.as_file().sync_all()?;
    new.persist(&path).map(drop).map_err(|failure| failure.error)
}
