//! Rust values that scripts use as objects.
//!
//! A type becomes a class through [`UserData`], which the `derive` feature writes for you. By hand
//! it is a chain of calls on a [`Class`]:
//!
//! ```
//! use lua_safe::{Class, Lua, UserData};
//!
//! struct Npc { hp: i32 }
//!
//! impl UserData for Npc {
//!     const NAME: &str = "Npc";
//!
//!     fn declare(class: &mut Class<Self>) {
//!         class
//!             .constructor(|hp: i32| Npc { hp })
//!             .field("hp", |npc| &npc.hp, |npc| &mut npc.hp)
//!             .method("damage", |npc: &mut Npc, amount: i32| npc.hp -= amount);
//!     }
//! }
//! lua_safe::object_conversions!(Npc);
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! s.register_class::<Npc>()?;
//! s.register("duel", |a: &Npc, b: &mut Npc| b.hp -= a.hp)?;
//! s.run("local a, b = Npc(3), Npc(10)  b:damage(2)  duel(a, b)  assert(b.hp == 5)")?;
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! # Who owns the value
//!
//! | Made by | Lives |
//! |---|---|
//! | `Npc(...)`, `Npc.new(...)`, `Npc:new_local(...)`, or an `Npc` that the host gives | until it is collected or deleted |
//! | `Npc:new(...)`, with a colon | until `npc:delete()`, or until the host [takes](crate::Scope::take_object) it |
//! | `Arc<Mutex<Npc>>`, `Arc<RwLock<Npc>>`, `Arc<Npc>` (read-only), `Rc<RefCell<Npc>>` | while either side has it |
//! | [`Keyed<Npc>`] | in the host's own world: see [`Resident`] |
//!
//! # Parameters
//!
//! | A callback takes | And gets |
//! |---|---|
//! | `&Npc`, `&mut Npc`, or an `Option` of either | a borrow for the length of the call |
//! | `Npc` | a clone |
//! | [`Object<T>`], `&Object<T>`, `&mut Object<T>` | the same for a type of another crate |
//! | [`Taken<Npc>`] | the value itself, and the object ends |
//! | `Local<Object<Npc>>` | a handle, to [borrow](crate::Scope::borrow_mut) for a moment at a time |
//!
//! Borrows follow Rust's rules, and a conflict is an error. So a method that calls a script, which
//! may use the same object, takes the handle.

mod access;
mod arguments;
mod boxes;
mod callees;
mod class;
mod describe;
mod identity;
mod index;
mod install;
mod keyed;
#[cfg(all(feature = "async", feature = "derive"))]
mod leases;
mod live;
mod members;
mod operator;
mod overloads;
#[cfg(feature = "snapshot")]
pub(crate) mod persisting;
#[cfg(feature = "derive")]
pub(crate) mod probes;
mod read_only;
mod register;
mod shared;
mod values;
mod vector;

pub use crate::raw::{Components, Object, Wanted};
pub use class::{Class, Methods, UserData};
pub use keyed::{Keyed, Resident};
pub use live::Live;
pub use operator::Operator;
pub use overloads::ClassFunction;
pub use values::Taken;
pub use vector::Component;

/// What the macros' code calls.
pub(crate) mod private {
    pub use super::access::{clone_of, is_class};
    pub use super::describe::class_type;
    pub use super::live::private as live;
    pub use super::values::{answer_with_object, create_object, push_object};
    #[cfg(all(feature = "async", feature = "derive"))]
    pub use crate::raw::Lease;
}
