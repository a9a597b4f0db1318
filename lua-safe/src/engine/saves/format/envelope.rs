//! What every version keeps: the header, the sections' framing and the checksum.

use super::codes::section;
use super::cursor::Cursor;
use super::document::{damaged, newer};
use crate::{Error, ErrorKind, Result};

const VERSION: u16 = 2;
const SECTIONS: usize = section::TABLE_KINDS as usize;
const HEADER: usize = 14;
const CHECKSUM: usize = 4;
pub(super) const OVERHEAD: usize = HEADER + CHECKSUM;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum Purpose {
    Save,
    Update,
}

impl Purpose {
    fn magic(self) -> &'static [u8; 4] {
        match self {
            Purpose::Save => b"\x89LSV",
            Purpose::Update => b"\x89LUP",
        }
    }

    /// What data that begins like this is, which may be too short to be sure.
    fn of(data: &[u8]) -> Option<Purpose> {
        let fits = |purpose: &Purpose| purpose.magic().iter().zip(data).all(|(a, b)| a == b);
        [Purpose::Save, Purpose::Update].into_iter().find(fits)
    }

    fn described(self) -> &'static str {
        match self {
            Purpose::Save => "a save",
            Purpose::Update => "a network update",
        }
    }
}

/// `body` writes `length` bytes.
pub(super) fn seal(purpose: Purpose, length: usize, body: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut data = Vec::with_capacity(length + OVERHEAD);
    data.extend(purpose.magic());
    data.extend(VERSION.to_le_bytes());
    data.extend(((length + OVERHEAD) as u64).to_le_bytes());
    body(&mut data);
    data.extend(crc32fast::hash(&data).to_le_bytes());
    data
}

fn truncated(got: usize, expected: impl std::fmt::Display) -> Error {
    let message = format!("the data is truncated: expected {expected} bytes, got {got}");
    Error::new(ErrorKind::Conversion, message)
}

/// Checks the envelope, and gives the version and the sections. One that is missing is empty.
pub(super) fn open(purpose: Purpose, data: &[u8]) -> Result<(u16, [Cursor<'_>; SECTIONS])> {
    let Some(found) = Purpose::of(data) else {
        let start = data[..data.len().min(8)].escape_ascii();
        let got = format!("data that begins with \"{start}\"");
        return Err(Error::mismatch(purpose.described(), got));
    };
    if data.len() < OVERHEAD {
        return Err(truncated(data.len(), format_args!("at least {OVERHEAD}")));
    }
    if found != purpose {
        return Err(Error::mismatch(purpose.described(), found.described()));
    }
    let mut header = Cursor::new(&data[4..], 4);
    let version = u16::from_le_bytes(header.array()?);
    match version {
        0 => return Err(damaged("its format version is 0")),
        1..=VERSION => {}
        later => {
            return Err(newer(format_args!(
                "its format version is {later}, and this one reads up to {VERSION}"
            )));
        }
    }
    let (stated, length) = (u64::from_le_bytes(header.array()?), data.len() as u64);
    if stated > length {
        return Err(truncated(data.len(), stated));
    } else if stated < length {
        return Err(damaged(format_args!("expected {stated} bytes, got {length}")));
    }
    let (checked, checksum) = data.split_at(data.len() - CHECKSUM);
    if crc32fast::hash(checked).to_le_bytes() != checksum {
        return Err(damaged("its checksum is wrong"));
    }
    Ok((version, split(Cursor::new(&checked[HEADER..], HEADER))?))
}

fn split(mut body: Cursor<'_>) -> Result<[Cursor<'_>; SECTIONS]> {
    let mut sections = std::array::from_fn(|_| Cursor::new(&[], HEADER));
    let mut last = 0;
    while !body.rest().is_empty() {
        let number = body.byte()?;
        if number <= last {
            return Err(body.damaged(format_args!("section {number} is out of order")));
        }
        last = number;
        let content = body.run()?;
        match sections.get_mut(usize::from(number) - 1) {
            Some(known) => *known = content,
            None if number >= section::FIRST_OPTIONAL => {}
            None => return Err(newer(format_args!("it has a section {number}"))),
        }
    }
    Ok(sections)
}

/// The host's own bytes in a save or an update.
pub(in super::super) fn host_data(data: &[u8]) -> Result<&[u8]> {
    let (_, sections) = open(Purpose::of(data).unwrap_or(Purpose::Save), data)?;
    Ok(sections[usize::from(section::HOST) - 1].rest())
}

/// Refuses data that is truncated, damaged by accident, or of another kind.
pub(in super::super) fn check(purpose: Purpose, data: &[u8]) -> Result<()> {
    open(purpose, data).map(drop)
}
