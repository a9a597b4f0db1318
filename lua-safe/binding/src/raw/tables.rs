//! Table access. A lookup that needs no metamethod and no allocation (a *hit*) is done inline, and
//! everything else goes through the core.

use super::error::{Error, Result};
use super::ffi::{self, Operands};
use super::frame::Frame;
use super::layout::{Slot, Table, UserData};
use super::slots;
use super::state::meter::Entry;
use super::types::{Peek, Place, Scalar, Type};
use lua_sys::{self as sys, LUA_TNIL, LUA_TTABLE, LUA_TUSERDATA};
use std::ffi::c_int;

/// Most entries that a table can be made with room for.
const MAX_PRESIZE: usize = 1 << 26;

impl Frame<'_> {
    #[inline(always)]
    fn table(&self, place: Place) -> Option<*mut Table> {
        self.value(place).object(LUA_TTABLE)
    }

    /// Panics unless the operand `depth` slots from the top is a table.
    pub(super) fn assert_table(&self, depth: u32) {
        assert!(self.table(Place::Slot(self.operands(depth))).is_some(), "operand is no table");
    }

    /// `[-0, +1, m]`
    #[inline]
    pub(crate) fn push_table(&mut self, items: usize, fields: usize) -> Result<()> {
        let clamp = |count: usize| count.min(MAX_PRESIZE) as c_int;
        let (items, fields) = (clamp(items), clamp(fields));
        // SAFETY: there is room, and this never raises or collects.
        if unsafe {
            !slots::has_room(self.l, 1) || ffi::lsafe_try_table(self.l, items, fields) == 0
        } {
            self.on_copy(|frame| frame.push_table_slowly(items, fields))?;
        }
        self.note_copy();
        Ok(())
    }

    fn push_table_slowly(&mut self, items: c_int, fields: c_int) -> Result<()> {
        let operands = &mut Operands::numbers(items, fields);
        // SAFETY: it takes no value.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_table, operands, (0, 1)) }
    }

    /// Makes every later store into a table fail, and says whether that is new.
    pub(crate) fn freeze(&mut self, table: Place) -> bool {
        // SAFETY: it only sets a flag of a live table.
        self.table(table).is_some_and(|table| unsafe { ffi::lsafe_freeze(table) } != 0)
    }

    #[cfg(feature = "snapshot")]
    pub(crate) fn watch_stores(&mut self, table: Place, watch: bool) {
        if let Some(table) = self.table(table) {
            // SAFETY: it only sets a flag of a live table.
            unsafe { ffi::lsafe_watch_stores(table, watch.into()) }
        }
    }

    #[cfg(feature = "snapshot")]
    pub(crate) fn log_stores(&mut self, log: Place, with_contents: bool) {
        if let Some(log) = self.table(log) {
            // SAFETY: the table is alive, and the core keeps it so. It takes one of any shape.
            unsafe { ffi::lsafe_log_stores(self.l, log, with_contents.into()) }
        }
    }

    /// The value of `table[key]`, if that takes neither the core nor a metamethod.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn hit(&self, table: Place, key: Peek<'_>, raw: bool) -> Option<Slot> {
        let table = self.table(table)?;
        // SAFETY: the table is alive, and nothing allocates here.
        unsafe {
            let slot = self.state().hints.find(self.l, table, key)?;
            let value = if slot.is_null() { Slot::NIL } else { slots::load(slot) };
            (value.tag != LUA_TNIL || raw || (*table).metatable.is_null()).then_some(value)
        }
    }

    #[inline(always)]
    pub(crate) fn scalar_hit(&self, table: Place, key: Peek<'_>, raw: bool) -> Option<Scalar> {
        self.hit(table, key, raw)?.scalar()
    }

    /// `[-0, +(0|1), m]` Pushes `table[key]` if it is a hit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push_hit(&mut self, table: Place, key: Peek<'_>, raw: bool) -> Result<bool> {
        self.ensure(1)?;
        let Some(value) = self.hit(table, key, raw) else { return Ok(false) };
        // SAFETY: there is room.
        unsafe { slots::push(self.l, value) };
        Ok(true)
    }

    /// Whether scripts cannot store into a value, if that is a table.
    pub(crate) fn is_frozen(&self, table: Place) -> Option<bool> {
        const TABLE_READ_ONLY: u8 = 1;
        // SAFETY: the table is alive.
        self.table(table).map(|table| unsafe { (*table).header.frozen } == TABLE_READ_ONLY)
    }

    /// Stores `value` if `table` has room for `key`, and no metamethod could object.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store_hit(&mut self, table: Place, key: Peek<'_>, value: Slot, raw: bool) -> Option<()> {
        let table = self.table(table)?;
        // SAFETY: the table is alive, and nothing allocates here.
        unsafe {
            if (*table).header.frozen != 0 {
                return None;
            }
            let mut slot = self.state().hints.find(self.l, table, key)?;
            if slot.is_null() || (*slot).tag == LUA_TNIL {
                if !raw && !(*table).metatable.is_null() {
                    return None;
                }
                if let Peek::Bytes(key) = key {
                    slot = slots::open_field(self.l, table, key, slot, value);
                }
            }
            (!slot.is_null()).then(|| slots::assign(self.l, table, slot, value))
        }
    }

    #[inline(always)]
    pub(crate) fn set_scalar_hit(
        &mut self,
        table: Place,
        key: Peek<'_>,
        value: Scalar,
        raw: bool,
    ) -> bool {
        self.store_hit(table, key, Slot::of(value), raw).is_some()
    }

    #[inline(always)]
    pub(crate) fn set_hit(&mut self, table: Place, key: Peek<'_>, value: Place, raw: bool) -> bool {
        self.store_hit(table, key, self.value(value), raw).is_some()
    }

    /// `[-2, +1, e]` Indexes a value with a key. A raw access needs a table.
    pub(crate) fn index(&mut self, raw: bool) -> Result<()> {
        if !raw {
            let operands = &mut Operands::numbers(0, 0);
            // SAFETY: it takes any two values.
            return unsafe {
                self.protect(Entry::HostOperation, ffi::lsafe_op_get, operands, (2, 1))
            };
        }
        self.assert_table(2);
        // SAFETY: a raw read of a table never raises.
        unsafe { sys::lua_rawget(self.l, -2) };
        self.remove(self.top() - 2);
        Ok(())
    }

    /// `[-3, +0, e]` Takes a value to index, a key and a value. A raw access needs a table.
    pub(crate) fn assign(&mut self, raw: bool) -> Result<()> {
        if raw {
            self.assert_table(3);
        }
        let operands = &mut Operands::numbers(raw.into(), 0);
        // SAFETY: the operands are what it takes.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_set, operands, (3, 1)) }
    }

    /// `[-2, +0, e]` The same with a string key, which is not on the stack.
    #[inline]
    pub(crate) fn assign_field(&mut self, key: &[u8], raw: bool) -> Result<()> {
        if raw {
            self.assert_table(2);
        }
        let operands = &mut Operands::bytes(key, raw.into());
        // SAFETY: the operands are what it takes.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_set_field, operands, (2, 1)) }
    }

    /// `[-2, +(2|0), e]` Replaces a table and a key by the entry after that key, if there is one.
    pub(crate) fn next(&mut self) -> Result<()> {
        self.assert_table(2);
        let operands = &mut Operands::numbers(0, 0);
        // SAFETY: the operands are what it takes.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_next, operands, (2, 1)) }
    }

    /// `[-0, +(0|2), m]` Pushes the key and the value of the next entry from `position` on.
    #[inline]
    pub(crate) fn push_entry(&mut self, table: Place, position: &mut u32) -> Result<bool> {
        self.ensure(2)?;
        let Some(table) = self.table(table) else { return Ok(false) };
        let start = *position;
        // SAFETY: the table is alive, and there is room.
        let entry = unsafe {
            slots::entry(table, position).map(|(key, value)| {
                slots::push(self.l, key);
                slots::push(self.l, value);
            })
        };
        self.count_scan((*position - start) as usize);
        Ok(entry.is_some())
    }

    /// The array part of a table, up to its last value.
    #[inline]
    fn array(&self, table: Place) -> &[Slot] {
        let Some(table) = self.table(table) else { return &[] };
        // SAFETY: nothing can change the table while `self` is borrowed.
        let array = unsafe {
            slots::unveil(table);
            match (*table).array_size as usize {
                0 => &[],
                size => std::slice::from_raw_parts((*table).array, size),
            }
        };
        &array[..array.iter().rposition(|slot| slot.tag != LUA_TNIL).map_or(0, |last| last + 1)]
    }

    /// The highest index with a value in the array part, and the position at which the other
    /// entries start.
    #[inline]
    pub(crate) fn array_extent(&self, table: Place) -> (usize, u32) {
        let highest = self.array(table).len();
        // SAFETY: the table is alive.
        let size = self.table(table).map_or(0, |table| unsafe { (*table).array_size as u32 });
        (highest, size)
    }

    /// Whether the array part has a `nil` before its last value.
    #[cfg(feature = "serde")]
    pub(crate) fn array_has_holes(&self, table: Place) -> bool {
        self.array(table).iter().any(|slot| slot.tag == LUA_TNIL)
    }

    /// Records that the host made a table of a list. No script can see or change that.
    #[inline]
    pub(crate) fn mark_as_list(&mut self, table: Place) {
        if let Some(table) = self.table(table) {
            // SAFETY: the table is alive, and the core gives this bit no meaning.
            unsafe { (*table).header.marked |= ffi::LIST }
        }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn is_marked_as_list(&self, table: Place) -> bool {
        // SAFETY: the table is alive.
        self.table(table).is_some_and(|table| unsafe { (*table).header.marked } & ffi::LIST != 0)
    }

    /// Appends the array part from `items.len()` on, for as long as `convert` takes its values
    /// and `items` has spare capacity.
    #[inline]
    pub(crate) fn read_scalars<T>(
        &self,
        table: Place,
        items: &mut Vec<T>,
        convert: impl Fn(Scalar) -> Option<T>,
    ) {
        let start = items.len();
        let source = self.array(table).get(start..).unwrap_or_default();
        let mut count = 0;
        for (slot, target) in source.iter().zip(items.spare_capacity_mut()) {
            let Some(item) = slot.scalar().and_then(&convert) else { break };
            target.write(item);
            count += 1;
        }
        // SAFETY: these were just written.
        unsafe { items.set_len(start + count) }
    }

    /// Writes the start of the array part for as long as `items` are scalars, and says how much.
    #[inline]
    pub(crate) fn write_scalars<T>(
        &mut self,
        table: Place,
        items: &[T],
        peek: impl Fn(&T) -> Peek<'_>,
    ) -> usize {
        let Some(table) = self.table(table) else { return 0 };
        let mut count = 0;
        // SAFETY: `peek` cannot reach the state while `self` is borrowed, the writes stay
        // within the array, and scalars need no barrier.
        unsafe {
            let array = (*table).array;
            for item in &items[..items.len().min((*table).array_size as usize)] {
                let Peek::Scalar(scalar) = peek(item) else { break };
                slots::store(array.add(count), Slot::of(scalar));
                count += 1;
            }
        }
        count
    }

    /// What `#` gives for a table or a string, and 0 for the rest.
    pub(crate) fn length(&mut self, place: Place) -> Result<usize> {
        if self.type_of(place) != Type::Table {
            return Ok(self.bytes(place).map_or(0, <[u8]>::len));
        }
        self.push_copy(place)?;
        // SAFETY: the length of a table never raises.
        let length = unsafe { sys::lua_objlen(self.l, -1) };
        self.pop(1);
        Ok(length)
    }

    /// Whether the host may see or change the metatable of a value. That of a userdata stands for
    /// its type, and holds its finalizer.
    fn check_has_open_metatable(&self, place: Place) -> Result<()> {
        match self.type_of(place) {
            Type::Table | Type::String => Ok(()),
            other => Err(Error::mismatch("a table or a string", other)),
        }
    }

    /// `[-0, +1, m]` Pushes the metatable of a table or a string, or `nil`.
    pub(crate) fn push_metatable(&mut self, place: Place) -> Result<()> {
        self.check_has_open_metatable(place)?;
        self.ensure(2)?;
        self.push_copy(place)?;
        // SAFETY: there is room, and this never raises.
        if unsafe { sys::lua_getmetatable(self.l, -1) } == 0 {
            self.push_scalar(Scalar::Nil)?;
        }
        self.remove(self.top() - 2);
        Ok(())
    }

    /// Whether a table or a userdata has a metatable.
    pub(crate) fn has_metatable(&self, place: Place) -> bool {
        let userdata = self.value(place).object::<UserData>(LUA_TUSERDATA);
        // SAFETY: the object is alive.
        unsafe {
            self.table(place).is_some_and(|table| !(*table).metatable.is_null())
                || userdata.is_some_and(|userdata| !(*userdata).metatable.is_null())
        }
    }

    /// `[-2, +0, -]` Takes a table, and a table or `nil`.
    pub(crate) fn set_metatable(&mut self) -> Result<()> {
        let first = self.operands(2);
        match [first, first + 1].map(|index| self.type_of(Place::Slot(index))) {
            [Type::Table, Type::Table | Type::Nil] => {}
            [Type::Table, other] | [other, _] => return Err(Error::mismatch("a table", other)),
        }
        // SAFETY: the operands are what it takes, and it never raises.
        unsafe { sys::lua_setmetatable(self.l, -2) };
        self.pop(1);
        Ok(())
    }

    /// Whether the value is a function written in Lua. The environment of a C function is
    /// private to it: the `io` library trusts what it keeps there.
    pub(crate) fn is_script_function(&mut self, place: Place) -> Result<bool> {
        self.push_copy(place)?;
        // SAFETY: it only reads the value on top.
        let is_native = unsafe { sys::lua_iscfunction(self.l, -1) } != 0;
        self.pop(1);
        Ok(!is_native && self.type_of(place) == Type::Function)
    }

    fn check_has_environment(&mut self, function: Place) -> Result<()> {
        match self.is_script_function(function)? {
            true => Ok(()),
            false => Err(Error::misuse("only a function written in Lua has an environment")),
        }
    }

    /// `[-0, +1, m]`
    pub(crate) fn push_environment(&mut self, function: Place) -> Result<()> {
        self.check_has_environment(function)?;
        self.ensure(2)?;
        self.push_copy(function)?;
        // SAFETY: there is room, and this never raises.
        unsafe { sys::lua_getfenv(self.l, -1) };
        self.remove(self.top() - 2);
        Ok(())
    }

    pub(crate) fn set_environment(&mut self, function: Place, table: Place) -> Result<()> {
        self.check_has_environment(function)?;
        self.ensure(2)?;
        self.push_copy(function)?;
        self.push_copy(table)?;
        self.assert_table(1);
        // SAFETY: the operands are what it takes, and it never raises.
        unsafe { sys::lua_setfenv(self.l, -2) };
        self.pop(1);
        Ok(())
    }
}

impl Frame<'_> {
    /// From now on, what is made is a copy. This lasts until the property has been read.
    #[inline]
    pub(crate) fn start_copying(&self) {
        self.state().classes.registry.is_copying.set(true);
    }

    /// The value on top is new.
    #[inline(always)]
    pub(crate) fn note_copy(&self) {
        let registry = &self.state().classes.registry;
        if registry.is_copying.get() {
            registry.copies.borrow_mut().push(self.address(Place::Slot(self.top() - 1)));
        }
    }
}
