//! A state's observers, and what the core calls for them.

use super::calls::{Position, position};
use super::code::{Code, Lines};
#[cfg(feature = "tools")]
use super::counting::{Counters, Counting};
use crate::raw::error::{Error, Result};
use crate::raw::ffi;
use crate::raw::finish::run;
use crate::raw::frame::{Frame, state_of};
use crate::raw::local::Local;
use crate::raw::state::State;
use crate::raw::types::Exit;
use crate::raw::view::Scope;
use lua_sys::lua_State;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

/// In the meter's signals.
const ATTENTION: u8 = 2;

/// A debugger, or a counter of lines. A state can have several, and each hears of all events.
pub trait Observer: Send + Sync + 'static {
    /// Where it wants events. It is asked for each function that is loaded, and for all of them by
    /// [`Scope::refresh_observers`], which has to follow any change of mind.
    fn lines(&self, code: Code<'_>) -> Lines;

    /// Where the runs of a function's lines are to be counted. It is asked whenever `lines` is, and
    /// only the first observer that answers is heard.
    #[cfg(feature = "tools")]
    fn counters(&self, code: Code<'_>) -> Option<Arc<Counters>> {
        let _ = code;
        None
    }

    /// Which errors it wants to hear of. It is asked by [`Scope::refresh_observers`].
    fn errors(&self) -> Errors {
        Errors::None
    }

    /// A chunk has been compiled to these functions, its top level first. `lines` follows.
    fn loaded(&self, functions: &[Code<'_>]) {
        let _ = functions;
    }

    /// Runs as a callback does, but no budget counts its work or its time. Until it returns there is
    /// no other event, and no hook or finalizer runs.
    fn event(&self, s: &mut Scope<'_>, event: Event<'_>);
}

/// The errors that an observer wants to hear of. A limit that is hit is never among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Errors {
    /// None.
    #[default]
    None,
    /// Those that no `pcall`, `xpcall` or `coroutine.resume` of a script will catch.
    Uncaught,
    /// All.
    All,
}

/// What has happened.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A line that some observer wants is about to run, just where Lua's line hook would be called.
    Line {
        /// The call that runs it.
        at: Position<'a>,
        /// Whether a statement of several lines has only come back to this one, to finish.
        is_rest: bool,
    },
    /// An error is about to unwind the calls, which are all still there.
    Error {
        /// What was thrown.
        value: Local<'a>,
        /// Whether a script will catch it.
        is_caught: bool,
    },
    /// Someone has asked for [`Attention`].
    Attention {
        /// Whether the code that is running is a script's, or else the host's own at its outermost
        /// level. Elsewhere the host's code may be in the middle of a change.
        is_at_rest: bool,
    },
}

/// Gets the observers of a state called, from any thread.
#[derive(Clone, Debug)]
pub struct Attention(Arc<AtomicU8>);

impl Attention {
    /// Asks for an [`Event::Attention`], which comes within one slice of fuel once Lua code runs.
    pub fn request(&self) {
        self.0.fetch_or(ATTENTION, Ordering::SeqCst);
    }
}

#[derive(Default)]
struct Observers {
    all: RefCell<Arc<[Arc<dyn Observer>]>>,
    /// Counts the changes of breakpoints. The heap has the number of those that it is patched for.
    version: Cell<u64>,
    #[cfg(feature = "tools")]
    counting: Counting,
}

fn observers(state: &State) -> &Observers {
    let observers = state.observers.get_or_init(|| Box::new(Observers::default()));
    observers.downcast_ref().expect("only this module sets it")
}

impl Observers {
    /// `code` must be of the state of `l`, which must be alive.
    #[cfg_attr(not(feature = "tools"), expect(unused_variables))]
    unsafe fn patch(&self, l: *mut lua_State, code: Code<'_>) {
        let all = self.all.borrow().clone();
        #[cfg(not(feature = "tools"))]
        let counted = Vec::new();
        #[cfg(feature = "tools")]
        // SAFETY: as the caller says.
        let counted = unsafe {
            self.counting.attach(l, code, all.iter().find_map(|observer| observer.counters(code)))
        };
        code.set_breakpoints(all.iter().map(|observer| observer.lines(code)), &counted);
    }
}

static CALLS: ffi::Observer = ffi::Observer { on_event, on_load, on_refuel };

unsafe extern "C" fn on_load(l: *mut lua_State, proto: *mut ffi::Proto) {
    // SAFETY: the core gives a live thread and a whole chunk, and waits.
    let (state, top_level) = unsafe { (state_of(l), Code::new(proto)) };
    let Some(top_level) = top_level else { return };
    let told = state.meter.set_aside(0, None, false, |_| {
        catch_unwind(AssertUnwindSafe(|| {
            // SAFETY: as above.
            let functions = unsafe { top_level.with_inner() };
            let all = observers(state).all.borrow().clone();
            all.iter().for_each(|observer| observer.loaded(&functions));
            // SAFETY: as above.
            functions.iter().for_each(|code| unsafe { observers(state).patch(l, *code) });
        }))
    });
    told.unwrap_or_else(|panic| state.keep_panic(panic));
}

