//! Strings. Lua's hold any bytes, so only the way to Rust's text can fail.

use super::{FromLua, ToLua, borrowed, pushes};
use crate::api::{Api, LuaType};
use crate::raw::{Frame, Peek, Place, Shortcut};
use crate::{Error, Local, Result, Scope};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Checking this many bytes is included in the cost of a call.
const LONGEST_UNCHARGED: usize = 128;

fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|fault| not_utf8(bytes, fault.valid_up_to()))
}

#[cold]
fn not_utf8(bytes: &[u8], offset: usize) -> Error {
    Error::mismatch(
        "a string of UTF-8",
        format_args!("the byte 0x{:02X} at offset {offset}", bytes[offset]),
    )
}

borrowed! {
    [] &[u8] => &'s [u8], <String as FromLua>::lua_type, |s, index| {
        s.frame.pinned_bytes(index).ok_or_else(|| s.frame.unexpected("a string", Place::Slot(index)))
    }, plain |call| call.bytes(index);
    [] &str => &'s str, <String as FromLua>::lua_type, |s, index| {
        let bytes = <&[u8]>::read(s, index, index + 1)?;
        match crate::raw::short_ascii(bytes) {
            Some(text) => Ok(text),
            None => {
                s.frame.on_copy(|frame| frame.count_copy(bytes.len()))?;
                utf8(bytes)
            }
        }
    }, plain |call| {
        let bytes = call.bytes(index)?;
        let checked = || if bytes.len() <= LONGEST_UNCHARGED { str::from_utf8(bytes).ok() } else { None };
        crate::raw::short_ascii(bytes).or_else(checked)
    };
}

/// The bytes of a string that is about to be copied.
fn to_copy<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<&'s [u8]> {
    let bytes: &[u8] = s.read(value)?;
    s.frame.count_copy(bytes.len())?;
    Ok(bytes)
}

macro_rules! text_to_lua {
    ($($Text:ty),*) => {$(
        impl ToLua for $Text {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::String
            }

            pushes!(|this, frame| frame.push_bytes(this.as_bytes()));

            #[inline(always)]
            fn __peek(this: &Self) -> Peek<'_> {
                Peek::Bytes(this.as_bytes())
            }
        }
    )*};
}
text_to_lua!(&str, &&str, String, &String, Box<str>, Cow<'_, str>, Arc<str>);

macro_rules! text_from_lua {
    ($($Text:ty),*) => {$(
        impl FromLua for $Text {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::String
            }

            fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
                Ok(utf8(to_copy(value, s)?)?.to_owned().into())
            }
        }
    )*};
}
text_from_lua!(String, Box<str>, Cow<'_, str>, Arc<str>);

impl ToLua for char {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::String
    }

    pushes!(|this, frame| frame.push_bytes(this.encode_utf8(&mut [0; 4]).as_bytes()));
}

impl FromLua for char {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::String
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let text: &str = s.read(value)?;
        text.parse()
            .map_err(|_| Error::mismatch("one character", format_args!("{}", text.chars().count())))
    }
}

/// On Unix a path is any bytes, as a Lua string is.
#[cfg(unix)]
mod paths {
    use super::*;
    use std::os::unix::ffi::OsStrExt;

    pub(crate) fn path_from_bytes(bytes: &[u8]) -> Result<PathBuf> {
        Ok(std::ffi::OsStr::from_bytes(bytes).into())
    }

    pub(super) fn path_bytes(path: &Path) -> Result<&[u8]> {
        Ok(path.as_os_str().as_bytes())
    }
}

/// Elsewhere scripts write paths in UTF-8.
#[cfg(not(unix))]
mod paths {
    use super::*;

    pub(crate) fn path_from_bytes(bytes: &[u8]) -> Result<PathBuf> {
        utf8(bytes).map(PathBuf::from)
    }

    pub(super) fn path_bytes(path: &Path) -> Result<&[u8]> {
        path.to_str()
            .map(str::as_bytes)
            .ok_or_else(|| Error::mismatch("a path in Unicode", path.display()))
    }
}
pub(crate) use paths::path_from_bytes;

impl ToLua for &Path {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::String
    }

    pushes!(|this, frame| frame.push_bytes(paths::path_bytes(this)?));
}

impl ToLua for PathBuf {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::String
    }

    pushes!(|this, frame| frame.push(this.as_path()));
}

impl FromLua for PathBuf {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::String
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        path_from_bytes(to_copy(value, s)?)
    }
}
