//! Resource names: relative paths that are the same on every system.

use crate::{Error, ErrorKind, Result};

const LONGEST_NAME: usize = 1024;

/// The name with `/` between its parts and no `.` or `..` among them, or what is wrong with it.
pub(super) fn plain(name: &str) -> Result<String, &'static str> {
    if name.len() > LONGEST_NAME {
        return Err("it is longer than 1024 bytes");
    }
    if name.starts_with(['/', '\\']) || name.contains(':') {
        return Err("it must be a relative path, with no ':'");
    }
    if name.contains('\0') {
        return Err("it holds a NUL byte");
    }
    let mut parts = Vec::new();
    for part in name.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop().ok_or("it leads out of the sources")?),
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { Err("it names no file") } else { Ok(parts.join("/")) }
}

pub(super) fn checked(name: &str) -> Result<String> {
    plain(name).map_err(|reason| {
        let shown: String = name.chars().take(200).collect();
        Error::new(ErrorKind::Io, format!("bad resource name '{shown}': {reason}"))
    })
}

/// The path that a module's name stands for, without its ending. As in stock Lua every dot is a
/// separator, so none leads out, and separators at the start or in a row count for nothing.
pub(super) fn of_module(name: &str) -> Result<String, &'static str> {
    const SEPARATORS: [char; 3] = ['.', '/', '\\'];
    if name.len() > LONGEST_NAME - "/init.lua".len() {
        return Err("it is too long");
    }
    let path = plain(name.replace(SEPARATORS, "/").trim_start_matches('/'))?;
    Ok(if name.ends_with(SEPARATORS) { path + "/" } else { path })
}

/// The files that the module with this path can be, in the order in which they are looked for.
pub(super) fn module_files(stem: &str) -> [String; 2] {
    [format!("{stem}.lua"), format!("{}/init.lua", stem.trim_end_matches('/'))]
}

pub(super) fn same_but_for_case(left: &str, right: &str) -> bool {
    left.chars().flat_map(char::to_lowercase).eq(right.chars().flat_map(char::to_lowercase))
}
