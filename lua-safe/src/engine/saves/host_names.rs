//! The host's classes and files, which a save refers to only by name or id, and its other choices.

use super::format::{Content, Foreign, damaged};
use crate::engine::values::value_classes;
use crate::{Error, ErrorKind, FromLua, Local, Result, Scope, ToLua};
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

    /// An object of a Rust class as a save has it, if it can.
    pub(super) fn describe(
        &self,
        s: &mut Scope<'_>,
        value: Local<'_>,
    ) -> Result<Option<Foreign<'static>>> {
        let lineage = s.class_lineage(value)?;
        let names = lineage.into_iter().find_map(|name| self.host_classes.get_key_value(name));
        if let Some((name, class)) = names {
            let content = Content::HostId((class.id_of)(s, value)?);
            return Ok(Some(Foreign { class: name.clone().into(), content }));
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
