//! Source text on its way to the compiler. Every way of loading a script comes through here,
//! except a script's own `loadstring` and `load`, which take their text as it is.

mod decode;

use crate::handle::sealed::{self, AnyHandle};
use crate::raw::{Compiled, FileLoader, Frame, Location, Place, Status, catch};
use crate::{Error, ErrorKind, Handle, Result, Scope, Table};
use std::borrow::Cow;
use std::ffi::CString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Source text, with a name for messages and, optionally, an environment.
///
/// The text may start with a UTF-8 byte order mark and a `#!` line, end in Ctrl-Z, have any kind
/// of line ends, or be UTF-16 with a byte order mark. Other bytes are taken as they are.
///
/// ```
/// use lua_safe::{Chunk, Lua};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let settings = s.create_table()?;
/// s.run(Chunk::new("volume = 7").name("settings.lua").environment(settings))?;
/// assert_eq!(s.get::<u8>(settings, "volume")?, 7);
/// assert_eq!(s.global::<Option<u8>>("volume")?, None);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a chunk does nothing until it is run or compiled"]
pub struct Chunk<'a> {
    source: Source<'a>,
    name: Option<Cow<'a, str>>,
    environment: Option<AnyHandle<'a>>,
    has_lines: bool,
}

#[derive(Clone, Debug)]
enum Source<'a> {
    Text(Cow<'a, [u8]>),
    File(PathBuf),
    StandardInput,
}

impl<'a> Chunk<'a> {
    fn of(source: Source<'a>) -> Self {
        Chunk { source, name: None, environment: None, has_lines: true }
    }

    /// Text in memory: a string or bytes, borrowed or owned.
    pub fn new(text: impl Into<Chunk<'a>>) -> Self {
        text.into()
    }

    /// A file, which is read when the chunk is compiled. Its path is its name.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::of(Source::File(path.into()))
    }

    /// Sets the name that errors and debuggers show.
    pub fn name(mut self, name: impl Into<Cow<'a, str>>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Makes the code look its globals up in a table.
    pub fn environment(mut self, table: impl Handle<Kind = Table> + 'a) -> Self {
        self.environment = Some(sealed::Handle::erase(table));
        self
    }

    /// Leaves the line numbers out, for the parts of a host's own API that are written in Lua. No
    /// error is then placed in this code, also by `error(message, 2)`, no debugger steps into it, and
    /// an error's traceback leaves out the calls within it.
    #[doc(hidden)]
    pub fn without_lines(mut self) -> Self {
        self.has_lines = false;
        self
    }

    /// `[-0, +1, e]` Pushes the compiled function. On failure it may leave values above the top.
    pub(crate) fn push(self, frame: &mut Frame<'_>) -> Result<()> {
        let limit = frame.memory_limit();
        let (bytes, own_name) = match self.source {
            Source::Text(text) => (text, None),
            Source::File(path) => {
                (read_file(&path, limit)?.into(), Some(format!("@{}", path.display())))
            }
            Source::StandardInput => {
                let bytes = read_all(io::stdin(), limit, "cannot read stdin")?;
                (bytes.into(), Some("=stdin".to_owned()))
            }
        };
        let name = self.name.map(|name| format!("@{name}")).or(own_name);
        let file = name.as_ref().map(|name| &name[1..]);
        let text = decode::source_text(&bytes).ok_or_else(|| {
            let location = Location { file: file.unwrap_or("[string]").to_owned(), line: 1 };
            Error::new(ErrorKind::Syntax, "the text is not valid UTF-16; save it as UTF-8")
                .located(location)
        })?;
        if decode::is_bytecode(&text) && !frame.allows_bytecode() {
            let message = format!(
                "{}: is Lua bytecode, and this state takes only source text",
                file.unwrap_or("the chunk")
            );
            return Err(Error::new(ErrorKind::Syntax, message));
        }
        // With no name, messages quote the first line, of which they show less than this.
        let label = name.as_ref().map_or(&text[..text.len().min(120)], |name| name.as_bytes());
        let mut label: Vec<u8> =
            label.iter().map(|&byte| if byte == 0 { b'?' } else { byte }).collect();
        if name.is_none() && matches!(label.first(), Some(b'@' | b'=')) {
            label.insert(0, b' ');
        }
        let label = CString::new(label).unwrap_or_default();
        if let Compiled::Message(status) = frame.compile(&text, &label, self.has_lines)? {
            let error = catch(frame.view(), status);
            return Err(if status == Status::Syntax { error.in_file(file) } else { error });
        }
        let Some(table) = self.environment else { return Ok(()) };
        let table = table.place(frame)?;
        frame.set_environment(Place::Slot(frame.top() - 1), table)
    }
}

macro_rules! chunk_from {
    ($($Text:ty => |$text:ident| $bytes:expr,)*) => {$(
        impl<'a> From<$Text> for Chunk<'a> {
            fn from($text: $Text) -> Self {
                Chunk::of(Source::Text($bytes.into()))
            }
        }
    )*};
}
chunk_from! {
    &'a str => |text| text.as_bytes(),
    &'a String => |text| text.as_bytes(),
    String => |text| text.into_bytes(),
    &'a [u8] => |text| text,
    &'a Vec<u8> => |text| text,
    Vec<u8> => |text| text,
    Cow<'a, [u8]> => |text| text,
}

impl<'a, const N: usize> From<&'a [u8; N]> for Chunk<'a> {
    fn from(text: &'a [u8; N]) -> Self {
        text.as_slice().into()
    }
}

fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let shown = path.display();
    let file = std::fs::File::open(path)
        .map_err(|cause| Error::io(&format!("cannot open {shown}"), cause))?;
    read_all(file, limit, &format!("cannot read {shown}"))
}

/// A device can be endless, so this reads no more than the state could ever hold.
fn read_all(reader: impl Read, limit: usize, action: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take((limit as u64).saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io(action, cause))?;
    match bytes.len() <= limit {
        true => Ok(bytes),
        false => Err(Error::new(
            ErrorKind::Memory,
            format!("{action}: it is larger than the memory limit"),
        )),
    }
}

/// Loads the files that scripts ask for, just as the host's own are loaded.
pub(crate) struct ScriptFiles;

impl FileLoader for ScriptFiles {
    fn load(s: &mut Scope<'_>, path: Option<&[u8]>) -> i32 {
        let start = s.frame.top();
        let source = path.map_or(Ok(Source::StandardInput), |path| {
            crate::convert::path_from_bytes(path).map(Source::File)
        });
        let Err(error) = source.and_then(|source| Chunk::of(source).push(&mut s.frame)) else {
            return 0;
        };
        s.frame.truncate(start);
        match (s.frame.push_bytes(&error.message_bytes()), error.kind()) {
            (Err(_), _) | (_, ErrorKind::Memory) => lua_sys::LUA_ERRMEM,
            (_, ErrorKind::Syntax) => lua_sys::LUA_ERRSYNTAX,
            _ => lua_sys::LUA_ERRFILE,
        }
    }
}
