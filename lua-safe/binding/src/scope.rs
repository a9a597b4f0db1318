//! Opening scopes, and what a scope does with single values.

use crate::convert::{FromSlot, Read, ToLuaMulti, Variadic};
use crate::raw::{Guard, Place};
use crate::{Handle, Kind, Local, Owned, Result, Scope, ToLua, Type};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Owns a region of the Lua stack, and derefs to its [`Scope`]. Dropping it frees the region.
/// Forgetting it leaks those slots to its parent, and nothing else.
#[derive(Debug)]
#[must_use = "a guard does nothing until its scope is used"]
pub struct ScopeGuard<'s>(pub(crate) Guard<'s>);

impl<'s> Deref for ScopeGuard<'s> {
    type Target = Scope<'s>;

    #[inline(always)]
    fn deref(&self) -> &Scope<'s> {
        self.0.view_ref()
    }
}

impl<'s> DerefMut for ScopeGuard<'s> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Scope<'s> {
        self.0.view()
    }
}

/// # Guards and values
impl<'s> Scope<'s> {
    /// Opens a nested scope. Its handles are freed when it ends, and this scope's stay usable in it.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// let mut s = lua.scope();
    /// let list = s.create_table()?;
    /// for i in 1..=1000 {
    ///     let mut s = s.scope();
    ///     let item = s.create_table()?;
    ///     s.set(list, i, item)?;
    /// }
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline(always)]
    pub fn scope(&mut self) -> ScopeGuard<'_> {
        ScopeGuard(self.frame.open())
    }

    /// Opens a nested guard with the classic view.
    #[inline(always)]
    pub fn stack(&mut self) -> StackGuard<'_> {
        StackGuard(self.frame.open())
    }

    /// Runs `build` in a nested scope, and carries the value that it returns out into this one.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let outer = s.escape(|s| {
    ///     let (outer, inner) = (s.create_table()?, s.create_table()?);
    ///     s.set(outer, "inner", inner)?;
    ///     Ok(outer)
    /// })?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline]
    pub fn escape<K: Kind>(
        &mut self,
        build: impl for<'n> FnOnce(&mut Scope<'n>) -> Result<Local<'n, K>>,
    ) -> Result<Local<'s, K>> {
        self.frame.push_built(|frame| {
            let value = build(frame.view())?;
            frame.place(value)
        })?;
        Ok(self.pin_top())
    }

    /// As [`escape`](Self::escape) and then [`read`](Self::read), but a result that Rust owns
    /// leaves nothing on the stack.
    #[doc(hidden)]
    pub fn escape_as<T: FromSlot<'s>>(
        &mut self,
        build: impl for<'n> FnOnce(&mut Scope<'n>) -> Result<Local<'n>>,
    ) -> Result<T> {
        self.restoring_top(|s, index| {
            s.frame.push_built(|frame| {
                let value = build(frame.view())?;
                frame.place(value)
            })?;
            T::read(s, index, index + 1)
        })
    }

    /// Converts a Rust value, and gives a handle to the result.
    #[inline]
    pub fn create(&mut self, value: impl ToLua) -> Result<Local<'s>> {
        self.frame.push(value)?;
        Ok(self.pin_top())
    }

    /// Converts a list of Rust values, such as a call's arguments, and gives a handle to each.
    #[doc(hidden)]
    pub fn create_all(&mut self, values: impl ToLuaMulti) -> Result<Vec<Local<'s>>> {
        self.restoring_top(|s, start| {
            s.frame.push_all(values)?;
            s.read_results(start).map(|all: Variadic<Local>| all.0)
        })
    }

    /// Converts a Lua value to `T`, which may also be a handle of another kind.
    ///
    /// ```
    /// # use lua_safe::{Local, Table};
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let value = s.create([3, 4])?;
    /// let table: Local<Table> = s.read(value)?;
    /// assert_eq!(s.read::<Vec<i32>>(table)?, [3, 4]);
    /// assert!(s.read::<String>(table).is_err());
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline]
    pub fn read<T: FromSlot<'s>>(&mut self, value: impl Handle) -> Result<T> {
        match self.frame.place(value)? {
            Place::Slot(index) => T::read(self, index, index + 1),
            place => self.restoring_top(|s, index| {
                s.frame.push_copy(place)?;
                <T as Read>::read(s, index, index + 1)
            }),
        }
    }

    /// Keeps a value beyond this guard. There is no limit on how many but memory.
    pub fn keep<H: Handle>(&mut self, value: H) -> Result<Owned<H::Kind>> {
        let place = self.frame.place(value)?;
        self.frame.keep(place)
    }

    /// Drops a handle, which is quicker here than elsewhere.
    pub fn drop_kept<K>(&mut self, handle: Owned<K>) {
        self.frame.drop_kept(handle);
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&self, value: impl Handle) -> Result<Type> {
        Ok(self.frame.type_of(self.frame.place(value)?))
    }

    /// A number that no other table, function, userdata, thread or string has while this one is
    /// alive, for use as a key in Rust. It is 0 for `nil`, booleans and numbers, and differs from
    /// run to run.
    #[inline(always)]
    pub fn address(&self, value: impl Handle) -> Result<usize> {
        Ok(self.frame.address(self.frame.place(value)?))
    }

    /// What `tostring` gives, by way of `__tostring` if there is one. Bytes that are not UTF-8
    /// are replaced.
    pub fn to_string(&mut self, value: impl ToLua) -> Result<String> {
        self.restoring_top(|s, index| {
            s.frame.push(value)?;
            s.frame.stringify()?;
            Ok(String::from_utf8_lossy(s.frame.bytes(Place::Slot(index)).unwrap_or_default())
                .into_owned())
        })
    }

    /// Lua's `==`, with `__eq`.
    pub fn equal(&mut self, left: impl ToLua, right: impl ToLua) -> Result<bool> {
        self.compare(left, right, false)
    }

    /// Lua's `<`, with `__lt`.
    pub fn less_than(&mut self, left: impl ToLua, right: impl ToLua) -> Result<bool> {
        self.compare(left, right, true)
    }

    fn compare(&mut self, left: impl ToLua, right: impl ToLua, by_order: bool) -> Result<bool> {
        self.restoring_top(|s, _| {
            s.frame.push(left)?;
            s.frame.push(right)?;
            s.frame.compare(by_order)
        })
    }

    /// Lua's `rawequal`.
    pub fn raw_equal(&self, left: impl Handle, right: impl Handle) -> Result<bool> {
        Ok(self.frame.raw_equal(self.frame.place(left)?, self.frame.place(right)?))
    }

    /// This state's one value of the type `T`, made when it is first asked for. It is where a
    /// library keeps what it knows of a state.
    ///
    /// ```
    /// # use lua_safe::Lua;
    /// # use std::sync::Mutex;
    /// #[derive(Default)]
    /// struct Plugins(Mutex<Vec<&'static str>>);
    ///
    /// let (mut one, mut other) = (Lua::new()?, Lua::new()?);
    /// one.scope().singleton::<Plugins>().0.lock().unwrap().push("audio");
    /// assert_eq!(one.scope().singleton::<Plugins>().0.lock().unwrap().len(), 1);
    /// assert_eq!(other.scope().singleton::<Plugins>().0.lock().unwrap().len(), 0);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[doc(hidden)]
    pub fn singleton<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let all = &self.frame.state().singletons;
        let found = all.borrow().iter().find(|value| value.is::<T>()).cloned();
        found.and_then(|value| value.downcast().ok()).unwrap_or_else(|| {
            let value = Arc::<T>::default();
            all.borrow_mut().push(value.clone());
            value
        })
    }

    /// Restarts the game's `math.random`, and that of each mod, which gets other numbers from the
    /// same seed. A seed gives the same numbers on every platform.
    pub fn seed_random(&mut self, seed: u64) {
        self.frame.seed_random(seed);
    }
}

/// Owns a region of the Lua stack, and derefs to its [`Stack`](crate::Stack). Dropping it pops what is left.
#[derive(Debug)]
#[must_use = "a guard does nothing until its stack is used"]
pub struct StackGuard<'s>(pub(crate) Guard<'s>);
