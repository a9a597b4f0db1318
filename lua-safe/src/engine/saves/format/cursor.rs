//! The format's smallest parts: bytes, integers of any length, and counted runs of bytes.

use super::document::damaged;
use crate::{Error, Result};
use std::fmt::Display;

/// Reads part of the data, and knows where in the whole it is.
pub(super) struct Cursor<'d> {
    rest: &'d [u8],
    end: usize,
}

impl<'d> Cursor<'d> {
    pub(super) fn new(part: &'d [u8], start: usize) -> Cursor<'d> {
        Cursor { rest: part, end: start + part.len() }
    }

    pub(super) fn rest(&self) -> &'d [u8] {
        self.rest
    }

    pub(super) fn damaged(&self, how: impl Display) -> Error {
        damaged(format_args!("{how}, near byte {}", self.end - self.rest.len()))
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) =
            self.rest.split_first_chunk().ok_or_else(|| self.damaged("a section ends too soon"))?;
        self.rest = rest;
        Ok(*first)
    }

    pub(super) fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    pub(super) fn integer(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            let bits = u64::from(byte & 0x7f);
            if bits << shift >> shift != bits {
                break;
            }
            value |= bits << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(self.damaged("an integer has more than 64 bits"))
    }

    /// Checks that `count` things of `least` bytes each can follow.
    pub(super) fn room_for(&self, count: u64, least: usize) -> Result<usize> {
        let left = self.rest.len();
        usize::try_from(count).ok().filter(|count| *count <= left / least).ok_or_else(|| {
            self.damaged(format_args!("a count of {count} does not fit in the {left} bytes left"))
        })
    }

    pub(super) fn count(&mut self, least: usize) -> Result<usize> {
        let count = self.integer()?;
        self.room_for(count, least)
    }

    pub(super) fn run(&mut self) -> Result<Cursor<'d>> {
        let length = self.count(1)?;
        let (run, rest) = self.rest.split_at(length);
        self.rest = rest;
        Ok(Cursor { rest: run, end: self.end - rest.len() })
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(self.damaged(format_args!("a section has {left} bytes too many"))),
        }
    }
}

/// Takes what is written, or only counts it.
pub(super) trait Output {
    fn bytes(&mut self, bytes: &[u8]);

    fn byte(&mut self, byte: u8) {
        self.bytes(&[byte]);
    }

    fn integer(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8);
    }

    fn count(&mut self, count: usize) {
        self.integer(count as u64);
    }

    fn run(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.bytes(bytes);
    }
}

impl Output for Vec<u8> {
    fn bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

impl Output for usize {
    fn bytes(&mut self, bytes: &[u8]) {
        *self += bytes.len();
    }
}
