//! The bottom layer, and the only module that uses `unsafe`. It imports nothing from the rest of
//! the crate, so it can be audited alone. What it exports is safe, whatever the rest of the crate
//! does with it.
//!
//! It rests on three rules.
//!
//! 1. A [`Frame`] is the exclusive right to use the running call frame of a live state. It is
//!    made from `&mut Vm`, from `&mut` of another frame, or for the length of a callback.
//! 2. A frame never pops or overwrites a slot below its floor, and whatever borrows from a slot
//!    first raises the floor above it.
//! 3. Whatever can raise runs inside a protected C function, and whatever C calls catches its
//!    panics. So no `longjmp` crosses a Rust frame, and no panic crosses a C frame.
//!
//! From the bottom up: `layout`, `ffi`, `types` and `slots` describe the C core; `owned`, `error`
//! and `state` are the host's data; `frame` and `view` give access to a call frame; `object`,
//! `callback`, `hooks` and `vm` build on those, and `graph` and `rollback` on all of them.
//!
//! A comment such as `[-1, +2, m]` uses the notation of the Lua manual: values popped, values
//! pushed, and whether it can fail never (`-`), for lack of memory (`m`), or with any error (`e`).
//!
//! Larger functions are `inline(always)` only in builds without debug assertions. Unoptimised
//! copies are slow to compile, and would enlarge every native stack frame of a recursive
//! conversion.
#![allow(unsafe_code)]

#[cfg(any(feature = "observe", feature = "snapshot"))]
mod aside;
mod boundary;
mod callback;
mod callee;
mod calls;
mod error;
mod ffi;
mod finish;
mod frame;
#[cfg(feature = "snapshot")]
pub(crate) mod graph;
mod hints;
mod hooks;
mod inspect;
mod kept;
mod layout;
mod lend;
mod limits;
mod local;
mod object;
#[cfg(feature = "observe")]
pub(crate) mod observe;
mod owned;
mod owners;
mod platform;
#[cfg(test)]
mod reference_impl;
#[cfg(feature = "snapshot")]
mod rollback;
#[cfg(feature = "tools")]
pub(crate) mod sampling;
mod scalar_calls;
mod shortcut;
mod slots;
mod state;
mod tables;
mod threads;
mod types;
mod unsafe_api;
mod variables;
mod view;
mod vm;

pub(crate) use boundary::{catch, check_not_aborting, intercept};
pub(crate) use callee::{Callee, Offer, OfferResult};
pub(crate) use calls::{Collect, Compiled};
pub use error::location::Location;
pub(crate) use error::step::Step;
pub(crate) use error::trace::{MAX_FILE, Trace, clipped};
pub use error::{Error, ErrorKind, Result};
pub use frame::Frame;
pub(crate) use hooks::FileLoader;
pub(crate) use inspect::Calls;
pub use lend::Context;
#[cfg(feature = "serde")]
pub(crate) use limits::too_large;
pub(crate) use limits::{ALLOWANCE_PER_BYTE_IN_USE, BASE_ALLOWANCE};
pub use local::Local;
pub(crate) use object::behaviour::{
    Behaviour, Body, Copier, Fit, OverloadSet, Overwrite, Property,
};
pub(crate) use object::boxes::Boxing;
pub(crate) use object::claim::Claim;
pub(crate) use object::class::{ClassInfo, HeapSize, Member, Projection};
pub(crate) use object::form::{Form, Mark, Refusal};
pub use object::guard::{Ref, RefMut};
pub(crate) use object::hosted::{HostValue, Plain, Share};
pub(crate) use object::instance::{Instance, Refused};
#[cfg(all(feature = "async", feature = "derive"))]
pub use object::lease::Lease;
pub(crate) use object::member::MemberKind;
pub(crate) use object::notes::Note;
pub(crate) use object::storage::Lookup;
pub use object::storage::Wanted;
pub(crate) use object::tie::{Loose, MAX_PART_DEPTH, Tie};
#[cfg(feature = "glam")]
pub(crate) use object::vector::of_glam;
pub use object::vector::{Components, Float};
pub(crate) use object::vector::{VectorOperator, VectorShape};
pub(crate) use object::walk::Reach;
pub use object::walk::Walk;
pub use object::wrapper::Object;
pub(crate) use object::wrapper::{wrapped, wrapped_mut};
#[cfg(feature = "snapshot")]
pub(crate) use owned::claim::Label;
pub(crate) use owned::claim::Mailbox;
pub(crate) use owned::copying::is_for_snapshot;
pub(crate) use owned::shares::Shares;
pub use owned::{Any, Function, LuaString, Owned, Table, Thread, Value};
pub(crate) use platform::{sleep, standard_output};
#[cfg(feature = "snapshot")]
pub(crate) use rollback::{Obstacle, Ticket};
pub(crate) use scalar_calls::{Arguments, Results};
pub use shortcut::Shortcut;
pub(crate) use shortcut::{count_class_argument, was_called_with_colon};
pub(crate) use slots::rarely;
pub(crate) use slots::short_ascii;
pub use state::budget::Budget;
pub(crate) use state::classes::{Registry, SerialMap};
#[cfg(feature = "async")]
pub(crate) use state::coroutines::{Abandon, Awaited};
pub(crate) use state::kept::LazyTable;
pub(crate) use state::meter::{Allowance, Entry, INTERRUPT, Meter};
#[cfg(feature = "snapshot")]
pub(crate) use state::snapshots::{Part, SavedPart};
pub(crate) use state::{DEFAULT_NATIVE_STACK, Descent, STACK_MARGIN};
pub(crate) use threads::{Blocker, Outcome};
pub(crate) use types::{Exit, Number, Status};
pub use types::{Owner, Peek, Place, Scalar, ThreadStatus, Type};
pub(crate) use view::Guard;
pub use view::{Scope, Stack};
pub use vm::Builder;
pub(crate) use vm::{BoundVm, Level, MovableVm};
