//! The envelope of a snapshot, and its sections. `docs/snapshot-format.md` describes them.

use super::names::Name;
use super::wire::{Reader, Writer, damaged, refusal};
use crate::{Error, Result};

const MAGIC: &[u8] = b"\x89LSS";
const VERSION: u16 = 1;
/// The magic, the version and the length of the whole.
const HEADER: usize = 14;
const CHECKSUM: usize = 4;
/// Where the core's part begins, after its length.
const CORE: usize = HEADER + 8;

/// 0 for the game, and otherwise a place in [`Document::mods`], counted from 1.
pub(super) type OwnerNumber = u32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Closed,
    /// The snapshot does not have its globals.
    Bare,
    Running,
}

pub(super) struct Mod<'a> {
    pub(super) name: Option<&'a str>,
    pub(super) standing: Standing,
    /// How many open mods of the same name come before it.
    pub(super) rank: u32,
}

/// All but the core's part.
pub(super) struct Document<'a> {
    pub(super) host_data: &'a [u8],
    /// How many objects had been given a number.
    pub(super) serial: u64,
    pub(super) mods: Vec<Mod<'a>>,
    /// The core's part refers to this many of those.
    pub(super) core_mods: usize,
    /// What the host had put into each owner's globals.
    pub(super) given: Vec<(OwnerNumber, Vec<Name<'a>>)>,
    /// The name and the root of each named handle.
    pub(super) handles: Vec<(&'a str, u32)>,
    /// The root of the table of marks. The anchored objects follow it.
    pub(super) marks: u32,
    pub(super) anchors: Vec<OwnerNumber>,
    pub(super) parts: Vec<(&'a str, &'a [u8])>,
    /// Each is an [`External`](super::externals::External).
    pub(super) externals: Vec<&'a [u8]>,
}

/// The start of a snapshot, to which the core's part is to be appended.
pub(super) fn begin() -> Vec<u8> {
    let mut data = [MAGIC, &VERSION.to_le_bytes()].concat();
    data.resize(CORE, 0);
    data
}

/// Checks the envelope, and gives what is in it.
fn open(data: &[u8]) -> Result<Reader<'_>> {
    if !MAGIC.iter().zip(data).all(|(ours, theirs)| ours == theirs) {
        let start = data[..data.len().min(8)].escape_ascii();
        return Err(Error::mismatch("a snapshot", format!("data that begins with \"{start}\"")));
    }
    let length = data.len();
    let truncated = |wanted: String| {
        refusal(format_args!("the data is truncated: expected {wanted} bytes, got {length}"))
    };
    let Some((checked, checksum)) =
        data.split_last_chunk::<CHECKSUM>().filter(|it| it.0.len() >= HEADER)
    else {
        return Err(truncated(format!("at least {}", HEADER + CHECKSUM)));
    };
    let mut rest = Reader(&checked[MAGIC.len()..]);
    match (u16::from_le_bytes([rest.byte()?, rest.byte()?]), rest.word()?) {
        (0, _) => Err(damaged("its format version is 0")),
        (version, _) if version > VERSION => Err(refusal(format_args!(
            "the data is from a newer release: its format version is {version}, and this one reads \
             up to {VERSION}"
        ))),
        (_, stated) if stated > length as u64 => Err(truncated(stated.to_string())),
        (_, stated) if stated < length as u64 => {
            Err(damaged(format_args!("expected {stated} bytes, got {length}")))
        }
        _ if crc32fast::hash(checked).to_le_bytes() != *checksum => {
            Err(damaged("its checksum is wrong"))
        }
        _ => Ok(rest),
    }
}

impl<'a> Mod<'a> {
    const STANDINGS: [Standing; 3] = [Standing::Closed, Standing::Bare, Standing::Running];

    fn write(&self, out: &mut Writer) {
        out.list(self.name, Writer::run);
        out.byte(self.standing as u8);
        out.count(self.rank);
    }

    fn read(data: &mut Reader<'a>) -> Result<Mod<'a>> {
        let name = data.list(Reader::text)?.pop();
        let standing = Self::STANDINGS.get(usize::from(data.byte()?));
        let standing = *standing.ok_or_else(|| damaged("a mod is neither open nor closed"))?;
        Ok(Mod { name, standing, rank: data.count()? })
    }
}

impl<'a> Document<'a> {
    /// Completes what [`begin`] has begun.
    pub(super) fn seal(&self, mut data: Vec<u8>) -> Vec<u8> {
        let core = (data.len() - CORE) as u64;
        data[HEADER..CORE].copy_from_slice(&core.to_le_bytes());
        let mut out = Writer(data);
        out.run(self.host_data);
        out.count(self.serial);
        out.list(&self.mods, |out, it| it.write(out));
        out.count(self.core_mods);
        out.list(&self.given, |out, (owner, names)| {
            out.count(*owner);
            out.list(names, |out, name| name.write(out));
        });
        out.list(&self.handles, |out, (name, root)| {
            out.run(name);
            out.count(*root);
        });
        out.count(self.marks);
        out.list(&self.anchors, |out, owner| out.count(*owner));
        out.list(&self.parts, |out, (name, data)| {
            out.run(name);
            out.run(data);
        });
        out.list(&self.externals, Writer::run);

        let mut data = out.0;
        let length = (data.len() + CHECKSUM) as u64;
        data[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
        data.extend(crc32fast::hash(&data).to_le_bytes());
        data
    }

    /// Also gives the core's part.
    pub(super) fn read(data: &'a [u8]) -> Result<(Document<'a>, &'a [u8])> {
        let mut data = open(data)?;
        let length = data.word()?;
        let core = data.take(length)?;
        let it = Document {
            host_data: data.run()?,
            serial: data.count()?,
            mods: data.list(Mod::read)?,
            core_mods: data.count()?,
            given: data.list(|data| Ok((data.count()?, data.list(Name::read)?)))?,
            handles: data.list(|data| Ok((data.text()?, data.count()?)))?,
            marks: data.count()?,
            anchors: data.list(Reader::count)?,
            parts: data.list(|data| Ok((data.text()?, data.run()?)))?,
            externals: data.list(Reader::run)?,
        };
        data.end()?;
        // The core's part has at least a byte for each.
        if it.core_mods > it.mods.len() || it.externals.len().max(it.anchors.len()) > core.len() {
            return Err(damaged("its parts do not fit together"));
        }
        Ok((it, core))
    }
}

/// The bytes that the host gave to [`write_snapshot`](crate::Scope::write_snapshot). Fails for data
/// that is truncated, damaged or from a newer release.
pub fn host_data(snapshot: &[u8]) -> Result<&[u8]> {
    Document::read(snapshot).map(|(document, _)| document.host_data)
}
