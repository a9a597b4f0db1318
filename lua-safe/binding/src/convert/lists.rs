//! Sequences, as arrays from 1.

use super::{FromLua, ToLua, pushes};
use crate::api::{Api, LuaType};
use crate::raw::{Frame, Number, Peek, Place, Scalar, Step};
use crate::{Error, ErrorKind, Local, Result, Scope};
use std::collections::VecDeque;

/// An array may have holes, but its last index is at most so many times its number of items ...
const MAX_SPREAD: usize = 16;
/// ... and this much more.
const SPREAD_SLACK: usize = 1024;

/// `[-0, +1, e]` Writes the numbers and booleans that `list` starts with in bulk, and the rest one
/// by one, as `items` gives them.
fn push_list<T: ToLua, L: AsRef<[T]>, I: Iterator<Item = T>>(
    frame: &mut Frame<'_>,
    list: L,
    items: impl FnOnce(L) -> I,
) -> Result<()> {
    if let Some(bytes) = T::__as_bytes(list.as_ref()) {
        return frame.push_bytes(bytes);
    }
    frame.push_built(|frame| {
        let len = list.as_ref().len();
        let table = Place::Slot(frame.top());
        frame.push_table(len, 0)?;
        frame.mark_as_list(table);
        let done = frame.write_scalars(table, list.as_ref(), T::__peek);
        frame.spend(len);
        if done < len {
            let _level = frame.open_level(0)?;
            for (item, index) in items(list).skip(done).zip(done + 1..) {
                frame.view().set_at(table, index, item, true)?;
            }
        }
        Ok(table)
    })
}

fn pushed_list<T: ToLua>(api: &mut Api) -> LuaType {
    if T::__as_bytes(&[]).is_some() { LuaType::String } else { T::lua_type(api).array() }
}

impl<T: ToLua> ToLua for Vec<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        pushed_list::<T>(api)
    }

    pushes!(|this, frame| push_list(frame, this, Self::into_iter));
}

impl<T: ToLua + Clone> ToLua for &[T] {
    fn lua_type(api: &mut Api) -> LuaType {
        pushed_list::<T>(api)
    }

    pushes!(|this, frame| push_list(frame, this, |list| list.iter().cloned()));

    #[inline(always)]
    fn __peek(this: &Self) -> Peek<'_> {
        T::__as_bytes(this).map_or(Peek::Other, Peek::Bytes)
    }
}

impl<T: ToLua + Clone> ToLua for &Vec<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        pushed_list::<T>(api)
    }

    pushes!(|this, frame| frame.push(this.as_slice()));
}

impl<T: ToLua + Clone, const N: usize> ToLua for &[T; N] {
    fn lua_type(api: &mut Api) -> LuaType {
        pushed_list::<T>(api)
    }

    pushes!(|this, frame| frame.push(this.as_slice()));
}

impl<T: ToLua, const N: usize> ToLua for [T; N] {
    fn lua_type(api: &mut Api) -> LuaType {
        pushed_list::<T>(api)
    }

    pushes!(|this, frame| push_list(frame, this, Self::into_iter));
}

impl<T: ToLua> ToLua for Box<[T]> {
    fn lua_type(api: &mut Api) -> LuaType {
        pushed_list::<T>(api)
    }

    pushes!(|this, frame| frame.push(Vec::from(this)));
}

impl<T: ToLua> ToLua for VecDeque<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        pushed_list::<T>(api)
    }

    pushes!(|this, frame| frame.push(Vec::from(this)));
}

