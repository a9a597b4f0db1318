//! Plain types that describe Lua values and the outcome of calls. None of them touches a state.

use std::ffi::c_int;
use std::fmt;
use std::fmt::Display;

/// A value that needs no garbage collection: `nil`, a boolean or a number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "only the macros name it")]
pub enum Scalar {
    Nil,
    Boolean(bool),
    Number(f64),
}

/// A view of a value that needs no conversion: a scalar, the bytes of a string, or `Other`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "only the macros name it")]
pub enum Peek<'a> {
    Scalar(Scalar),
    Bytes(&'a [u8]),
    Other,
}

/// Where a Lua value is. A place that does not exist reads as `nil`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// A slot of the running frame, counted from 0.
    Slot(u32),
    /// An entry of the table of kept values.
    Kept(u32),
    /// The running thread's globals.
    Globals,
}

/// The type of a Lua value. It displays as `type` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `nil`.
    Nil,
    /// `true` or `false`.
    Boolean,
    /// A bare pointer, which only C code makes.
    LightUserData,
    /// A double.
    Number,
    /// Any bytes.
    String,
    /// A table.
    Table,
    /// A function of a script or of the host.
    Function,
    /// An object of the host or of a library.
    UserData,
    /// A coroutine.
    Thread,
}

impl Type {
    #[inline(always)]
    pub(crate) fn from_tag(tag: i32) -> Type {
        match tag {
            lua_sys::LUA_TBOOLEAN => Type::Boolean,
            lua_sys::LUA_TLIGHTUSERDATA => Type::LightUserData,
            lua_sys::LUA_TNUMBER => Type::Number,
            lua_sys::LUA_TSTRING => Type::String,
            lua_sys::LUA_TTABLE => Type::Table,
            lua_sys::LUA_TFUNCTION => Type::Function,
            lua_sys::LUA_TUSERDATA => Type::UserData,
            lua_sys::LUA_TTHREAD => Type::Thread,
            _ => Type::Nil,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Type::Nil => "nil",
            Type::Boolean => "boolean",
            Type::Number => "number",
            Type::String => "string",
            Type::Table => "table",
            Type::Function => "function",
            Type::LightUserData | Type::UserData => "userdata",
            Type::Thread => "thread",
        })
    }
}

/// How a callback ends, and how many values at the top of the stack it passes back. For a yield or
/// a suspension, the first of those values is the continuation.
#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Return(u32),
    Yield(u32),
    Suspend(u32),
}

/// The kind of error that a protected call reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Runtime,
    Syntax,
    Memory,
}

impl Status {
    pub(super) fn from_code(code: c_int) -> Status {
        match code {
            lua_sys::LUA_ERRMEM => Status::Memory,
            lua_sys::LUA_ERRSYNTAX => Status::Syntax,
            _ => Status::Runtime,
        }
    }
}

/// Where a coroutine stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ThreadStatus {
    /// It has not started, or waits to be resumed.
    Suspended,
    /// It is the one that runs.
    Running,
    /// It has resumed another, or is suspended as part of another.
    Normal,
    /// It has returned, failed or been cancelled.
    Dead,
}

/// Displays a number with all the digits that tell it from its neighbours.
pub(crate) struct Number(pub(crate) f64);

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.abs() {
            // Past 2^53 the shortest form that reads back the same would end in false zeros.
            size if size < 1e21 && size.fract() == 0.0 => write!(f, "{:.0}", self.0),
            1e-6..1e21 => write!(f, "{}", self.0),
            _ => write!(f, "{:e}", self.0),
        }
    }
}

/// Whose a function is, and who answers for what running code uses: the game, or one mod.
///
/// Each [environment](crate::Scope::create_environment) has an owner of its own. An `Owner` is
/// never reused, and means something only in the state that gave it. It is unknown there while the
/// state is restored to a snapshot from before it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Owner {
    pub(in crate::raw) index: u32,
    /// How many restores came before it was made, since those let an index be given again.
    pub(in crate::raw) era: u32,
}

impl Owner {
    /// The host, and the scripts that run among the globals.
    pub const GAME: Owner = Owner { index: 0, era: 0 };

    /// 0 for the game. Mods count from 1, in the order in which they were made.
    pub const fn index(self) -> u32 {
        self.index
    }
}
