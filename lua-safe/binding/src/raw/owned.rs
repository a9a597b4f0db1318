//! Values that the host keeps beyond any guard.

pub(super) mod claim;
pub(super) mod copying;
pub(super) mod shares;

use super::types::{Number, Scalar};
use claim::{Claim, Label};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// A Lua value that stays alive until this handle and its clones are dropped.
///
/// It is inert: pass `&owned` to a [`Scope`](crate::Scope) wherever that takes a handle or a value.
/// It can be stored, sent and dropped anywhere, also after its state has closed. Given to another
/// state, it is an error. So it is while the state is restored to a snapshot from before the handle.
///
/// The collector cannot see through Rust values. A callback that holds an `Owned` of something that
/// refers back to it lives until the state closes; give it
/// [captures](crate::Scope::create_function_with) instead.
///
/// ```
/// use lua_safe::{Function, Lua, Owned};
///
/// let mut lua = Lua::new()?;
/// let double: Owned<Function> = lua.scope().eval("return function(n) return 2 * n end")?;
/// for frame in 0..3 {
///     assert_eq!(lua.scope().call::<i32>(&double, frame)?, 2 * frame);
/// }
/// # Ok::<(), lua_safe::Error>(())
/// ```
pub struct Owned<K = Any> {
    pub(crate) claim: Arc<Claim>,
    pub(super) kind: PhantomData<fn() -> K>,
}

impl<K> Owned<K> {
    /// The same value, with its kind forgotten.
    pub fn any(self) -> Owned {
        Owned { claim: self.claim, kind: PhantomData }
    }

    /// Says that this handle and its clones are no part of the game. A snapshot as bytes leaves
    /// them out, and they keep their value when one is read.
    pub fn set_outside_game(&self) {
        self.claim.set_label(Label::Outside);
    }
}

impl<K> Clone for Owned<K> {
    fn clone(&self) -> Self {
        Owned { claim: copying::clone_claim(&self.claim), kind: PhantomData }
    }
}

impl<K> fmt::Debug for Owned<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Owned").field("id", &self.claim.id()).finish_non_exhaustive()
    }
}

/// The kind of a value of any type.
#[derive(Debug)]
pub enum Any {}

/// The kind of a table.
#[derive(Debug)]
pub enum Table {}

/// The kind of a function.
#[derive(Debug)]
pub enum Function {}

/// The kind of a thread.
#[derive(Debug)]
pub enum Thread {}

/// The kind of a string.
#[derive(Debug)]
pub enum LuaString {}

/// Any Lua value, owned by the host: plain values are copied, and the rest are kept.
///
/// To look at a value without copying or keeping it, take a [`Local`](crate::Local) and ask
/// [`Scope::type_of`](crate::Scope::type_of).
#[derive(Clone, Default)]
pub enum Value {
    /// `nil`.
    #[default]
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// A number.
    Number(f64),
    /// A string, which need not be UTF-8.
    String(Vec<u8>),
    /// A table.
    Table(Owned<Table>),
    /// A function.
    Function(Owned<Function>),
    /// A userdata, light or full.
    UserData(Owned),
    /// A coroutine.
    Thread(Owned<Thread>),
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Nil => f.write_str("Nil"),
            Value::Boolean(b) => write!(f, "Boolean({b})"),
            Value::Number(n) => write!(f, "Number({})", Number(*n)),
            Value::String(bytes) => match str::from_utf8(bytes) {
                Ok(text) => write!(f, "String({text:?})"),
                Err(_) => write!(f, "String(b\"{}\")", bytes.escape_ascii()),
            },
            Value::Table(kept) => write!(f, "Table({kept:?})"),
            Value::Function(kept) => write!(f, "Function({kept:?})"),
            Value::UserData(kept) => write!(f, "UserData({kept:?})"),
            Value::Thread(kept) => write!(f, "Thread({kept:?})"),
        }
    }
}

impl Value {
    /// [`Owned::set_outside_game`], if the value is kept.
    pub fn set_outside_game(&self) {
        match self {
            Value::Table(kept) => kept.set_outside_game(),
            Value::Function(kept) => kept.set_outside_game(),
            Value::UserData(kept) => kept.set_outside_game(),
            Value::Thread(kept) => kept.set_outside_game(),
            Value::Nil | Value::Boolean(_) | Value::Number(_) | Value::String(_) => {}
        }
    }

    #[inline]
    pub(crate) fn from_scalar(scalar: Scalar) -> Value {
        match scalar {
            Scalar::Nil => Value::Nil,
            Scalar::Boolean(b) => Value::Boolean(b),
            Scalar::Number(n) => Value::Number(n),
        }
    }
}
