//! One step of the path to a value, as errors show it.

use crate::raw::types::{Number, Peek, Scalar};
use std::fmt;

/// A script chooses its keys, so a message shows only this much of one.
const LONGEST_KEY: usize = 60;

/// Displays a key as `.name`, `["two words"]` or `[3]`.
pub(crate) struct Step<'a>(pub(crate) Peek<'a>);

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Peek::Bytes(key) => {
                let (shown, more) =
                    if key.len() > LONGEST_KEY { (&key[..LONGEST_KEY], "...") } else { (key, "") };
                let is_name = key.first().is_some_and(|first| !first.is_ascii_digit())
                    && shown.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
                match str::from_utf8(shown) {
                    Ok(name) if is_name => write!(f, ".{name}{more}"),
                    Ok(text) => write!(f, "[{text:?}{more}]"),
                    Err(_) => write!(f, "[\"{}\"{more}]", shown.escape_ascii()),
                }
            }
            Peek::Scalar(Scalar::Number(key)) => write!(f, "[{}]", Number(key)),
            Peek::Scalar(Scalar::Boolean(key)) => write!(f, "[{key}]"),
            Peek::Scalar(Scalar::Nil) => f.write_str("[nil]"),
            Peek::Other => f.write_str("[?]"),
        }
    }
}
