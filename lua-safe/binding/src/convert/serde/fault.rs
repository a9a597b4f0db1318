//! Serde's errors, in this crate's words.

use crate::convert::derived::unknown;
use crate::raw::Number;
use crate::{Error, ErrorKind};
use serde::de::{self, Expected, Unexpected};
use std::fmt::{self, Display};

/// A script chooses its strings, so a message shows only this many characters of one.
const LONGEST_TEXT: usize = 60;

pub(super) type Outcome<T> = Result<T, Fault>;

/// Boxed, since a debug build has dozens of these on the native stack for each level of a value.
pub(super) type Fault = Box<Details>;

#[derive(Debug)]
pub(super) struct Details {
    pub(super) error: Error,
    /// Whether taking a table for an array instead of a map, or the other way round, could help.
    pub(super) is_open: bool,
    pub(super) hit: Option<Hit>,
}

impl Details {
    fn open(error: Error) -> Fault {
        Box::new(Details { error, is_open: true, hit: None })
    }

    pub(super) fn map(self, change: impl FnOnce(Error) -> Error) -> Fault {
        Box::new(Details { error: change(self.error), ..self })
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Box::new(Details { error, is_open: false, hit: None })
    }
}

impl Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Details {}

impl serde::ser::Error for Fault {
    fn custom<T: Display>(message: T) -> Fault {
        de::Error::custom(message)
    }
}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Fault {
        Details::open(Error::new(ErrorKind::Conversion, message.to_string()))
    }

    fn invalid_type(got: Unexpected<'_>, expected: &dyn Expected) -> Fault {
        let hit = match got {
            Unexpected::Float(number) => Hit::new(number, &expected.to_string()),
            _ => None,
        };
        Box::new(Details { hit, ..*Fault::invalid_value(got, expected) })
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
        Details::open(Error::mismatch(expected, got))
    }

    fn invalid_length(len: usize, expected: &dyn Expected) -> Fault {
        Details::open(Error::mismatch(expected, format_args!("{len} items")))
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

/// The numbers of a probe are this double and those right after it, which are in no real data.
pub(super) const FIRST_MARKER: u64 = 0xFE5A_FE5A_0000_0000;

/// What serde has said of one number of a probe.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub(super) index: usize,
    pub(super) wants_array: bool,
    pub(super) wants_map: bool,
}

impl Hit {
    pub(super) fn new(number: f64, expected: &str) -> Option<Hit> {
        let index = u32::try_from(number.to_bits().checked_sub(FIRST_MARKER)?).ok()? as usize;
        let wants_array = ["a sequence", "an array", "an empty array", "a tuple", "tuple "];
        let wants_array = wants_array.iter().any(|start| expected.starts_with(start));
        Some(Hit { index, wants_array, wants_map: expected == "a map" })
    }
}
