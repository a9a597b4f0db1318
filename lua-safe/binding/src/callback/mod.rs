//! Rust functions that scripts can call.
//!
//! A callback is a plain closure or function. Its parameter types say how the arguments are
//! converted, and its return type how the results are.
//!
//! ```
//! use lua_safe::{Function, Local, Lua, Result, Scope, Variadic};
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! s.register("greet", |name: &str, title: Option<&str>| format!("{} {name}", title.unwrap_or("dear")))?;
//! s.register("sum", |numbers: Variadic<f64>| numbers.iter().sum::<f64>())?;
//! s.register("divide", |a: i32, b: i32| match b {
//!     0 => Err("division by zero".into()),
//!     _ => Ok((a / b, a % b)),
//! })?;
//! s.register("twice", |s: &mut Scope, f: Local<Function>, x: f64| {
//!     let once: f64 = s.call(f, x)?;
//!     s.call::<f64>(f, once)
//! })?;
//! let mut count = 0;
//! s.register("next_id", move || { count += 1; count })?;
//!
//! s.run("assert(twice(math.sqrt, sum(10, 6)) == 2 and next_id() == 1 and next_id() == 2)")?;
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! # Parameters
//!
//! Up to 12, each a [`FromLua`](crate::FromLua) type, `&str`, `&[u8]`, a [`Local`], or a reference to
//! an [object](crate::object). A missing
//! argument is `nil`, so an `Option` makes one optional, and surplus ones are dropped. A
//! [`Variadic`](crate::Variadic) at the end takes all the rest. A first parameter `&mut Scope` is no
//! argument: it lets the callback use Lua.
//!
//! # Results
//!
//! Nothing, a [`ToLua`](crate::ToLua) value, a tuple, a [`Variadic`](crate::Variadic), a [`Yield`] or a
//! [`Suspend`], or any of these in this crate's [`Result`]. Rust does not let a *closure* return
//! what borrows from its parameters, such as a new table: it returns [`s.reply(..)`](Scope::reply)
//! instead. A `fn` can name the lifetime, and return it directly.
//!
//! # State
//!
//! A closure without a scope may be `FnMut`. One with a scope can be called again while it runs, so
//! it is `Fn`, or else is wrapped in [`Stateful`]. [`Method`] shares one value between callbacks,
//! and [`Scope::lend`] gives them one that the host goes on owning.
//!
//! A callback lives exactly as long as Lua can call it. It is dropped after the collector has freed
//! its function, or after the state has closed.
//!
//! # Panics
//!
//! A panic passes through the scripts, which cannot catch it, and goes on in the host's call. The
//! state stays usable.

mod arguments;
mod arity;
mod pause;
pub(crate) mod returns;
#[cfg(feature = "derive")]
pub(crate) mod self_first;
mod signature;

pub use arguments::Argument;
pub(crate) use arguments::{AsObject, Hold};
pub use pause::{Suspend, Then, Yield};
pub use returns::{Reply, Returns};
pub use signature::{Method, NotSend, Stateful};
pub(crate) use signature::{Signature, Typed};

use crate::api::{self, Api};
use crate::convert::{FromSlot, ToLuaMulti};
use crate::raw::Frame;
use crate::{Function, Handle, Local, Result, Scope, Table};
use sealed::Push;

pub(crate) mod sealed {
    use super::*;

    pub trait Push<Sig> {
        fn signature(api: &mut Api) -> api::Signature;

        /// `[-captures, +1, m]` Errors of its arguments will say `name`.
        fn push(this: Self, frame: &mut Frame<'_>, name: Option<&str>, captures: u32)
        -> Result<()>;
    }
}

/// A closure or function that scripts can call: see the [module](self). `Sig` stands for its
/// signature, and is always inferred. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be called from Lua",
    note = "annotate each parameter, after an optional `&mut Scope`: a `FromLua` type, `&str`, `&[u8]`, a `Local`, or a reference to a class",
    note = "so write `&str` for `&String`, `Vec<T>` for `&[T]`, `Local<Table>` for `Table`, and `a: A, b: B` for a tuple; a lent value comes from `s.host()`",
    note = "return a `ToLua` value or a tuple, plain or in `lua_safe::Result`; `Error::external` wraps another error",
    note = "a closure that takes a scope and changes what it has captured goes in `Stateful(..)`",
    note = "capture only what is `Send + 'static`, or wrap the closure in `NotSend`"
)]
pub trait Callback<Sig>: Push<Sig> {}

