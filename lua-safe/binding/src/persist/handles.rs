//! The host's `Owned` handles: those that a snapshot binds again, and those that it must not forget.

use super::wire::{refusal, shown};
use crate::raw::{Frame, Label, Peek, Place, Step};
use crate::{Kind, Owned, Owner, Result, Scope, Type};
use std::collections::BTreeMap;
use std::sync::Arc;

struct Named {
    name: String,
    /// Fails unless a value is of the handle's kind.
    check: fn(&Frame<'_>, Place) -> Result<()>,
}

pub(super) struct NamedHandle {
    pub(super) handle: Owned,
    check: fn(&Frame<'_>, Place) -> Result<()>,
}

impl NamedHandle {
    /// Lets go of the value. The handle must be bound again before anything can use it.
    pub(super) fn unbind(&self, s: &mut Scope<'_>) {
        s.frame.set_kept(self.handle.claim.id(), None);
    }

    pub(super) fn bind(&self, s: &mut Scope<'_>, value: Place) -> Result<()> {
        (self.check)(&s.frame, value)?;
        s.frame.set_kept(self.handle.claim.id(), Some(value));
        Ok(())
    }
}

/// # Handles in snapshots as bytes
impl Scope<'_> {
    /// Has snapshots include what a handle holds. Reading one gives that to the handle of the same
    /// name, and to its clones. The name lasts as long as they do.
    ///
    /// Writing fails for a handle that is neither named nor [outside](Owned::set_outside_game) the
    /// game, unless it holds a plain value, an environment or a named value.
    ///
    /// ```
    /// # use lua_safe::{Lua, Owned, Table};
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// let rooms: Owned<Table> = s.eval("return { hall = 'dark' }")?;
    /// s.name_handle("rooms", &rooms)?;
    /// let bytes = s.write_snapshot(b"")?;
    /// s.set(&rooms, "hall", "lit")?;
    /// s.read_snapshot(&bytes)?;
    /// assert_eq!(s.get::<String>(&rooms, "hall")?, "dark");
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn name_handle<K: Kind>(&mut self, name: &str, handle: &Owned<K>) -> Result<()> {
        self.frame.place(handle)?;
        let named = Named { name: name.into(), check: K::check };
        handle.claim.set_label(Label::Named(Arc::new(named)));
        Ok(())
    }

    pub(super) fn named_handles(&mut self) -> Result<BTreeMap<String, NamedHandle>> {
        let mut all = BTreeMap::new();
        for handle in self.frame.handles() {
            let Label::Named(named) = handle.claim.label() else { continue };
            let Some(Named { name, check }) = named.downcast_ref() else { continue };
            if all.insert(name.clone(), NamedHandle { handle, check: *check }).is_some() {
                return Err(refusal(format_args!("two handles have the name '{}'", shown(name))));
            }
        }
        Ok(all)
    }

    /// The handles that are neither named nor outside the game, and hold what has an identity.
    pub(super) fn undecided_handles(&mut self) -> Result<Vec<Owned>> {
        let mut found = Vec::new();
        for handle in self.frame.handles() {
            let place = self.frame.place(&handle)?;
            let has_identity = match self.frame.type_of(place) {
                Type::Table => self.frame.owner_of(place).is_none(),
                other => matches!(other, Type::Function | Type::UserData | Type::Thread),
            };
            if has_identity && matches!(handle.claim.label(), Label::Undecided) {
                found.push(handle);
            }
        }
        Ok(found)
    }

    /// The environments of the open mods that the host holds, with the names of those, in order.
    /// Any other may be garbage. Nothing is allocated in the state.
    pub(super) fn held_environments(&mut self) -> Result<Vec<(String, Place)>> {
        let kept = self.frame.handles().into_iter().map(|it| Place::Kept(it.claim.id()));
        let mut found = BTreeMap::new();
        for place in (0..self.frame.top()).map(Place::Slot).chain(kept) {
            if self.frame.type_of(place) == Type::Table
                && let Some(owner) = self.frame.owner_of(place)
                && owner != Owner::GAME
                && !self.is_owner_closed(owner)
            {
                found.insert((self.owner_name(owner), owner.index()), place);
            }
        }
        let label = |(at, ((name, _), place)): (usize, ((Option<String>, _), _))| match name {
            Some(name) => (format!("mods{}", Step(Peek::Bytes(name.as_bytes()))), place),
            None => (format!("mods[{}]", at + 1), place),
        };
        Ok(found.into_iter().enumerate().map(label).collect())
    }
}
