//! The fields of the bytes with which the parts describe themselves in a snapshot.

use super::buffer::{VectorBuffer, fault};
use crate::{Error, Result};

/// The version of all that the engine puts into a snapshot: see `docs/snapshot-format.md`.
const VERSION: u8 = 1;

pub(in crate::engine) fn damaged(problem: &str) -> Error {
    fault(format_args!("the engine's data is damaged: {problem}"))
}

impl VectorBuffer {
    /// The start of a part's description.
    pub(in crate::engine) fn for_description() -> VectorBuffer {
        let mut buffer = VectorBuffer::new();
        buffer.write(&VERSION).expect("a new buffer can be written");
        buffer
    }

    /// Reads all of a part's description.
    pub(in crate::engine) fn read_description<T>(
        data: &[u8],
        read: impl FnOnce(&mut VectorBuffer) -> Result<T>,
    ) -> Result<T> {
        let mut input = VectorBuffer::from(data.to_vec());
        match input.read::<u8>()? {
            VERSION => {}
            0 => return Err(damaged("it has no version")),
            newer => {
                return Err(fault(format_args!(
                    "the engine's data is of version {newer}, which is newer than this release's {VERSION}"
                )));
            }
        }
        let result = read(&mut input)?;
        if input.is_at_end() { Ok(result) } else { Err(damaged("bytes are left over")) }
    }

    pub(in crate::engine) fn read_text(&mut self) -> Result<String> {
        String::from_utf8(self.read_string()?).map_err(|_| damaged("a name is not UTF-8"))
    }

    pub(in crate::engine) fn write_wide(&mut self, number: u128) -> Result<()> {
        self.write(&[number as u64, (number >> 64) as u64])
    }

    pub(in crate::engine) fn read_wide(&mut self) -> Result<u128> {
        self.read().map(|[low, high]: [u64; 2]| u128::from(low) | u128::from(high) << 64)
    }

    pub(in crate::engine) fn write_option<T>(
        &mut self,
        value: Option<T>,
        write: impl FnOnce(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.write(&value.is_some())?;
        value.map_or(Ok(()), |value| write(self, value))
    }

    pub(in crate::engine) fn read_option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.read::<bool>()?.then(|| read(self)).transpose()
    }

    /// Each item follows a `true`, and a `false` follows the last. So no count has to be trusted.
    pub(in crate::engine) fn write_list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        items.into_iter().try_for_each(|item| self.write_option(Some(item), &mut write))?;
        self.write(&false)
    }

    pub(in crate::engine) fn read_list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.read_option(&mut read).transpose()).collect()
    }
}
