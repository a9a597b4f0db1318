//! What a source of resources is, and what it gives.

use crate::limits::Reservation;
use crate::{Error, ErrorKind, Result, Scope};
use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Reading or unpacking this many bytes costs one unit of the budget.
const BYTES_PER_UNIT: usize = 8;

/// A place that holds resources. It displays as messages should name it: `package 'base.pak'`.
///
/// Every `name` is a relative path with `/` between its parts, and no `.` or `..` among them.
///
/// ```
/// use lua_safe::engine::{Resource, Resources, Source};
///
/// struct Generated;
///
/// impl std::fmt::Display for Generated {
///     fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
///         f.write_str("the generated files")
///     }
/// }
///
/// impl Source for Generated {
///     fn find(&self, name: &str) -> lua_safe::Result<Option<Resource>> {
///         Ok((name == "build.lua").then(|| Resource::bytes("return 1207")))
///     }
/// }
///
/// let resources = Resources::new();
/// resources.add(Generated);
/// assert_eq!(resources.eval::<u32>(&mut lua_safe::Lua::new()?.scope(), "build.lua")?, 1207);
/// # Ok::<(), lua_safe::Error>(())
/// ```
pub trait Source: fmt::Display + Send + Sync + 'static {
    /// The resource with exactly this name, or `None` to let the next source answer.
    fn find(&self, name: &str) -> Result<Option<Resource>>;

    /// The name of a resource that differs from `name` only by letter case, for the error message.
    fn real_name(&self, name: &str) -> Option<String> {
        let _ = name;
        None
    }
}

type Fill = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()>>;

/// A resource that has been found and not yet read.
pub struct Resource {
    size: u64,
    path: Option<PathBuf>,
    label: Option<String>,
    fill: Fill,
    is_fixed: bool,
}

/// A resource's bytes, which count against the memory limit for as long as this lives.
pub(in crate::engine) struct Contents {
    pub(in crate::engine) bytes: Vec<u8>,
    _counted: Reservation,
}

impl Resource {
    /// Bytes that are in memory already.
    pub fn bytes(bytes: impl AsRef<[u8]> + 'static) -> Resource {
        Resource::stream(bytes.as_ref().len() as u64, move |out| out.write_all(bytes.as_ref()))
    }

    /// At most `size` bytes, which `fill` writes. It is called only if they are within the limits.
    pub fn stream(
        size: u64,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'static,
    ) -> Resource {
        Resource { size, path: None, label: None, fill: Box::new(fill), is_fixed: false }
    }

    /// A file on disk, whose real path becomes its chunk name. Fails if it is missing, or is no
    /// regular file.
    pub fn file(path: impl AsRef<Path>) -> Result<Resource> {
        let given = path.as_ref();
        let refuse = |cause| failure(format_args!("cannot open {}", given.display()), cause);
        let path = given.canonicalize().map_err(refuse)?;
        let found = path.metadata().map_err(refuse)?;
        if found.is_dir() {
            return Err(refuse(io::ErrorKind::IsADirectory.into()));
        }
        if !found.is_file() {
            return Err(refuse(not_regular()));
        }
        let opened = path.clone();
        let fill = move |out: &mut dyn Write| io::copy(&mut File::open(opened)?, out).map(drop);
        Ok(Resource::stream(found.len(), fill).at_path(path))
    }

    /// Says which file on disk this is, by its real path.
    pub(super) fn at_path(self, path: PathBuf) -> Resource {
        Resource { label: Some(shown(&path)), path: Some(path), ..self }
    }

    /// Gives it a chunk name other than the name that it was asked for by.
    #[cfg(feature = "zip")]
    pub(super) fn with_label(self, label: String) -> Resource {
        Resource { label: Some(label), ..self }
    }

    pub(in crate::engine) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// What errors and debuggers call the resource that was asked for as `name`.
    pub(in crate::engine) fn label(&self, name: &str) -> String {
        self.label.clone().unwrap_or_else(|| name.to_owned())
    }

    /// A digest of the bytes, or of why they cannot be read. They are not kept.
    #[cfg(feature = "watch")]
    pub(in crate::engine) fn digest(self) -> u64 {
        let mut sum = crc32fast::Hasher::new();
        let outcome = (self.fill)(&mut Digesting(&mut sum, self.size));
        crate::engine::util::digest((sum.finalize(), self.size, outcome.is_ok()))
    }

    /// Whether its bytes stay the same for as long as its source lives.
    #[cfg(feature = "watch")]
    pub(in crate::engine) fn is_fixed(&self) -> bool {
        self.is_fixed
    }

    pub(super) fn fixed(self) -> Resource {
        Resource { is_fixed: true, ..self }
    }

    pub(super) fn read(self, s: &mut Scope<'_>, label: &str, limit: usize) -> Result<Contents> {
        let too_large = |kind, bound: fmt::Arguments<'_>| {
            Error::new(kind, format!("cannot read {label}: its {} bytes {bound}", self.size))
        };
        let Some(size) = usize::try_from(self.size).ok().filter(|size| *size <= limit) else {
            return Err(too_large(ErrorKind::Io, format_args!("are over the limit of {limit}")));
        };
        let mut counted = Reservation::default();
        let mut out = Bounded { bytes: Vec::new(), size };
        let no_room = || too_large(ErrorKind::Memory, format_args!("do not fit in memory"));
        counted.resize(s, size).map_err(|error| match error.kind() {
            ErrorKind::Memory => no_room(),
            _ => error,
        })?;
        s.charge(size / BYTES_PER_UNIT)?;
        out.bytes.try_reserve_exact(size).map_err(|_| no_room())?;
        (self.fill)(&mut out)
            .map_err(|cause| failure(format_args!("cannot read {label}"), cause))?;
        Ok(Contents { bytes: out.bytes, _counted: counted })
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Resource");
        fields
            .field("size", &self.size)
            .field("path", &self.path)
            .field("is_fixed", &self.is_fixed)
            .finish_non_exhaustive()
    }
}

/// A writer that fails if a source writes more than the size that it has stated.
struct Bounded {
    bytes: Vec<u8>,
    size: usize,
}

impl Write for Bounded {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        if more.len() > self.size - self.bytes.len() {
            return Err(io::Error::other(format!(
                "it has more than its stated {} bytes",
                self.size
            )));
        }
        self.bytes.write(more)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A writer that sums up to so many bytes.
#[cfg(feature = "watch")]
struct Digesting<'a>(&'a mut crc32fast::Hasher, u64);

#[cfg(feature = "watch")]
impl Write for Digesting<'_> {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        self.1 = self.1.checked_sub(more.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.0.update(more);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A real path as people and debuggers write it, without the `\\?\` that Windows puts before a drive.
pub(in crate::engine) fn shown(path: &Path) -> String {
    let text = path.to_string_lossy();
    text.strip_prefix(r"\\?\")
        .filter(|rest| rest.get(1..2) == Some(":"))
        .unwrap_or(&text)
        .to_owned()
}

pub(super) fn not_regular() -> io::Error {
    io::Error::other("it is not a regular file")
}

pub(in crate::engine) fn failure(action: impl fmt::Display, cause: io::Error) -> Error {
    io::Error::new(cause.kind(), format!("{action}: {cause}")).into()
}
