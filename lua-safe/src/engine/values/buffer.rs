//! Bytes with a position, as Rust sees them.

use super::common::BYTES_PER_UNIT;
use crate::limits::Reservation;
use crate::{Error, ErrorKind, Result, Scope};
use std::fmt;

/// A string ends at a NUL, so one within it is written as `ESCAPE, ESCAPED_NUL`. `ESCAPE` is in no
/// UTF-8 text; where it would be misread, it is followed by `ESCAPED_ESCAPE`.
const ESCAPE: u8 = 0xC0;
const ESCAPED_NUL: u8 = 0x80;
const ESCAPED_ESCAPE: u8 = 0x81;

/// A value with a form in bytes, which a [`VectorBuffer`] writes and reads.
///
/// A class that has one and is `Clone` can be [a value class](crate::engine::value_classes::add).
pub trait Binary: Sized {
    /// Writes the value at the buffer's position.
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()>;

    /// Reads what `write` wrote. The bytes may be damaged: allocate for what is there, not for
    /// what a count claims.
    fn read(buffer: &mut VectorBuffer) -> Result<Self>;
}

/// The serializer and deserializer: bytes, and one position for reading and writing. Numbers are
/// little-endian.
///
/// It is a plain Rust value until it is given to Lua, where its bytes count against the memory
/// limit. As a callback's parameter, `&mut VectorBuffer` is the script's buffer itself, and
/// `VectorBuffer` is a copy of one, of a string, or of an array of bytes.
///
/// ```
/// # use lua_safe::engine::{Vector2, VectorBuffer};
/// let mut buffer = VectorBuffer::new();
/// buffer.write(&7_u16)?;
/// buffer.write(&Vector2::new(3.0, 4.0))?;
/// buffer.seek(0)?;
/// assert_eq!(buffer.read::<u16>()?, 7);
/// assert_eq!(buffer.read::<Vector2>()?.length(), 5.0);
/// assert!(buffer.is_at_end() && buffer.read::<u8>().is_err());
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct VectorBuffer {
    bytes: Vec<u8>,
    /// At most the length.
    position: usize,
    is_read_only: bool,
}

impl VectorBuffer {
    /// An empty buffer.
    pub fn new() -> VectorBuffer {
        VectorBuffer::default()
    }

    /// The same buffer, with every write an error.
    #[must_use]
    pub fn read_only(self) -> VectorBuffer {
        VectorBuffer { is_read_only: true, ..self }
    }

    /// All the bytes, wherever the position is.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Gives up all the bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Where the next read or write begins, from 0.
    pub fn position(&self) -> usize {
        self.position
    }

    /// How many bytes are left to read.
    pub fn remaining(&self) -> usize {
        self.bytes.len() - self.position
    }

    /// Whether nothing is left to read.
    pub fn is_at_end(&self) -> bool {
        self.remaining() == 0
    }

    /// Moves the position. Fails if that is past the end.
    pub fn seek(&mut self, position: usize) -> Result<()> {
        let size = self.bytes.len();
        if position > size {
            return Err(fault(format_args!(
                "cannot seek to {position}: that is past the end of a buffer of size {size}"
            )));
        }
        self.position = position;
        Ok(())
    }

    /// Removes all bytes. Fails if the buffer is read-only.
    pub fn clear(&mut self) -> Result<()> {
        self.check_writable()?;
        *self = VectorBuffer::new();
        Ok(())
    }

    /// Writes a value. Fails if the buffer is read-only.
    pub fn write(&mut self, value: &impl Binary) -> Result<()> {
        value.write(self)
    }

    /// Reads a value. If that fails, the position stays.
    pub fn read<T: Binary>(&mut self) -> Result<T> {
        self.or_stay(T::read)
    }

