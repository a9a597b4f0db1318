//! Objects that live in the host's own world, and that scripts hold by a key.

use super::class::UserData;
use super::describe::class_type;
use crate::api::{Api, LuaType};
use crate::raw::{Form, HostValue, Lookup, Refusal, Wanted};
use crate::{Error, FromLua, Local, Object, Result, Scope, ToLua};
use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::ops::Deref;

/// A class whose values live in a world that the host [lends](Scope::lend). Scripts get one as a
/// [`Keyed`], and each use looks it up anew, so one that is gone gives an error.
///
/// ```
/// use lua_safe::object::{Keyed, Resident, Wanted};
/// use lua_safe::{Class, Lua, UserData};
/// use std::collections::HashMap;
///
/// struct Npc { hp: i32 }
/// struct World { npcs: HashMap<u32, Npc> }
///
/// impl UserData for Npc {
///     const NAME: &str = "Npc";
///     fn declare(class: &mut Class<Self>) {
///         class.method("hit", |by: &Npc, to: &mut Npc| to.hp -= by.hp);
///     }
/// }
///
/// impl Resident for Npc {
///     type World = World;
///     type Key = u32;
///     fn find<'w>(world: &'w World, id: &u32) -> Option<&'w Npc> { world.npcs.get(id) }
///     fn find_mut<'w>(world: &'w mut World, id: &u32) -> Option<&'w mut Npc> { world.npcs.get_mut(id) }
///     fn find_together<'w>(world: &'w mut World, wanted: &mut Wanted<'w>) {
///         wanted.give_from_map(&mut world.npcs);
///     }
/// }
///
/// let mut world = World { npcs: HashMap::from([(1, Npc { hp: 3 }), (2, Npc { hp: 10 })]) };
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// s.register("npc", |id: u32| Keyed::<Npc>(id))?;
/// s.lend(&mut world, |s| s.run("npc(1):hit(npc(2))"))?;
/// assert_eq!(world.npcs[&2].hp, 7);
/// # Ok::<(), lua_safe::Error>(())
/// ```
pub trait Resident: UserData {
    /// What the host lends.
    type World: 'static;
    /// What names one value in it. If keys are used again, call [`Scope::despawn`] in between.
    type Key: Clone + Eq + Hash + Send + 'static;

    /// The value with this key, unless it is gone. Implement either this or
    /// [`find_guarded`](Self::find_guarded).
    fn find<'w>(_world: &'w Self::World, _key: &Self::Key) -> Option<&'w Self> {
        None
    }

    /// In place of [`find`](Self::find), for a world that hands out guards, as those of `hecs` and
    /// of `RefCell`s do. The guard is held for as long as the value is read.
    fn find_guarded(_world: &Self::World, _key: &Self::Key) -> Option<impl Deref<Target = Self>> {
        None::<&Self>
    }

    /// The same, for writing.
    fn find_mut<'w>(world: &'w mut Self::World, key: &Self::Key) -> Option<&'w mut Self>;

    /// Finds all the objects of this world that one call takes, of whatever class, when it writes to
    /// any of them. Each of their classes is asked until one gives them all. If none does, the call fails.
    fn find_together<'w>(_world: &'w mut Self::World, _wanted: &mut Wanted<'w>) {}
}

/// The key of an object that lives in the host's world: see [`Resident`].
///
/// In Lua it is that object, and the same value each time. As a parameter it gives the key and
/// borrows nothing, so the callback is free to borrow the whole world.
pub struct Keyed<T: Resident>(pub T::Key);

impl<T: Resident> Clone for Keyed<T> {
    fn clone(&self) -> Self {
        Keyed(self.0.clone())
    }
}

impl<T: Resident<Key: Copy>> Copy for Keyed<T> {}

impl<T: Resident> PartialEq for Keyed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Resident> Eq for Keyed<T> {}

impl<T: Resident> Hash for Keyed<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: Resident<Key: fmt::Debug>> fmt::Debug for Keyed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(T::NAME).field(&self.0).finish()
    }
}

impl<T: Resident> ToLua for Keyed<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        class_type::<T>(api)
    }

    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.hosted::<T, Self, _>(self.0, |key| HostValue::keyed::<T>(key.clone()))
    }
}

/// Fails for an object that was [despawned](Scope::despawn), but does not look into the world. An
/// object of a class that extends `T` gives its key if that is of the same type.
impl<T: Resident> FromLua for Keyed<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        class_type::<T>(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let value: Local<Object<T>> = s.read(value)?;
        let object = s.instance(value)?;
        if object.has_ended() {
            return Err(object.refuse(Refusal::Gone).into());
        }
        let key = object.handle(&s.frame).filter(|_| object.form() == Form::Keyed);
        key.map(Keyed).ok_or_else(|| {
            Error::mismatch(
                format_args!("an object of class {} in the host's world", T::NAME),
                "one that is not in it",
            )
        })
    }
}

