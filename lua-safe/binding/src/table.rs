//! Globals and tables.

use crate::convert::{FromSlot, Read};
use crate::handle::Entries;
use crate::raw::{Peek, Place, Step, rarely};
use crate::{Error, Handle, Local, Result, Scope, Table, ToLua, Type};

/// # Globals and tables
impl<'s> Scope<'s> {
    /// The table of globals of the running thread.
    pub fn globals(&mut self) -> Result<Local<'s, Table>> {
        self.frame.push_copy(Place::Globals)?;
        Ok(self.pin_top())
    }

    /// The table that only this crate and native modules can reach.
    pub(crate) fn registry(&mut self) -> Result<Local<'s, Table>> {
        self.frame.push_registry()?;
        Ok(self.pin_top())
    }

    /// Reads a global. One that is not set is `nil`, so ask for an `Option` if it may be missing.
    #[inline(always)]
    pub fn global<T: FromSlot<'s>>(&mut self, name: impl AsRef<[u8]>) -> Result<T> {
        self.get_at(Place::Globals, name.as_ref(), false)
    }

    /// Sets a global.
    #[inline(always)]
    pub fn set_global(&mut self, name: impl AsRef<[u8]>, value: impl ToLua) -> Result<()> {
        self.set_at(Place::Globals, name.as_ref(), value, false)
    }

    /// Makes an empty table.
    #[inline]
    pub fn create_table(&mut self) -> Result<Local<'s, Table>> {
        self.create_table_with_capacity(0, 0)
    }

    /// Makes an empty table with room for `items` array items and `fields` other entries.
    #[inline]
    pub fn create_table_with_capacity(
        &mut self,
        items: usize,
        fields: usize,
    ) -> Result<Local<'s, Table>> {
        self.frame.push_table(items, fields)?;
        Ok(self.pin_top())
    }

    /// Reads `object[key]` as a script would, metamethods included.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let npc = s.create_table()?;
    /// s.set(npc, "hp", 2.5)?;
    /// assert_eq!(s.get::<f64>(npc, "hp")?, 2.5);
    /// assert_eq!(s.get::<Option<String>>(npc, "name")?, None);
    /// let error = s.get::<i32>(npc, "hp").unwrap_err();
    /// assert!(error.to_string().starts_with("at hp: expected an integer"));
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline(always)]
    pub fn get<T: FromSlot<'s>>(&mut self, object: impl Handle, key: impl ToLua) -> Result<T> {
        self.get_at(self.frame.place(object)?, key, false)
    }

    /// Does `object[key] = value` as a script would, metamethods included.
    #[inline(always)]
    pub fn set(&mut self, object: impl Handle, key: impl ToLua, value: impl ToLua) -> Result<()> {
        self.set_at(self.frame.place(object)?, key, value, false)
    }

    /// Reads `table[key]` with no metamethod.
    #[inline(always)]
    pub fn raw_get<T: FromSlot<'s>>(
        &mut self,
        table: impl Handle<Kind = Table>,
        key: impl ToLua,
    ) -> Result<T> {
        self.get_at(self.frame.place(table)?, key, true)
    }

    /// Does `table[key] = value` with no metamethod. Fails if the key is `nil` or NaN.
    #[inline(always)]
    pub fn raw_set(
        &mut self,
        table: impl Handle<Kind = Table>,
        key: impl ToLua,
        value: impl ToLua,
    ) -> Result<()> {
        self.set_at(self.frame.place(table)?, key, value, true)
    }

    #[inline(always)]
    pub(crate) fn get_at<T: FromSlot<'s>, K: ToLua>(
        &mut self,
        object: Place,
        key: K,
        raw: bool,
    ) -> Result<T> {
        if <T as Read>::takes_scalars() {
            let hit = self.frame.scalar_hit(object, K::__peek(&key), raw);
            match hit.and_then(<T as Read>::from_scalar) {
                Some(value) => return Ok(value),
                None => rarely(),
            }
        }
        self.get_on_copy::<T, K>(object, key, raw)
    }

    #[inline(always)]
    fn get_on_copy<T: Read, K: ToLua>(
        &mut self,
        object: Place,
        key: K,
        raw: bool,
    ) -> Result<T::At<'s>> {
        T::slow_path(self, |s| s.get_slowly::<T, K>(object, key, raw))
    }

    fn get_slowly<T: Read, K: ToLua>(
        &mut self,
        object: Place,
        key: K,
        raw: bool,
    ) -> Result<T::At<'s>> {
        self.restoring_top(|s, index| match K::__peek(&key) {
            Peek::Other => {
                s.push_indexed(object, key, raw)?;
                T::read(s, index, index + 1)
            }
            plain => {
                s.push_field(object, plain, raw)?;
                T::read(s, index, index + 1).map_err(|error| error.at(Step(plain)))
            }
        })
    }

    /// `[-0, +1, e]` The key must not be `Other`.
    #[inline]
    pub(crate) fn push_field(&mut self, object: Place, key: Peek<'_>, raw: bool) -> Result<()> {
        if self.frame.push_hit(object, key, raw)? {
            Ok(())
        } else {
            self.push_indexed(object, key, raw)
        }
    }

    fn push_indexed(&mut self, object: Place, key: impl ToLua, raw: bool) -> Result<()> {
        self.frame.push_copy(object)?;
        self.frame.push(key)?;
        self.frame.index(raw)
    }

    #[inline(always)]
    pub(crate) fn set_at<K: ToLua, V: ToLua>(
        &mut self,
        object: Place,
        key: K,
        value: V,
        raw: bool,
    ) -> Result<()> {
        if let Peek::Scalar(scalar) = V::__peek(&value) {
            if self.frame.set_scalar_hit(object, K::__peek(&key), scalar, raw) {
                return Ok(());
            }
            rarely();
        }
        self.frame.on_copy(|frame| frame.view().set_slowly(object, key, value, raw))
    }

    fn set_slowly<K: ToLua, V: ToLua>(
        &mut self,
        object: Place,
        key: K,
        value: V,
        raw: bool,
    ) -> Result<()> {
        self.restoring_top(|s, index| {
            let was_tried = matches!(V::__peek(&value), Peek::Scalar(_));
            let plain = K::__peek(&key);
            s.frame.push_copy(object)?;
            s.frame.push(value).map_err(|error| error.at(Step(plain)))?;
            if !was_tried && s.frame.set_hit(object, plain, Place::Slot(index + 1), raw) {
                return Ok(());
            }
            if let Peek::Bytes(name) = plain {
                return s.frame.assign_field(name, raw);
            }
            s.frame.push(key)?;
            s.frame.insert(index + 1);
            s.frame.assign(raw)
        })
    }

    /// Lua's `#table`.
    pub fn len(&mut self, table: impl Handle<Kind = Table>) -> Result<usize> {
        let table = self.frame.place(table)?;
        self.frame.length(table)
    }

    /// Sets `table[#table + 1]`, with no metamethod.
    pub fn append(&mut self, table: impl Handle<Kind = Table>, value: impl ToLua) -> Result<()> {
        let end = self.len(table)? + 1;
        self.raw_set(table, end, value)
    }

    /// Starts to iterate over a table, in the order of `pairs`.
    ///
    /// As in Lua, entries may be changed or removed on the way. If one is added, others may be
    /// missed or come twice.
    ///
    /// ```
    /// # use lua_safe::{Local, Table};
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let prices: Local<Table> = s.eval("return { rope = 2, lamp = 5 }")?;
    /// let mut entries = s.entries(prices);
    /// let mut total = 0;
    /// while let Some((_name, price)) = s.next::<String, i32>(&mut entries)? {
    ///     total += price;
    /// }
    /// assert_eq!(total, 7);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn entries<H: Handle<Kind = Table>>(&self, table: H) -> Entries<H> {
        Entries { table, position: 0 }
    }

    /// The next key and value. If either borrows, call this on a nested scope in each round.
    pub fn next<K: FromSlot<'s>, V: FromSlot<'s>>(
        &mut self,
        entries: &mut Entries<impl Handle<Kind = Table>>,
    ) -> Result<Option<(K, V)>> {
        let table = self.frame.place(entries.table)?;
        self.restoring_top(|s, index| {
            if !s.frame.push_entry(table, &mut entries.position)? {
                return Ok(None);
            }
            let step = |s: &Scope<'_>| Step(s.frame.peek(Place::Slot(index))).to_string();
            let key =
                K::read(s, index, index + 1).map_err(|error| error.about("bad key").at(step(s)))?;
            let value = V::read(s, index + 1, index + 2).map_err(|error| error.at(step(s)))?;
            Ok(Some((key, value)))
        })
    }

    /// The metatable of a table or a string, whatever its `__metatable` field says.
    pub fn metatable(&mut self, value: impl Handle) -> Result<Option<Local<'s, Table>>> {
        let value = self.frame.place(value)?;
        self.restoring_top(|s, index| {
            s.frame.push_metatable(value)?;
            <Option<Local<Table>>>::read(s, index, index + 1)
        })
    }

    /// Sets the metatable of a table to another table, or removes it with [`Nil`](crate::Nil).
    pub fn set_metatable(
        &mut self,
        table: impl Handle<Kind = Table>,
        metatable: impl ToLua,
    ) -> Result<()> {
        let table = self.frame.place(table)?;
        self.restoring_top(|s, _| {
            s.frame.push_copy(table)?;
            s.frame.push(metatable)?;
            s.frame.set_metatable()
        })
    }

    /// Reads a value by a dotted path, such as `"ai.think"`. Where the path breaks off, the value
    /// is `nil`.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let globals = s.globals()?;
    /// s.set_path(globals, "config.video.width", 1280)?;
    /// assert_eq!(s.get_path::<u32>(globals, "config.video.width")?, 1280);
    /// assert_eq!(s.get_path::<Option<u32>>(globals, "config.audio.rate")?, None);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn get_path<T: FromSlot<'s>>(&mut self, root: impl Handle, path: &str) -> Result<T> {
        let root = self.frame.place(root)?;
        self.restoring_top(|s, index| {
            s.push_path(root, path)?;
            T::read(s, index, index + 1).map_err(|error| error.at(format_args!(".{path}")))
        })
    }

    /// `[-0, +1, e]`
    pub(crate) fn push_path(&mut self, root: Place, path: &str) -> Result<()> {
        let index = self.frame.top();
        self.frame.push_copy(root)?;
        for (before, name) in path_steps(path)? {
            match self.frame.type_of(Place::Slot(index)) {
                Type::Nil => break,
                Type::Table => {}
                _ if self.frame.has_metatable(Place::Slot(index)) => {}
                other => {
                    return Err(Error::mismatch("a table", other).at(format_args!(".{before}")));
                }
            }
            self.push_field(Place::Slot(index), Peek::Bytes(name.as_bytes()), false)?;
            self.frame.remove(index);
        }
        Ok(())
    }

    /// Sets a value by a dotted path, and makes the tables on the way that are missing.
    pub fn set_path(
        &mut self,
        root: impl Handle<Kind = Table>,
        path: &str,
        value: impl ToLua,
    ) -> Result<()> {
        let (before, name) = path_steps(path)?.last().unwrap_or_default();
        let mut s = self.scope();
        let parent = if before.is_empty() { s.read(root)? } else { s.ensure_table(root, before)? };
        s.set(parent, name, value)
    }

    /// The table at a name or a dotted path, made first if it is missing. Fails if something else
    /// is there.
    pub fn ensure_table(
        &mut self,
        root: impl Handle<Kind = Table>,
        path: &str,
    ) -> Result<Local<'s, Table>> {
        self.escape(|s| {
            let mut table: Local<Table> = s.read(root)?;
            for (before, name) in path_steps(path)? {
                let found: Option<Local<Table>> =
                    s.get(table, name).map_err(|error| match before {
                        "" => error,
                        _ => error.at(format_args!(".{before}")),
                    })?;
                table = match found {
                    Some(found) => found,
                    None => {
                        let made = s.create_table()?;
                        s.set(table, name, made)?;
                        made
                    }
                };
            }
            Ok(table)
        })
    }
}

/// Each name of a dotted path, with the path that leads to it.
fn path_steps(path: &str) -> Result<impl Iterator<Item = (&str, &str)>> {
    if path.split('.').any(str::is_empty) {
        return Err(Error::misuse(format!("the path {path:?} has an empty name in it")));
    }
    let mut start = 0_usize;
    Ok(path.split('.').map(move |name| {
        let before = &path[..start.saturating_sub(1)];
        start += name.len() + 1;
        (before, name)
    }))
}
