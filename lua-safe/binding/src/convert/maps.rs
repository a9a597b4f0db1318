//! Maps and sets, as tables. No entry is dropped without an error.

use super::{FromLua, ToLua};
use crate::api::{Api, LuaType};
use crate::raw::{Place, Step};
use crate::{Error, ErrorKind, Local, Result, Scope};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

fn write_entries<'s, K: ToLua, V: ToLua>(
    s: &mut Scope<'s>,
    entries: impl ExactSizeIterator<Item = (K, V)>,
) -> Result<Local<'s>> {
    let _level = s.frame.open_level(0)?;
    let table = s.create_table_with_capacity(0, entries.len())?;
    for (key, value) in entries {
        let mut s = s.scope();
        let key = s.create(key).map_err(|error| error.about("bad key"))?;
        let step = |s: &Scope<'_>| Step(s.frame.peek(Place::Slot(key.index))).to_string();
        let earlier: Option<Local> = s.raw_get(table, key)?;
        if earlier.is_some() {
            return Err(same_key().at(step(&s)));
        }
        let value = s.create(value).map_err(|error| error.at(step(&s)))?;
        s.raw_set(table, key, value)?;
    }
    Ok(table.any())
}

pub(super) fn same_key() -> Error {
    Error::new(ErrorKind::Conversion, "two keys convert to the same one")
}

/// `insert` says whether the key was new.
fn read_entries<'s, K: FromLua, V: FromLua>(
    value: Local<'s>,
    s: &mut Scope<'s>,
    mut insert: impl FnMut(K, V) -> bool,
) -> Result<()> {
    s.descend(value, |s, table| {
        let mut entries = s.entries(table);
        loop {
            let before = entries.clone();
            let Some((key, value)) = s.next(&mut entries)? else { return Ok(()) };
            s.frame.count_copy(size_of::<(K, V)>().max(32))?;
            if !insert(key, value) {
                let key =
                    s.next::<Local, Local>(&mut { before })?.map(|(key, _)| Place::Slot(key.index));
                return Err(same_key()
                    .at(key.map(|key| Step(s.frame.peek(key)).to_string()).unwrap_or_default()));
            }
        }
    })
}

macro_rules! maps {
    ($([$($Hasher:ident)?] $Map:ty, $Set:ty, [$($Key:tt)*];)*) => {$(
        impl<K: ToLua, V: ToLua, $($Hasher)?> ToLua for $Map {
            fn lua_type(api: &mut Api) -> LuaType {
                K::lua_type(api).map_to(V::lua_type(api))
            }

            fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
                write_entries(s, self.into_iter())
            }
        }

        impl<K: ToLua + Clone, V: ToLua + Clone, $($Hasher)?> ToLua for &$Map {
            fn lua_type(api: &mut Api) -> LuaType {
                K::lua_type(api).map_to(V::lua_type(api))
            }

            fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
                write_entries(s, self.iter().map(|(key, value)| (key.clone(), value.clone())))
            }
        }

        impl<K: FromLua + $($Key)*, V: FromLua, $($Hasher: BuildHasher + Default)?> FromLua for $Map {
            fn lua_type(api: &mut Api) -> LuaType {
                K::lua_type(api).map_to(V::lua_type(api))
            }

            fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
                let mut map = Self::default();
                read_entries(value, s, |key, value| map.insert(key, value).is_none())?;
                Ok(map)
            }
        }

        impl<K: ToLua, $($Hasher)?> ToLua for $Set {
            fn lua_type(api: &mut Api) -> LuaType {
                K::lua_type(api).map_to(LuaType::Boolean)
            }

            fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
                write_entries(s, self.into_iter().map(|key| (key, true)))
            }
        }

        impl<K: ToLua + Clone, $($Hasher)?> ToLua for &$Set {
            fn lua_type(api: &mut Api) -> LuaType {
                K::lua_type(api).map_to(LuaType::Boolean)
            }

            fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
                write_entries(s, self.iter().map(|key| (key.clone(), true)))
            }
        }

        /// A key whose value is `false` is not in the set.
        impl<K: FromLua + $($Key)*, $($Hasher: BuildHasher + Default)?> FromLua for $Set {
            fn lua_type(api: &mut Api) -> LuaType {
                K::lua_type(api).map_to(LuaType::Boolean)
            }

            fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
                let mut set = Self::default();
                read_entries(value, s, |key, is_in: bool| !is_in || set.insert(key))?;
                Ok(set)
            }
        }
    )*};
}
maps! {
    [S] HashMap<K, V, S>, HashSet<K, S>, [Eq + Hash];
    [] BTreeMap<K, V>, BTreeSet<K>, [Ord];
}