impl Scope<'_> {
    /// The last index of an array. Fails if the table has any other key, or is mostly holes.
    pub(crate) fn array_len(&mut self, table: Place) -> Result<usize> {
        self.indices(table)?.array_len()
    }

    /// Fails if the table has a key that is no index.
    pub(super) fn indices(&mut self, table: Place) -> Result<Indices> {
        let (dense, mut position) = self.frame.array_extent(table);
        let (mut last, mut count) = (dense as f64, dense);
        self.frame.count_scan(position as usize - dense);
        self.restoring_top(|s, index| {
            while s.frame.push_entry(table, &mut position)? {
                match s.frame.peek(Place::Slot(index)) {
                    Peek::Scalar(Scalar::Number(key)) if key >= 1.0 && key.fract() == 0.0 => {
                        last = last.max(key)
                    }
                    Peek::Other => {
                        return Err(stray(format_args!(
                            "a key that is a {}",
                            s.frame.type_of(Place::Slot(index))
                        )));
                    }
                    key => {
                        return Err(stray(format_args!(
                            "the key {}",
                            Step(key).to_string().trim_start_matches('.')
                        )));
                    }
                }
                count += 1;
                s.frame.truncate(index);
            }
            Ok(())
        })?;
        Ok(Indices { last, count })
    }
}

/// The keys of a table that has only whole numbers from 1.
#[derive(Clone, Copy)]
pub(super) struct Indices {
    pub(super) last: f64,
    /// How many there are. Holes in the table's array part count too, as they take memory.
    pub(super) count: usize,
}

impl Indices {
    /// The last index. Fails if the table is mostly holes.
    pub(super) fn array_len(self) -> Result<usize> {
        let Indices { last, count } = self;
        if last > count.saturating_mul(MAX_SPREAD).saturating_add(SPREAD_SLACK) as f64 {
            let message = format!(
                "the array is too sparse: it has {count} items, and one is at index {}",
                Number(last)
            );
            return Err(Error::new(ErrorKind::Conversion, message));
        }
        Ok(last as usize)
    }
}

fn stray(key: std::fmt::Arguments<'_>) -> Error {
    Error::mismatch("an array", format_args!("a table with {key}"))
}

/// Reads an array, with `nil` for the items that it lacks of `at_least`.
fn read_list<'s, T: FromLua>(
    value: Local<'s>,
    s: &mut Scope<'s>,
    at_least: usize,
) -> Result<Vec<T>> {
    let place = s.frame.place(value)?;
    if let Some(size) =
        s.frame.bytes(place).map(<[u8]>::len).filter(|_| T::__from_bytes(&[]).is_some())
    {
        s.frame.count_copy(size)?;
        return Ok(s.frame.bytes(place).and_then(T::__from_bytes).unwrap_or_default());
    }
    s.descend(value, |s, table| {
        let place = Place::Slot(table.index);
        let len = s.array_len(place)?.max(at_least);
        s.frame.count_copy(len.saturating_mul(size_of::<T>().max(16)))?;
        let mut items = Vec::new();
        items.try_reserve_exact(len).map_err(|_| Error::out_of_memory())?;
        s.frame.read_scalars(place, &mut items, T::__from_scalar);
        while items.len() < len {
            items.push(s.get_at(place, items.len() + 1, true)?);
        }
        Ok(items)
    })
}

fn readable_list<T: FromLua>(api: &mut Api) -> LuaType {
    let array = T::lua_type(api).array();
    if T::__from_bytes(&[]).is_some() {
        LuaType::Union(vec![LuaType::String, array])
    } else {
        array
    }
}

impl<T: FromLua> FromLua for Vec<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        readable_list::<T>(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        read_list(value, s, 0)
    }
}

impl<T: FromLua> FromLua for Box<[T]> {
    fn lua_type(api: &mut Api) -> LuaType {
        readable_list::<T>(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        read_list(value, s, 0).map(Self::from)
    }
}

impl<T: FromLua> FromLua for VecDeque<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        readable_list::<T>(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        read_list(value, s, 0).map(Self::from)
    }
}

impl<T: FromLua, const N: usize> FromLua for [T; N] {
    fn lua_type(api: &mut Api) -> LuaType {
        readable_list::<T>(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        Self::try_from(read_list(value, s, N)?)
            .map_err(|list| Error::mismatch(format_args!("{N} items"), list.len()))
    }
}
