//! Serde's errors, in this crate's words.

use super::shapes::Hit;
use crate::convert::Number;
use crate::convert::derived::unknown;
use crate::{Error, ErrorKind};
use serde::de::{self, Expected, Unexpected};
use std::fmt::{self, Display};

/// A script chooses its strings, so a message shows only this many characters of one.
const LONGEST_TEXT: usize = 60;

pub(super) type Outcome<T> = Result<T, Fault>;

#[derive(Debug)]
pub(super) struct Fault {
    pub(super) error: Error,
    /// Whether taking a table for an array instead of a map, or the other way round, could help.
    pub(super) is_open: bool,
    pub(super) hit: Option<Hit>,
}

impl Fault {
    fn open(error: Error) -> Fault {
        Fault { error, is_open: true, hit: None }
    }

    pub(super) fn map(self, change: impl FnOnce(Error) -> Error) -> Fault {
        Fault { error: change(self.error), ..self }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault { error, is_open: false, hit: None }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: Display>(message: T) -> Fault {
        de::Error::custom(message)
    }
}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Fault {
        Fault::open(Error::new(ErrorKind::Conversion, message.to_string()))
    }

    fn invalid_type(got: Unexpected<'_>, expected: &dyn Expected) -> Fault {
        let hit = match got {
            Unexpected::Float(number) => Hit::new(number, &expected.to_string()),
            _ => None,
        };
        Fault { hit, ..Fault::invalid_value(got, expected) }
    }

    fn invalid_value(got: Unexpected<'_>, expected: &dyn Expected) -> Fault {
        let got = match got {
            Unexpected::Bool(value) => value.to_string(),
            Unexpected::Unsigned(number) => number.to_string(),
            Unexpected::Signed(number) => number.to_string(),
            Unexpected::Float(number) => Number(number).to_string(),
            Unexpected::Str(text) => match text.char_indices().nth(LONGEST_TEXT) {
                Some((end, _)) => format!("the string {:?}...", &text[..end]),
                None => format!("the string {text:?}"),
            },
            Unexpected::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(_) => "a string".to_owned(),
                Err(bad) => format!("a string that is not UTF-8 at offset {}", bad.valid_up_to()),
            },
            Unexpected::Unit | Unexpected::Option => "nil".to_owned(),
            Unexpected::Seq => "an array".to_owned(),
            Unexpected::Map => "a table".to_owned(),
            other => other.to_string(),
        };
        Fault::open(Error::mismatch(expected, got))
    }

    fn invalid_length(len: usize, expected: &dyn Expected) -> Fault {
        Fault::open(Error::mismatch(expected, format_args!("{len} items")))
    }

    fn unknown_variant(given: &str, names: &'static [&'static str]) -> Fault {
        unknown("variant", given.as_bytes(), names).into()
    }

    fn unknown_field(given: &str, names: &'static [&'static str]) -> Fault {
        unknown("field", given.as_bytes(), names).into()
    }

    fn missing_field(name: &'static str) -> Fault {
        de::Error::custom(format_args!("missing field '{name}'"))
    }
}
