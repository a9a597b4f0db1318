//! The only module that says `unsafe`. What it exports is safe, whatever the rest of the crate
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
//! A larger function is forced inline only without debug assertions. Unoptimised copies of it take
//! long to compile, and keep a place for each temporary in every frame of a recursive conversion.
#![allow(unsafe_code)]

mod callback;
mod calls;
mod door;
mod exchange;
mod ffi;
mod frame;
mod hints;
mod hooks;
mod inspect;
mod kept;
mod layout;
mod lend;
mod limits;
mod object;
mod shortcut;
mod slots;
mod tables;
mod threads;
#[cfg(test)]
mod twin;
mod variables;
mod view;
mod vm;
mod wrapper;

pub(crate) use callback::{Callee, Exit};
pub(crate) use calls::{Collect, Compiled, Status};
pub use exchange::{Arguments, Results};
pub use frame::{Frame, Peek, Place, Scalar};
pub(crate) use hints::Hints;
pub(crate) use inspect::{Call, Calls};
pub(crate) use kept::KeptTable;
pub(crate) use lend::Loans;
pub use lend::{Context, Ref, RefMut};
pub(crate) use limits::STACK_MARGIN;
pub use object::Claim;
pub(crate) use object::{
    ClassInfo, Classes, Form, HeapSize, Instance, Mark, Meaning, Member, Note, Plain, Projection,
    Refusal, Refused, Residence, Share,
};
pub use shortcut::{Offer, Settled, Shortcut};
pub(crate) use slots::{rarely, short_ascii};
pub(crate) use threads::{Blocker, Outcome, Resuming};
pub(crate) use view::Guard;
pub use view::{Scope, Stack};
pub(crate) use vm::{Binding, BoundVm, Level, MovableVm, flush_c_streams};
pub(crate) use wrapper::{wrapped, wrapped_mut};
