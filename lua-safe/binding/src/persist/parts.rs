//! Rust state that describes itself in a snapshot as bytes, such as the engine.

use super::mods::SavedMod;
use super::wire::damaged;
use crate::raw::Place;
use crate::{Handle, Local, Owned, Result, Scope, Table};
use std::collections::HashSet;

/// State that a snapshot has a description of. The calls for reading come in the order in which
/// they are listed, and if anything fails they are [undone](Scope::atomically).
pub trait Part: Send + Sync {
    /// Describes the state. It also runs for the checksum, and changes nothing that scripts can see.
    fn export(&self, s: &mut Scope<'_>, out: &mut Export) -> Result<Vec<u8>>;

    /// Describes an object that has no codec, or a callback that has no name, if it is this part's.
    fn write_object(&self, _s: &mut Scope<'_>, _object: Local<'_>) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Drops the former game's state, and makes the mods. Names are looked up afterwards.
    fn prepare(&self, _s: &mut Scope<'_>, _data: &[u8], _mods: &[SavedMod]) -> Result<()> {
        Ok(())
    }

    /// Makes what [`write_object`](Self::write_object) has described. For a callback `class` is
    /// empty, and its captures are filled in later.
    fn read_object<'s>(&self, _s: &mut Scope<'s>, _class: &str, _data: &[u8]) -> Result<Local<'s>> {
        Err(damaged("it has an object of a part that has none"))
    }

    /// Takes over the description. All values exist, and the named handles are bound.
    fn import(&self, s: &mut Scope<'_>, data: &[u8], saved: &mut Import) -> Result<()>;
}

/// The roots of a snapshot that is being written.
#[derive(Debug)]
pub struct Export {
    pub(super) roots: Owned<Table>,
    pub(super) count: u32,
    /// How the paths from the first roots begin.
    pub(super) labels: Vec<String>,
    pub(super) described: Owned<Table>,
    /// The ids of the handles that are roots.
    pub(super) handles: HashSet<u32>,
    is_for_checksum: bool,
}

fn own_table(s: &mut Scope<'_>) -> Result<Owned<Table>> {
    let s = &mut *s.scope();
    let table = s.create_table()?;
    s.frame.keep_outside_game(Place::Slot(table.index))
}

impl Export {
    pub(super) fn new(s: &mut Scope<'_>, is_for_checksum: bool) -> Result<Export> {
        let (roots, described) = (own_table(s)?, own_table(s)?);
        let (labels, handles) = Default::default();
        Ok(Export { roots, count: 0, labels, described, handles, is_for_checksum })
    }

    /// Whether nothing will be read back.
    pub fn is_for_checksum(&self) -> bool {
        self.is_for_checksum
    }

    /// Makes a value a root, whose paths begin with `label`, and gives its number for
    /// [`Import::value`]. An `Owned` then needs no name.
    pub fn value(&mut self, s: &mut Scope<'_>, label: &str, value: impl Handle) -> Result<u32> {
        self.labels.push(label.to_owned());
        self.add(s, s.frame.place(value)?)
    }

    pub(super) fn add(&mut self, s: &mut Scope<'_>, value: Place) -> Result<u32> {
        if let Place::Kept(id) = value {
            self.handles.insert(id);
        }
        let s = &mut *s.scope();
        s.frame.push_copy(value)?;
        let value: Local = s.pin_top();
        s.raw_set(&self.roots, self.count + 1, value)?;
        self.count += 1;
        Ok(self.count - 1)
    }

    /// Has each table with this metatable written with `description` in its place.
    pub fn describe_metatable(
        &mut self,
        s: &mut Scope<'_>,
        metatable: impl Handle<Kind = Table>,
        description: impl Handle,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let (metatable, description): (Local, Local) = (s.read(metatable)?, s.read(description)?);
        s.make_private(metatable)?;
        s.raw_set(&self.described, metatable, description)
    }
}

/// The roots of a snapshot that is being read.
#[derive(Debug)]
pub struct Import {
    pub(super) roots: Owned<Table>,
    pub(super) described: Owned<Table>,
}

impl Import {
    /// The root that [`Export::value`] has given this number. It may be of any type.
    pub fn value<'s>(&self, s: &mut Scope<'s>, number: u32) -> Result<Local<'s>> {
        match number < s.frame.list_size(s.frame.place(&self.roots)?) {
            true => s.raw_get(&self.roots, number + 1),
            false => Err(damaged("it refers to a value that it does not have")),
        }
    }

    /// A list of the tables whose metatables were described, each followed by the description.
    /// They have no metatable yet.
    pub fn described<'s>(&self, s: &mut Scope<'s>) -> Result<Local<'s, Table>> {
        s.read(&self.described)
    }
}
