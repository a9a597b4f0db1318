//! Numbers the functions that samples meet, and names them.
//!
//! A function is known by its text, not by its address: its code may be collected, or loaded again.

use crate::debug::sampling::{Call, CallKind};
use crate::{Function as LuaFunction, Local, Result, Scope, Table};
use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

/// Scripts can make any number of functions, with names of any length.
const MOST_FUNCTIONS: usize = 50_000;
const LONGEST_NAME: usize = 100;
const LONGEST_FILE: usize = 300;
/// How much of its text names a chunk that has no other name.
const LONGEST_QUOTE: usize = 40;
const RECENT_SLOTS: usize = 509;
const LIBRARIES: [&str; 8] = ["bit", "coroutine", "debug", "io", "math", "os", "string", "table"];

/// The numbers of what stands in for a function.
pub(super) const ENGINE: u32 = 0;
pub(super) const COLLECTOR: u32 = 1;
pub(super) const LEFT_OUT: u32 = 2;

#[derive(Debug)]
pub(super) struct Function {
    pub(super) kind: CallKind,
    /// Such as `Guard:Update`.
    pub(super) name: String,
    /// Empty unless it is a script's.
    pub(super) file: String,
    /// Such as `Guard:Update (guard.lua:12)`.
    pub(super) label: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<Text> {
    kind: CallKind,
    first_line: u32,
    is_method: bool,
    /// The chunk, the holder and the name.
    texts: [Text; 3],
}

impl<Text: AsRef<[u8]>> Key<Text> {
    fn map<'a, Other>(&'a self, convert: impl Fn(&'a [u8]) -> Other) -> Key<Other> {
        let texts = self.texts.each_ref().map(|text| convert(text.as_ref()));
        Key { kind: self.kind, first_line: self.first_line, is_method: self.is_method, texts }
    }
}

impl Key<Vec<u8>> {
    /// Leaves empty texts out: `memcmp` on their dangling pointers is slow on some processors.
    fn is(&self, other: &Key<&[u8]>) -> bool {
        let mut texts = self.texts.iter().zip(other.texts);
        self.map(<[u8]>::len) == other.map(<[u8]>::len)
            && texts.all(|(own, other)| own.is_empty() || own == other)
    }
}

pub(super) struct Functions {
    pub(super) all: Vec<Arc<Function>>,
    numbers: HashMap<Key<Vec<u8>>, u32>,
    /// By the hash of an identity, the function that had it last.
    recent: Vec<Option<(Key<Vec<u8>>, u32)>>,
    /// The standard libraries' functions, by their identities.
    library: HashMap<usize, u32>,
}

impl Functions {
    pub(super) fn with_libraries(s: &mut Scope<'_>) -> Result<Functions> {
        let stand_in = |label: &str| {
            let (name, file) = (label.to_owned(), String::new());
            Arc::new(Function { kind: CallKind::Private, label: name.clone(), name, file })
        };
        let mut functions = Functions {
            all: ["[engine]", "[garbage collector]", "[left out]"].map(stand_in).into(),
            numbers: HashMap::new(),
            recent: vec![None; RECENT_SLOTS],
            library: HashMap::new(),
        };
        let s = &mut *s.scope();
        let globals = s.globals()?;
        for library in LIBRARIES {
            if let Ok(table) = s.raw_get(globals, library) {
                functions.add_library(s, library, table)?;
            }
        }
        Ok(functions)
    }

    fn add_library(
        &mut self,
        s: &mut Scope<'_>,
        library: &str,
        table: Local<'_, Table>,
    ) -> Result<()> {
        let mut entries = s.entries(table);
        loop {
            let s = &mut *s.scope();
            let Some((name, value)) = s.next::<Local, Local>(&mut entries)? else { return Ok(()) };
            if let (Ok(name), Ok(function)) = (s.read(name), s.read::<Local<LuaFunction>>(value)) {
                let texts: [&[u8]; 3] = [b"", library.as_bytes(), start(name, LONGEST_NAME)];
                let number = self.look_up(Key {
                    kind: CallKind::Native,
                    first_line: 0,
                    is_method: false,
                    texts,
                });
                let known = self.library.entry(s.native_identity(function)?).or_insert(number);
                // Of `gfind` and `gmatch`, or `fmod` and `mod`, the newer name is the longer.
                if self.all[number as usize].name.len() > self.all[*known as usize].name.len() {
                    *known = number;
                }
            }
        }
    }

    pub(super) fn number(&mut self, call: &Call<'_>) -> u32 {
        let (kind, identity) = (call.kind(), call.identity());
        if kind == CallKind::Native
            && let Some(number) = self.library.get(&identity)
        {
            return *number;
        }
        let texts = [
            start(call.chunk_name(), 4 * LONGEST_FILE),
            start(call.holder(), LONGEST_NAME),
            start(call.name(), LONGEST_NAME),
        ];
        let key = Key { kind, first_line: call.first_line(), is_method: call.is_method(), texts };
        let slot = identity % RECENT_SLOTS;
        match &self.recent[slot] {
            Some((known, number)) if known.is(&key) => *number,
            _ => {
                let number = self.look_up(key);
                self.recent[slot] = Some((key.map(<[u8]>::to_vec), number));
                number
            }
        }
    }

    fn look_up(&mut self, key: Key<&[u8]>) -> u32 {
        let owned = key.map(<[u8]>::to_vec);
        if self.all.len() >= MOST_FUNCTIONS {
            return self.numbers.get(&owned).copied().unwrap_or(LEFT_OUT);
        }
        *self.numbers.entry(owned).or_insert_with(|| {
            self.all.push(Arc::new(describe(key)));
            self.all.len() as u32 - 1
        })
    }
}

fn start(text: &[u8], most: usize) -> &[u8] {
    &text[..text.len().min(most)]
}

fn describe(
    Key { kind, first_line, is_method, texts: [chunk, holder, name] }: Key<&[u8]>,
) -> Function {
    let name = match (holder, name) {
        (_, b"") if kind == CallKind::Script && first_line == 0 => "main chunk".to_owned(),
        (_, b"") => "function".to_owned(),
        (b"", name) => escaped(name),
        _ => [escaped(holder), escaped(name)].join(if is_method { ":" } else { "." }),
    };
    let file = match chunk {
        _ if kind != CallKind::Script => String::new(),
        [b'@' | b'=', path @ ..] if path.len() <= LONGEST_FILE => escaped(path),
        [b'@' | b'=', path @ ..] => format!("...{}", escaped(&path[path.len() - LONGEST_FILE..])),
        text => format!("[string \"{}\"]", escaped(start(text, LONGEST_QUOTE))),
    };
    // None ends in a number, which folded stacks would take for a count.
    let label = match kind {
        CallKind::Script if first_line == 0 => format!("{name} ({file})"),
        CallKind::Script => format!("{name} ({file}:{first_line})"),
        CallKind::Callback => format!("{name} [host]"),
        _ => format!("{name} [library]"),
    };
    Function { kind, name, file, label }
}

/// Text that stays one frame of one line of folded stacks, and that XML allows.
pub(super) fn escaped(text: &[u8]) -> String {
    let mut shown = String::new();
    for piece in text.utf8_chunks() {
        for c in piece.valid().chars() {
            // Writing to a string cannot fail.
            let _ = match c {
                ';' => write!(shown, "\\x3b"),
                '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => {
                    write!(shown, "{}", c.escape_unicode())
                }
                _ if c.is_control() => write!(shown, "{}", c.escape_default()),
                _ => shown.write_char(c),
            };
        }
        shown.extend(piece.invalid().escape_ascii().map(char::from));
    }
    shown
}
