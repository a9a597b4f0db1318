//! The host's side of a state, which the core's hooks and every frame share.

pub(super) mod budget;
pub(super) mod classes;
pub(super) mod clock;
pub(super) mod coroutines;
pub(super) mod kept;
pub(super) mod ledger;
pub(super) mod loans;
pub(super) mod meter;
pub(super) mod pointees;
#[cfg(feature = "snapshot")]
pub(super) mod snapshots;
#[cfg(feature = "tools")]
mod timing;

use super::error::failures::{AddressHasher, Failures};
use super::error::{Error, Result};
use super::hints::Hints;
use super::owned::shares::Shares;
use classes::Classes;
use coroutines::{Awaited, Resuming};
use kept::{Kept, LazyTable};
use loans::Loans;
use meter::Meter;
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::hash::BuildHasherDefault;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::Arc;

type Panic = Box<dyn Any + Send>;

/// No cell in here is borrowed across a call into the core or into a user's code.
pub(crate) struct State {
    pub(crate) affinity: ThreadAffinity,
    pub(crate) meter: Meter,
    /// How far below the host's call the core may take the native stack before it raises.
    pub(crate) native_stack: Cell<usize>,
    /// By an object's address, the heap bytes that other owners than its maker have added to it.
    pub(in crate::raw) guests: RefCell<HashMap<usize, Shares, BuildHasherDefault<AddressHasher>>>,
    /// Unlike the others, it is borrowed across the visits that measure values, which cannot reach the state.
    pub(in crate::raw) pointees: RefCell<pointees::Pointees>,
    pub(in crate::raw) copied_pointers: Rc<RefCell<pointees::Copies>>,
    pub(crate) kept: Kept,
    pub(crate) hints: Hints,
    pub(crate) loans: Loans,
    pub(crate) resuming: Resuming,
    pub(crate) awaited: Awaited,
    pub(crate) cancelled: coroutines::Cancelled,
    pub(crate) failures: Failures,
    pub(crate) descent: Descent,
    pub(crate) classes: Classes,
    /// What `raw/observe` keeps, which knows the type. It is no part of a snapshot.
    #[cfg(feature = "observe")]
    pub(in crate::raw) observers: OnceCell<Box<dyn Any + Send>>,
    #[cfg(feature = "tools")]
    pub(in crate::raw) timing: timing::Timing,
    /// At most one of each type.
    pub(crate) singletons: RefCell<Vec<Arc<dyn Any + Send + Sync>>>,
    /// Set if the state records its API. The layer that records knows the type.
    pub(crate) recording: OnceCell<Box<dyn Any + Send>>,
    /// The tables that the recording has numbered, as weak values under their numbers.
    pub(crate) recorded_tables: LazyTable,
    #[cfg(feature = "snapshot")]
    pub(in crate::raw) snapshots: snapshots::Snapshots,
    #[cfg(feature = "snapshot")]
    pub(crate) names: snapshots::Names,
    /// Whether `dead` or `panic` holds something.
    has_pending: Cell<bool>,
    /// Rust values whose Lua objects were collected. Their `Drop` is user code, so it runs outside
    /// the collector.
    dead: RefCell<Vec<Box<dyn Any>>>,
    /// A panic on its way through Lua.
    panic: Cell<Option<Panic>>,
}

impl State {
    pub(crate) fn new(affinity: ThreadAffinity) -> State {
        State {
            affinity,
            meter: Meter::default(),
            native_stack: Cell::new(DEFAULT_NATIVE_STACK - STACK_MARGIN),
            guests: RefCell::default(),
            pointees: RefCell::default(),
            copied_pointers: Rc::default(),
            kept: Kept::default(),
            hints: Hints::default(),
            loans: Loans::default(),
            resuming: Resuming::default(),
            awaited: Awaited::default(),
            cancelled: coroutines::Cancelled::default(),
            failures: Failures::default(),
            descent: Descent::default(),
            classes: Classes::default(),
            #[cfg(feature = "observe")]
            observers: OnceCell::new(),
            #[cfg(feature = "tools")]
            timing: timing::Timing::default(),
            singletons: RefCell::default(),
            recording: OnceCell::new(),
            recorded_tables: LazyTable::default(),
            #[cfg(feature = "snapshot")]
            snapshots: snapshots::Snapshots::default(),
            #[cfg(feature = "snapshot")]
            names: snapshots::Names::default(),
            has_pending: Cell::new(false),
            dead: RefCell::default(),
            panic: Cell::new(None),
        }
    }

    pub(crate) fn drop_later(&self, value: Box<dyn Any>) {
        self.dead.borrow_mut().push(value);
        self.has_pending.set(true);
    }

    /// The message of a host error is being freed. Gives the bytes that were reserved for it.
    pub(crate) fn string_freed(&self, address: usize) -> usize {
        let (error, size) = self.failures.forget(address);
        if let Some(error) = error.filter(|error| error.holds_foreign_value()) {
            self.drop_later(Box::new(error));
        }
        size
    }

    /// Stores a panic until it can be resumed in the host. The first one wins.
    pub(crate) fn keep_panic(&self, panic: Panic) {
        match self.panic.take() {
            None => self.panic.set(Some(panic)),
            Some(first) => {
                self.panic.set(Some(first));
                // Its payload's `Drop` could panic in turn.
                self.drop_later(panic);
            }
        }
        self.has_pending.set(true);
    }

    pub(crate) fn has_panic(&self) -> bool {
        let panic = self.panic.take();
        let has_panic = panic.is_some();
        self.panic.set(panic);
        has_panic
    }

    pub(crate) fn take_panic(&self) -> Option<Panic> {
        self.panic.take()
    }

    /// Drops the values of collected objects, and resumes a stored panic if there is one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn drop_pending(&self) {
        if self.has_pending.get() {
            self.drop_pending_now();
        }
    }

    #[cold]
    fn drop_pending_now(&self) {
        while self.has_pending.replace(false) {
            for value in self.dead.take() {
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| drop(value))) {
                    self.keep_panic(panic);
                }
            }
        }
        match self.take_panic() {
            // The host is unwinding already, and the payload's `Drop` could panic in turn.
            Some(panic) if std::thread::panicking() => {
                std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(panic))));
            }
            Some(panic) => resume_unwind(panic),
            None => {}
        }
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State").finish_non_exhaustive()
    }
}

/// `LSAFE_STACK_MARGIN`: what the core may use beyond the floor while it raises.
pub(crate) const STACK_MARGIN: usize = 96 * 1024;

/// Leaves the host a good quarter of a 1 MiB thread.
pub(crate) const DEFAULT_NATIVE_STACK: usize = 736 * 1024;

/// Whether a state is bound to its thread, and so may hold what is not `Send`.
#[derive(Debug)]
pub(crate) struct ThreadAffinity(pub(super) bool);

impl ThreadAffinity {
    pub(crate) fn check(&self) -> Result<()> {
        match self.0 {
            true => Ok(()),
            false => Err(Error::misuse(
                "a value that is not `Send` needs a `LocalLua`, and this is a `Lua`",
            )),
        }
    }
}

/// The conversion that is going on.
#[derive(Default)]
pub(crate) struct Descent {
    /// The address of each table on the way down, and the call frame that is converting it.
    pub(crate) open: RefCell<Vec<(usize, usize)>>,
    /// How many more bytes it may make.
    pub(crate) allowance: Cell<usize>,
    /// How many wrappers it is inside.
    pub(crate) wrappers: Cell<usize>,
}