unsafe extern "C" fn on_refuel(l: *mut lua_State) -> c_int {
    // SAFETY: the core gives a live thread.
    let meter = &unsafe { state_of(l) }.meter;
    match meter.refuses_scripts() {
        Some(true) => ffi::REFUSE_SCRIPTS,
        None if meter.signals.load(Ordering::Relaxed) & ATTENTION != 0 => ffi::ATTEND,
        _ => 0,
    }
}

unsafe extern "C" fn on_event(l: *mut lua_State, kind: c_int) {
    let tell = |s: &mut Scope<'_>| {
        let state = s.frame.state();
        // SAFETY: for these events a Lua frame is beneath this one, and stays there.
        let beneath = || unsafe { position(l, ffi::lsafe_depth(l) - 1).0 };
        let event = match kind {
            ffi::EVENT_ATTENTION => {
                state.meter.signals.fetch_and(!ATTENTION, Ordering::SeqCst);
                // SAFETY: they only read the thread.
                let is_outermost =
                    unsafe { ffi::lsafe_depth(l) == 2 && ffi::lsafe_outer(l).is_null() };
                Some(Event::Attention { is_at_rest: is_outermost || beneath().is_some() })
            }
            ffi::EVENT_ERROR | ffi::EVENT_CAUGHT_ERROR => {
                let (value, is_caught) = (Local::at(&s.frame, 0), kind == ffi::EVENT_CAUGHT_ERROR);
                // SAFETY: it only reads the frame beneath.
                let is_of_callback =
                    unsafe { ffi::lsafe_is_callback(l, ffi::lsafe_depth(l) - 1) } != 0;
                let is_old = is_of_callback && state.failures.is_passing_on.take();
                (!is_old).then_some(Event::Error { value, is_caught })
            }
            _ => beneath().map(|at| Event::Line { at, is_rest: kind == ffi::EVENT_REST_OF_LINE }),
        };
        let Some(event) = event else { return Ok(Exit::Return(0)) };
        let all = observers(state).all.borrow().clone();
        let told = s.aside(None, false, |s| {
            all.iter().for_each(|observer| observer.event(s.frame.open().view(), event));
            Ok(())
        });
        told.map(|()| Exit::Return(0))
    };
    // SAFETY: the core has given this call a frame. After a panic it sees `aborting`.
    unsafe { run(l, &None, tell) };
}

impl Frame<'_> {
    pub(crate) fn check_in_event(&self) -> Result<()> {
        let outside = || Error::misuse("only an observer's event has a budget of its own");
        self.state().meter.refuses_scripts().map(drop).ok_or_else(outside)
    }

    pub(crate) fn attention(&self) -> Attention {
        Attention(Arc::clone(&self.state().meter.signals))
    }

    pub(crate) fn add_observer(&mut self, observer: Arc<dyn Observer>) {
        let all = &observers(self.state()).all;
        all.replace_with(|all| all.iter().cloned().chain([observer]).collect());
    }

    /// Shows `visit` all code that has lines, of which some may be garbage.
    pub(crate) fn visit_code(&self, mut visit: impl FnMut(Code<'_>)) {
        // SAFETY: nothing can allocate or collect while `self` is borrowed.
        unsafe {
            let mut proto = ffi::lsafe_next_code(self.l, std::ptr::null_mut());
            while !proto.is_null() {
                Code::new(proto).into_iter().for_each(&mut visit);
                proto = ffi::lsafe_next_code(self.l, proto);
            }
        }
    }

    pub(crate) fn refresh_observers(&mut self) {
        let observers = observers(self.state());
        observers.version.set(observers.version.get() + 1);
        let errors = observers.all.borrow().iter().map(|observer| observer.errors()).max();
        // SAFETY: the functions are static, and the state has a host.
        unsafe { ffi::lsafe_observe(self.l, &CALLS, errors.unwrap_or_default() as c_int) };
        self.update_breakpoints();
    }

    /// Patches the heap, unless it has the present breakpoints. One that was restored may not.
    pub(crate) fn update_breakpoints(&mut self) {
        if self.state().observers.get().is_none() {
            return;
        }
        let observers @ Observers { version, .. } = observers(self.state());
        // SAFETY: it only exchanges a number.
        if unsafe { ffi::lsafe_swap_breakpoint_version(self.l, version.get()) } != version.get() {
            // SAFETY: the code is this state's.
            self.visit_code(|code| unsafe { observers.patch(self.l, code) });
        }
    }
}