impl Scope<'_> {
    /// Tells the state that a keyed object is gone for good. What scripts hold of it stays dead even
    /// if the key is used again, and its extra fields are let go of. Does nothing if Lua has no such
    /// object, and fails if it is borrowed.
    pub fn despawn<T: Resident>(&mut self, object: Keyed<T>) -> Result<()> {
        let mut s = self.scope();
        s.find_hosted::<Keyed<T>, _>(&object.0)?.map_or(Ok(()), |object| s.delete_object(object))
    }
}

impl<'w> Wanted<'w> {
    /// The keys that are wanted of the class `T`. No two are the same.
    pub fn keys<T: Resident>(&self) -> Vec<T::Key> {
        self.0.iter().filter_map(|(request, _)| request.key::<T>().cloned()).collect()
    }

    /// Gives the value that has `key`. One that is not wanted is ignored.
    pub fn give<T: Resident>(&mut self, key: &T::Key, value: &'w mut T) {
        if let Some((_, found)) =
            self.0.iter_mut().find(|(request, _)| request.key::<T>() == Some(key))
        {
            *found = Some(value);
        }
    }

    /// Gives all that is wanted of the values in `map`.
    pub fn give_from_map<T: Resident, S: BuildHasher>(
        &mut self,
        map: &'w mut HashMap<T::Key, T, S>,
    ) {
        let keys = self.keys::<T>();
        macro_rules! give_disjoint {
            ($($key:ident),*) => {
                for (key, value) in keys.iter().zip(map.get_disjoint_mut([$($key),*])) {
                    value.into_iter().for_each(|value| self.give(key, value));
                }
            };
        }
        match &keys[..] {
            [] => {}
            [a] => give_disjoint!(a),
            [a, b] => give_disjoint!(a, b),
            [a, b, c] => give_disjoint!(a, b, c),
            [a, b, c, d] => give_disjoint!(a, b, c, d),
            _ => map.iter_mut().for_each(|(key, value)| self.give(key, value)),
        }
    }

    /// Gives all that is wanted of the values in `slots`. `position` says in which slot a key's value
    /// would be, and `value` finds it there, unless it is gone.
    ///
    /// ```
    /// # use lua_safe::{Class, Resident, UserData, object::Wanted};
    /// # struct Npc;
    /// # impl UserData for Npc { const NAME: &str = "Npc"; fn declare(_: &mut Class<Self>) {} }
    /// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    /// struct Id { index: usize, generation: u32 }
    /// struct Slot { generation: u32, npc: Npc }
    /// # impl Resident for Npc {
    /// #     type World = Vec<Slot>;
    /// #     type Key = Id;
    /// #     fn find<'w>(slots: &'w Vec<Slot>, id: &Id) -> Option<&'w Npc> { slots.get(id.index).filter(|slot| slot.generation == id.generation).map(|slot| &slot.npc) }
    /// #     fn find_mut<'w>(slots: &'w mut Vec<Slot>, id: &Id) -> Option<&'w mut Npc> { slots.get_mut(id.index).filter(|slot| slot.generation == id.generation).map(|slot| &mut slot.npc) }
    ///
    /// fn find_together<'w>(slots: &'w mut Vec<Slot>, wanted: &mut Wanted<'w>) {
    ///     wanted.give_from_slice(slots, |id: &Id| id.index, |slot, id| {
    ///         (slot.generation == id.generation).then_some(&mut slot.npc)
    ///     });
    /// }
    /// # }
    /// ```
    pub fn give_from_slice<T: Resident<Key = Key>, Key, Slot>(
        &mut self,
        mut slots: &'w mut [Slot],
        position: impl Fn(&Key) -> usize,
        value: impl Fn(&'w mut Slot, &Key) -> Option<&'w mut T>,
    ) {
        let mut keys: Vec<_> =
            self.keys::<T>().into_iter().map(|key| (position(&key), key)).collect();
        keys.sort_by_key(|(position, _)| std::cmp::Reverse(*position));
        for (position, key) in keys {
            if let Some([slot, ..]) = slots.split_off_mut(position..)
                && let Some(value) = value(slot, &key)
            {
                self.give(&key, value);
            }
        }
    }
}

impl<T: Resident> Lookup for T {
    type World = <T as Resident>::World;
    type Key = <T as Resident>::Key;

    #[inline(always)]
    fn find<'w>(world: &'w Self::World, key: &Self::Key) -> Option<&'w T> {
        <T as Resident>::find(world, key)
    }

    fn find_guarded<'w>(
        world: &'w Self::World,
        key: &'w Self::Key,
    ) -> Option<Box<dyn Deref<Target = T> + 'w>> {
        Some(Box::new(<T as Resident>::find_guarded(world, key)?))
    }

    #[inline(always)]
    fn find_mut<'w>(world: &'w mut Self::World, key: &Self::Key) -> Option<&'w mut T> {
        <T as Resident>::find_mut(world, key)
    }

    fn find_together<'w>(world: &'w mut Self::World, wanted: &mut Wanted<'w>) {
        <T as Resident>::find_together(world, wanted);
    }
}
