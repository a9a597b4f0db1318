//! The smallest pieces of the format: counts, runs of bytes and plain values.

use crate::raw::{Peek, Scalar};
use crate::{Error, ErrorKind, Result};
use std::fmt::Display;

const CANONICAL_NAN: u64 = 0x7FF8 << 48;

mod tag {
    pub(super) const NIL: u8 = 0;
    pub(super) const FALSE: u8 = 1;
    pub(super) const TRUE: u8 = 2;
    pub(super) const NUMBER: u8 = 3;
    pub(super) const STRING: u8 = 4;
    pub(super) const OTHER: u8 = 5;
}

pub(super) fn refusal(message: impl Display) -> Error {
    Error::new(ErrorKind::Conversion, message.to_string())
}

pub(super) fn damaged(why: impl Display) -> Error {
    refusal(format_args!("the data is damaged: {why}"))
}

/// As much of a name from the data as a message shows.
pub(super) fn shown(name: &str) -> impl Display {
    name.chars().take(100).flat_map(char::escape_debug).collect::<String>()
}

#[derive(Default)]
pub(super) struct Writer(pub(super) Vec<u8>);

impl Writer {
    pub(super) fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    /// Seven bits to a byte, the lowest first.
    pub(super) fn count(&mut self, count: impl TryInto<u64>) {
        let mut rest = count.try_into().unwrap_or(u64::MAX);
        while rest >= 0x80 {
            self.byte(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.byte(rest as u8);
    }

    pub(super) fn run(&mut self, bytes: impl AsRef<[u8]>) {
        self.count(bytes.as_ref().len());
        self.0.extend_from_slice(bytes.as_ref());
    }

    pub(super) fn list<I: ExactSizeIterator>(
        &mut self,
        items: impl IntoIterator<IntoIter = I>,
        mut write: impl FnMut(&mut Writer, I::Item),
    ) {
        let items = items.into_iter();
        self.count(items.len());
        items.for_each(|item| write(self, item));
    }

    pub(super) fn value(&mut self, value: Peek<'_>) {
        match value {
            Peek::Scalar(Scalar::Nil) => self.byte(tag::NIL),
            Peek::Scalar(Scalar::Boolean(is)) => self.byte(if is { tag::TRUE } else { tag::FALSE }),
            Peek::Scalar(Scalar::Number(number)) => {
                self.byte(tag::NUMBER);
                let bits = if number.is_nan() { CANONICAL_NAN } else { number.to_bits() };
                self.0.extend(bits.to_le_bytes());
            }
            Peek::Bytes(text) => {
                self.byte(tag::STRING);
                self.run(text);
            }
            Peek::Other => self.byte(tag::OTHER),
        }
    }
}

/// The bytes that are left.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn take(&mut self, count: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.0.split_off(..count));
        taken.ok_or_else(|| damaged("it ends too early"))
    }

    pub(super) fn byte(&mut self) -> Result<u8> {
        self.take(1).map(|byte| byte[0])
    }

    pub(super) fn word(&mut self) -> Result<u64> {
        self.take(8).map(|word| u64::from_le_bytes(word.try_into().expect("it has eight")))
    }

    pub(super) fn count<N: TryFrom<u64>>(&mut self) -> Result<N> {
        let mut count = 0_u128;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            count |= u128::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                let count = u64::try_from(count).ok().and_then(|count| count.try_into().ok());
                return count.ok_or_else(|| damaged("a number is out of range"));
            }
        }
        Err(damaged("a number has no end"))
    }

    pub(super) fn run(&mut self) -> Result<&'a [u8]> {
        let length = self.count()?;
        self.take(length)
    }

    pub(super) fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.run()?).map_err(|_| damaged("a name is not UTF-8"))
    }

    /// `read` takes at least one byte.
    pub(super) fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.count::<u32>()?).map(|_| read(self)).collect()
    }

    pub(super) fn value(&mut self) -> Result<Peek<'a>> {
        Ok(match self.byte()? {
            tag::NIL => Peek::Scalar(Scalar::Nil),
            tag::FALSE => Peek::Scalar(Scalar::Boolean(false)),
            tag::TRUE => Peek::Scalar(Scalar::Boolean(true)),
            tag::NUMBER => Peek::Scalar(Scalar::Number(f64::from_bits(self.word()?))),
            tag::STRING => Peek::Bytes(self.run()?),
            tag::OTHER => Peek::Other,
            _ => return Err(damaged("a value is of no known kind")),
        })
    }

    pub(super) fn end(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(damaged("it goes on after its end")) }
    }
}