    /// Writes bytes as they are, over what is at the position and on past the end. Fails if the
    /// buffer is read-only.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_writable()?;
        let (over, past) = bytes.split_at(bytes.len().min(self.remaining()));
        self.bytes[self.position..][..over.len()].copy_from_slice(over);
        self.bytes.extend_from_slice(past);
        self.position += bytes.len();
        Ok(())
    }

    /// Reads `count` bytes. Fails if fewer are left.
    pub fn read_bytes(&mut self, count: usize) -> Result<&[u8]> {
        self.check_remaining(count)?;
        self.position += count;
        Ok(&self.bytes[self.position - count..self.position])
    }

    /// Writes a string of any bytes, and the NUL that ends it, as a script's `WriteString` does.
    pub fn write_string(&mut self, string: impl AsRef<[u8]>) -> Result<()> {
        let mut rest = string.as_ref();
        while let Some(at) = rest.iter().position(|byte| matches!(*byte, 0 | ESCAPE)) {
            self.write_bytes(&rest[..at])?;
            self.write_bytes(match rest[at..] {
                [0, ..] => &[ESCAPE, ESCAPED_NUL],
                [_, ESCAPED_NUL | ESCAPED_ESCAPE, ..] => &[ESCAPE, ESCAPED_ESCAPE],
                _ => &[ESCAPE],
            })?;
            rest = &rest[at + 1..];
        }
        self.write_bytes(rest)?;
        self.write_bytes(&[0])
    }

    /// Reads what [`write_string`](Self::write_string) wrote. Fails if the string has no end.
    pub fn read_string(&mut self) -> Result<Vec<u8>> {
        let Some(length) = self.rest().iter().position(|byte| *byte == 0) else {
            return Err(fault(format_args!(
                "cannot read past the end of the buffer: the string at position {} has no end",
                self.position
            )));
        };
        let mut rest = &self.read_bytes(length + 1)?[..length];
        let mut string = Vec::with_capacity(length);
        while let Some(at) = rest.iter().position(|byte| *byte == ESCAPE) {
            let (byte, width) = match rest.get(at + 1) {
                Some(&ESCAPED_NUL) => (0, 2),
                Some(&ESCAPED_ESCAPE) => (ESCAPE, 2),
                _ => (ESCAPE, 1),
            };
            string.extend_from_slice(&rest[..at]);
            string.push(byte);
            rest = &rest[at + width..];
        }
        string.extend_from_slice(rest);
        Ok(string)
    }

    /// The bytes from the position on.
    pub(super) fn rest(&self) -> &[u8] {
        &self.bytes[self.position..]
    }

    pub(super) fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    /// A clone that will count for as many bytes as this does.
    pub(super) fn clone_with_capacity(&self) -> VectorBuffer {
        let mut bytes = Vec::with_capacity(self.capacity());
        bytes.extend_from_slice(&self.bytes);
        VectorBuffer { bytes, ..*self }
    }

    /// Appends a copy of earlier bytes. The position must be at the end.
    pub(super) fn repeat(&mut self, earlier: std::ops::Range<usize>) {
        self.bytes.extend_from_within(earlier);
        self.position = self.bytes.len();
    }

    /// Runs `read`, and puts the position back if it fails.
    pub(super) fn or_stay<R>(&mut self, read: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let start = self.position;
        read(self).inspect_err(|_| self.position = start.min(self.bytes.len()))
    }

    /// Pays for a write of `count` bytes, and grows for it unless that would pass the memory limit.
    /// The growth is added to `held`.
    pub(super) fn make_room(
        &mut self,
        s: &mut Scope<'_>,
        count: usize,
        held: &mut Reservation,
    ) -> Result<()> {
        self.check_writable()?;
        s.charge(count / BYTES_PER_UNIT)?;
        let (needed, had) = (self.position.saturating_add(count), self.capacity());
        if needed > had {
            let capacity = needed.max(had + had / 2).max(32);
            held.resize(s, held.bytes().saturating_add(capacity - had))?;
            self.bytes
                .try_reserve_exact(capacity - self.bytes.len())
                .map_err(|_| Error::new(ErrorKind::Memory, "not enough memory"))?;
        }
        Ok(())
    }

    pub(super) fn check_remaining(&self, count: usize) -> Result<()> {
        if count <= self.remaining() {
            return Ok(());
        }
        Err(fault(format_args!(
            "cannot read past the end of the buffer: {count} more {} needed at position {}, and its size is {}",
            if count == 1 { "byte is" } else { "bytes are" },
            self.position,
            self.bytes.len()
        )))
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        match self.is_read_only {
            true => Err(Error::new(ErrorKind::Misuse, "cannot write: the buffer is read-only")),
            false => Ok(()),
        }
    }
}

#[cold]
pub(super) fn fault(message: fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::Conversion, message.to_string())
}

/// A buffer of these bytes, at its start.
impl From<Vec<u8>> for VectorBuffer {
    fn from(bytes: Vec<u8>) -> VectorBuffer {
        VectorBuffer { bytes, ..VectorBuffer::default() }
    }
}

impl fmt::Debug for VectorBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VectorBuffer")
            .field("size", &self.bytes.len())
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}

/// Every NaN becomes the same one, since its sign and its other bits depend on the processor.
pub(super) fn one_nan_f32(number: f32) -> f32 {
    if number.is_nan() { f32::from_bits(0x7fc0_0000) } else { number }
}

pub(super) fn one_nan_f64(number: f64) -> f64 {
    if number.is_nan() { f64::from_bits(0x7ff8 << 48) } else { number }
}

macro_rules! numbers {
    ($plain:path: $($Number:ty),*) => {$(
        impl Binary for $Number {
            fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
                buffer.write_bytes(&$plain(*self).to_le_bytes())
            }

            fn read(buffer: &mut VectorBuffer) -> Result<Self> {
                let mut bytes = [0; size_of::<$Number>()];
                bytes.copy_from_slice(buffer.read_bytes(size_of::<$Number>())?);
                Ok($plain(<$Number>::from_le_bytes(bytes)))
            }
        }
    )*};
}
numbers!(std::convert::identity: i8, u8, i16, u16, i32, u32, i64, u64);
numbers!(one_nan_f32: f32);
numbers!(one_nan_f64: f64);

/// One byte. Any but 0 reads as `true`.
impl Binary for bool {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        buffer.write(&u8::from(*self))
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        Ok(buffer.read::<u8>()? != 0)
    }
}

/// As [`VectorBuffer::write_string`] writes it. Reading fails unless it is UTF-8.
impl Binary for String {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        buffer.write_string(self)
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        let start = buffer.position;
        String::from_utf8(buffer.read_string()?)
            .map_err(|_| fault(format_args!("the string at position {start} is not UTF-8")))
    }
}

/// The items in turn, with no count.
impl<T: Binary + Copy + Default, const N: usize> Binary for [T; N] {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        self.iter().try_for_each(|item| buffer.write(item))
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = buffer.read()?;
        }
        Ok(items)
    }
}
