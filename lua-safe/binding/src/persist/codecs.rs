//! What the host has set up for snapshots as bytes: its codecs, its parts, and whether it trusts them.

use super::parts::Part;
use super::wire::{Reader, Writer};
use crate::object::UserData;
use crate::{Local, Nil, Object, Result, Scope, Table};
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

type Write = dyn Fn(&mut Scope<'_>, Local<'_>) -> Result<Vec<u8>> + Send + Sync;
type Read = dyn for<'s> Fn(&mut Scope<'s>, &[u8]) -> Result<Local<'s>> + Send + Sync;

#[derive(Clone)]
pub(super) struct Codec {
    pub(super) write: Arc<Write>,
    /// For a host object that is gone, it gives `nil`.
    pub(super) read: Arc<Read>,
}

#[derive(Clone, Default)]
pub(super) struct Setup {
    /// For objects that Lua owns, by the name of their class.
    pub(super) values: BTreeMap<String, Codec>,
    /// For the host's objects, by the name of their class or of one that it extends.
    pub(super) ids: BTreeMap<String, Codec>,
    pub(super) parts: Vec<(String, Arc<dyn Part>)>,
    pub(super) has_more_than_sandbox: bool,
    pub(super) is_trusted: bool,
}

/// # Setting up snapshots as bytes
impl Scope<'_> {
    pub(super) fn setup(&self) -> Arc<Setup> {
        self.rollback_singleton::<Arc<Setup>>()
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn change_setup(&self, change: impl FnOnce(&mut Setup)) {
        let setup = self.rollback_singleton::<Arc<Setup>>();
        change(Arc::make_mut(&mut setup.lock().unwrap_or_else(PoisonError::into_inner)));
    }

    /// Lets a state with more than the sandbox read snapshots. A snapshot holds code, so whoever has
    /// made one can then use files and processes as the state's scripts can.
    pub fn trust_snapshots(&mut self, is_trusted: bool) {
        self.change_setup(|setup| setup.is_trusted = is_trusted);
    }

    pub(crate) fn note_more_than_sandbox(&mut self) -> Result<()> {
        self.change_setup(|setup| setup.has_more_than_sandbox = true);
        let s = &mut *self.scope();
        let globals: Local<Table> = s.globals()?;
        for name in ["io.stdin", "io.stdout", "io.stderr"] {
            let file: Local = s.get_path(globals, name)?;
            s.name_value_in(globals, name, file)?;
        }
        Ok(())
    }

    /// Lets snapshots have the objects of a class that Lua owns. `read` gets bytes that anyone may
    /// have made.
    ///
    /// ```
    /// # use lua_safe::{Class, Error, Lua, UserData};
    /// struct Door { is_open: bool }
    /// # impl UserData for Door {
    /// #     const NAME: &str = "Door";
    /// #     fn declare(class: &mut Class<Self>) {
    /// #         class.constructor(|| Door { is_open: false });
    /// #     }
    /// # }
    /// # lua_safe::object_conversions!(Door);
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// s.register_class::<Door>()?;
    /// s.add_snapshot_class(
    ///     |door: &Door| Ok(vec![door.is_open.into()]),
    ///     |bytes| Ok(Door { is_open: bytes == [1] }),
    /// )?;
    /// s.run("gate = Door()")?;
    /// let bytes = s.write_snapshot(b"")?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn add_snapshot_class<T: UserData + Send>(
        &mut self,
        write: impl Fn(&T) -> Result<Vec<u8>> + Send + Sync + 'static,
        read: impl Fn(&[u8]) -> Result<T> + Send + Sync + 'static,
    ) -> Result<()> {
        self.declare_class::<T>()?;
        self.add_snapshot_codec(
            T::NAME,
            move |s, object| {
                let object: Local<Object<T>> = s.read(object)?;
                write(&*s.borrow(object)?)
            },
            move |s, bytes| s.create(Object(read(bytes)?)),
        )
    }

    /// [`add_snapshot_class`](Self::add_snapshot_class) for a type with `Serialize` and
    /// `Deserialize`. The bytes are CBOR, which has the names of the fields, so a later release of
    /// the game can add fields with defaults.
    #[cfg(feature = "cbor")]
    pub fn add_serde_class<T>(&mut self) -> Result<()>
    where
        T: UserData + Send + serde::Serialize + serde::de::DeserializeOwned,
    {
        self.add_snapshot_class(
            |value: &T| cbor4ii::serde::to_vec(Vec::new(), value).map_err(super::wire::refusal),
            |bytes| cbor4ii::serde::from_slice(bytes).map_err(super::wire::refusal),
        )
    }

    /// [`add_snapshot_class`](Self::add_snapshot_class) by the name of the class, and with a scope.
    /// It suits a type of another crate. An object's fields and attachments are written anyway.
    pub fn add_snapshot_codec(
        &mut self,
        class: &str,
        write: impl Fn(&mut Scope<'_>, Local<'_>) -> Result<Vec<u8>> + Send + Sync + 'static,
        read: impl for<'s> Fn(&mut Scope<'s>, &[u8]) -> Result<Local<'s>> + Send + Sync + 'static,
    ) -> Result<()> {
        let codec = Codec { write: Arc::new(write), read: Arc::new(read) };
        self.change_setup(|setup| drop(setup.values.insert(class.to_owned(), codec)));
        Ok(())
    }

    /// Lets snapshots refer to the shared and keyed objects of a class, and of those that extend
    /// it. `find` gets any id, and an object that it does not find is read as despawned.
    pub fn add_snapshot_ids(
        &mut self,
        class: &str,
        id_of: impl Fn(&mut Scope<'_>, Local<'_>) -> Result<u64> + Send + Sync + 'static,
        find: impl for<'s> Fn(&mut Scope<'s>, u64) -> Result<Option<Local<'s>>> + Send + Sync + 'static,
    ) -> Result<()> {
        let codec = Codec {
            write: Arc::new(move |s, object| {
                let mut out = Writer::default();
                out.count(id_of(s, object)?);
                Ok(out.0)
            }),
            read: Arc::new(move |s, bytes| {
                find(s, Reader(bytes).count()?)?.map_or_else(|| s.create(Nil), Ok)
            }),
        };
        self.change_setup(|setup| drop(setup.ids.insert(class.to_owned(), codec)));
        Ok(())
    }

    /// Adds a part, or replaces the one of this name. A snapshot is read only by a state with the
    /// same parts, but for those whose names end in `?`: a state that has one which the snapshot
    /// lacks gets empty data.
    #[doc(hidden)]
    pub fn add_snapshot_part(&mut self, name: &str, part: Arc<dyn Part>) {
        self.change_setup(|setup| match setup.parts.iter_mut().find(|known| known.0 == name) {
            Some(known) => known.1 = part,
            None => setup.parts.push((name.to_owned(), part)),
        });
    }
}
