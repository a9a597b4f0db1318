//! The host's classes and files, which a save refers to only by name or id, and its other choices.

use super::format::{Content, Foreign, damaged};
use crate::engine::values::{VectorBuffer, value_classes};
use crate::{Error, ErrorKind, FromLua, Local, Nil, Result, Scope, ToLua};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

type IdOf = dyn Fn(&mut Scope<'_>, Local<'_>) -> Result<u64> + Send + Sync;
type Find = dyn for<'s> Fn(&mut Scope<'s>, u64) -> Result<Option<Local<'s>>> + Send + Sync;
type FileFilter = dyn Fn(&str) -> bool + Send + Sync;

#[derive(Clone)]
pub(super) struct HostClass {
    id_of: Arc<IdOf>,
    find: Arc<Find>,
}

impl HostClass {
    pub(super) fn new<T: FromLua + ToLua>(
        id_of: impl Fn(&mut Scope<'_>, T) -> Result<u64> + Send + Sync + 'static,
        find: impl Fn(&mut Scope<'_>, u64) -> Result<Option<T>> + Send + Sync + 'static,
    ) -> HostClass {
        HostClass {
            id_of: Arc::new(move |s, value| {
                let object = s.read(value)?;
                id_of(s, object)
            }),
            find: Arc::new(move |s, id| find(s, id)?.map(|object| s.create(object)).transpose()),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct HostNames {
    pub(super) host_classes: BTreeMap<String, HostClass>,
    /// The mods that the loader has found, whether they run or not.
    pub(super) known_mods: Arc<BTreeSet<String>>,
    pub(super) files: Option<Arc<FileFilter>>,
    pub(super) skips_missing: bool,
}

impl HostNames {
    pub(super) fn allows(&self, file: &str) -> bool {
        self.files.as_ref().is_some_and(|allows| allows(file))
    }

    /// Whether a value is of a class that the host has ids for.
    pub(super) fn has_class_of(&self, s: &mut Scope<'_>, value: Local<'_>) -> Result<bool> {
        Ok(s.class_lineage(value)?.into_iter().any(|name| self.host_classes.contains_key(name)))
    }

    /// The class by which the host has ids for a value, if any, and its id.
    fn id_of(&self, s: &mut Scope<'_>, value: Local<'_>) -> Result<Option<(&String, u64)>> {
        let lineage = s.class_lineage(value)?;
        let known = lineage.into_iter().find_map(|name| self.host_classes.get_key_value(name));
        known.map(|(name, class)| Ok((name, (class.id_of)(s, value)?))).transpose()
    }

    /// One of the host's objects as a snapshot has it: its class, its id, and whether the host has
    /// lost it already, as that of a script's old reference.
    pub(super) fn write_id(&self, s: &mut Scope<'_>, value: Local<'_>) -> Result<Option<Vec<u8>>> {
        let Some((class, id)) = self.id_of(s, value)? else { return Ok(None) };
        let saved = Foreign { class: class.into(), content: Content::HostId(id) };
        let mut data = VectorBuffer::new();
        data.write_string(class)?;
        data.write(&id)?;
        data.write(&self.lacks(s, &saved).unwrap_or(false))?;
        Ok(Some(data.into_bytes()))
    }

    /// Gives `nil` for an object that was lost already.
    pub(super) fn read_id<'s>(&self, s: &mut Scope<'s>, data: &[u8]) -> Result<Local<'s>> {
        let mut data = VectorBuffer::from(data.to_vec());
        let saved =
            Foreign { class: data.read_text()?.into(), content: Content::HostId(data.read()?) };
        if data.read()? && self.lacks(s, &saved)? { s.create(Nil) } else { self.create(s, &saved) }
    }

    /// An object of a Rust class as a save has it, if it can.
    pub(super) fn describe(
        &self,
        s: &mut Scope<'_>,
        value: Local<'_>,
    ) -> Result<Option<Foreign<'static>>> {
        if let Some((name, id)) = self.id_of(s, value)? {
            return Ok(Some(Foreign { class: name.clone().into(), content: Content::HostId(id) }));
        }
        Ok(value_classes::encode(s, value)?.map(|(name, bytes)| Foreign {
            class: name.into(),
            content: Content::Bytes(bytes.into()),
        }))
    }

    /// Whether the host no longer has an object that it has given an id.
    pub(super) fn lacks(&self, s: &mut Scope<'_>, saved: &Foreign<'_>) -> Result<bool> {
        match (&saved.content, self.host_classes.get(&*saved.class)) {
            (Content::HostId(id), Some(class)) => Ok((class.find)(&mut s.scope(), *id)?.is_none()),
            _ => Ok(false),
        }
    }

    pub(super) fn create<'s>(&self, s: &mut Scope<'s>, saved: &Foreign<'_>) -> Result<Local<'s>> {
        let name = &*saved.class;
        let id = match &saved.content {
            Content::Bytes(bytes) => {
                let value = value_classes::decode(s, name, bytes);
                return value.map_err(|error| error.context(format_args!("in a {name}")));
            }
            Content::HostId(id) => *id,
            Content::Outside(_) => return Err(damaged("it refers to an object outside itself")),
        };
        let missing = |which: &str| {
            Error::new(ErrorKind::Conversion, format!("it refers to {name} {id}, which {which}"))
        };
        let class = self.host_classes.get(name);
        let class =
            class.ok_or_else(|| missing("is of no class that `add_host_class` has named"))?;
        (class.find)(s, id)?.ok_or_else(|| missing("the host does not have"))
    }
}
