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
mod callees;
mod class;
mod copies;
mod describe;
mod identity;
mod index;
mod install;
mod keyed;
mod members;
mod memory;
#[cfg(feature = "derive")]
pub(crate) mod probes;
mod refusal;
mod register;
mod routine;
mod shared;
mod values;

pub(crate) use access::{after_write, before_write};
pub(crate) use callees::count_class_argument;
pub use class::{Class, Operator};
pub(crate) use describe::class_named;
pub(crate) use identity::Registry;
pub(crate) use install::{Behaviour, Property};
pub(crate) use keyed::Wish;
pub use keyed::{Keyed, Resident, Wanted};
pub(crate) use refusal::secure;
pub use routine::ClassFunction;
pub(crate) use routine::Fit;
pub(crate) use values::Referent;
pub use values::{Object, Taken};

/// What the macros' code calls.
pub(crate) mod private {
    pub use super::describe::class_type;
    pub use super::values::{answer_with_object, clone_of, create_object, is_class, push_object};
}

/// A type whose values scripts use as objects: see the [module](self).
///
/// A state declares the class when it first needs it. To return values of the type from callbacks,
/// and to take clones of them, add [`object_conversions!`](crate::object_conversions). The derive
/// does both.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a class",
    note = "add `#[derive(UserData)]` to it, or implement `UserData` by hand"
)]
pub trait UserData: Sized + 'static {
    /// The name that scripts and error messages know the class by.
    const NAME: &'static str;

    /// Says what scripts can do with the class.
    fn declare(class: &mut Class<Self>);
}

/// What the attribute `methods` makes of an `impl` block. The derive of [`UserData`] finds it by
/// itself, and a class that is declared by hand can call it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `impl` block with `#[lua_safe::methods]`",
    note = "a generic class needs one, even if it is empty"
)]
pub trait Methods: Sized + 'static {
    /// Adds the block's functions and constants to the class.
    fn declare_methods(class: &mut Class<Self>)
    where
        Self: UserData;
}