impl<Sig, F: Push<Sig>> Callback<Sig> for F {}

impl<Sig: 'static, F: Signature<Sig> + Send> Push<(Sig,)> for F {
    fn signature(api: &mut Api) -> api::Signature {
        F::describe(api)
    }

    fn push(this: Self, frame: &mut Frame<'_>, name: Option<&str>, captures: u32) -> Result<()> {
        frame.push_callee(name, captures, Typed::<F, Sig>::new(this))
    }
}

impl<Sig: 'static, F: Signature<Sig>> Push<NotSend<Sig>> for NotSend<F> {
    fn signature(api: &mut Api) -> api::Signature {
        F::describe(api)
    }

    fn push(this: Self, frame: &mut Frame<'_>, name: Option<&str>, captures: u32) -> Result<()> {
        frame.push_bound_callee(name, captures, Typed::<F, Sig>::new(this.0))
    }
}

fn describer<Sig, F: Push<Sig>>(_: &F) -> fn(&mut Api) -> api::Signature {
    F::signature
}

/// # Callbacks
impl<'s> Scope<'s> {
    /// Makes a [callback](crate::callback) a global function. With a dotted name, such as
    /// `"audio.play"`, it goes into a table, which is made if it is missing.
    pub fn register<Sig>(&mut self, name: &str, callback: impl Callback<Sig>) -> Result<()> {
        let mut s = self.scope();
        let globals = s.globals()?;
        s.register_in(globals, name, callback)
    }

    /// Makes a [callback](crate::callback) a field of a table, such as a module or an environment.
    pub fn register_in<Sig>(
        &mut self,
        table: impl Handle<Kind = Table>,
        name: &str,
        callback: impl Callback<Sig>,
    ) -> Result<()> {
        let mut s = self.scope();
        let signature = describer(&callback);
        Push::push(callback, &mut s.frame, Some(name), 0)?;
        let function: Local<Function> = s.pin_top();
        s.set_path(table, name, function)?;
        #[cfg(feature = "snapshot")]
        s.name_registered(table, name, function)?;
        s.record_function(table, name, signature)
    }

    /// Makes a [callback](crate::callback) a Lua function with no name.
    pub fn create_function<Sig>(
        &mut self,
        callback: impl Callback<Sig>,
    ) -> Result<Local<'s, Function>> {
        self.create_function_with((), callback)
    }

    /// Makes a function that holds up to 254 Lua values, which the callback gets with
    /// [`captured`](Self::captured). The collector sees them, so a cycle through them is collected.
    ///
    /// ```
    /// # use lua_safe::{Local, Lua, Scope, Table};
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// let door = s.create_table()?;
    /// let open = s.create_function_with(door, |s: &mut Scope| {
    ///     let door: Local<Table> = s.captured(0)?;
    ///     s.set(door, "is_open", true)
    /// })?;
    /// s.set(door, "open", open)?;
    /// s.run_function(open, ())?;
    /// assert!(s.get::<bool>(door, "is_open")?);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn create_function_with<Sig>(
        &mut self,
        captures: impl ToLuaMulti,
        callback: impl Callback<Sig>,
    ) -> Result<Local<'s, Function>> {
        self.restoring_top(|s, start| {
            s.frame.push_all(captures)?;
            let count = s.frame.top() - start;
            Push::push(callback, &mut s.frame, None, count)?;
            Ok(s.pin_top())
        })
    }

    /// Whether this scope is a callback's, so that a script is waiting for it to return.
    #[doc(hidden)]
    #[inline]
    pub fn is_in_callback(&self) -> bool {
        !self.frame.is_outermost()
    }

    /// Whether the running callback is called as a statement, so that nobody gets its results.
    #[doc(hidden)]
    #[inline]
    pub fn are_results_dropped(&self) -> bool {
        self.frame.are_results_dropped()
    }

    /// In a callback made by [`create_function_with`](Self::create_function_with): one of its values, counted
    /// from 0. Past the last it is `nil`.
    pub fn captured<T: FromSlot<'s>>(&mut self, index: usize) -> Result<T> {
        self.restoring_top(|s, slot| {
            s.frame.push_capture(index)?;
            T::read(s, slot, slot + 1)
        })
    }
}

impl Api {
    /// The types of a callback's parameters and results.
    pub fn signature<Sig, F: Callback<Sig>>(&mut self, _callback: &F) -> api::Signature {
        <F as Push<Sig>>::signature(self)
    }
}
