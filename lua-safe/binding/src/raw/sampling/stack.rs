//! The calls that are going on when a sample is taken, and who is told of them.

use crate::raw::callback::name_of;
use crate::raw::ffi;
use crate::raw::frame::{Frame, state_of};
use crate::raw::inspect::name_at;
use crate::raw::types::{Owner, Place};
use lua_sys::lua_State;
use std::ffi::{c_char, c_void};
use std::fmt;
use std::iter::successors;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::time::Duration;

/// What keeps a profile. It is called in the middle of the core, and must not panic.
pub trait Recorder: Send + Sync + 'static {
    /// A number for the place that a stack stands at.
    fn locate(&self, stack: &Stack<'_>) -> u32;

    /// Time has gone to a place.
    fn add(&self, place: u32, time: Duration);

    /// Time has gone to the outermost of a stack's calls. This comes far more often than a sample.
    fn add_to_handler(&self, stack: &Stack<'_>, time: Duration);
}

/// What a call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallKind {
    /// A script's function.
    Script,
    /// The host's own Lua code.
    Private,
    /// A function of the host's.
    Callback,
    /// A function of a library.
    Native,
}

/// One call of a [`Stack`].
pub struct Call<'a> {
    facts: ffi::Sampled,
    thread: *mut lua_State,
    depth: i32,
    still: PhantomData<&'a ()>,
}

impl<'a> Call<'a> {
    /// The frame at `depth` must exist, and stay during `'a`.
    unsafe fn new(thread: *mut lua_State, depth: i32) -> Self {
        let mut facts = MaybeUninit::uninit();
        // SAFETY: the frame exists, and the core fills in every field.
        let facts = unsafe {
            ffi::lsafe_describe_sample(thread, depth, facts.as_mut_ptr());
            facts.assume_init()
        };
        Call { facts, thread, depth, still: PhantomData }
    }

    fn text(pointer: *const c_char) -> &'a [u8] {
        // SAFETY: the core gives null, or a string that the frame keeps alive.
        if pointer.is_null() { &[] } else { unsafe { name_at(pointer) } }
    }

    /// What it runs.
    pub fn kind(&self) -> CallKind {
        match self.facts.kind {
            ffi::SAMPLED_SCRIPT => CallKind::Script,
            ffi::SAMPLED_PRIVATE => CallKind::Private,
            ffi::SAMPLED_CALLBACK => CallKind::Callback,
            _ => CallKind::Native,
        }
    }

    /// A number that no other function has while this one is alive. Closures share theirs.
    pub fn identity(&self) -> usize {
        self.facts.identity.addr()
    }

    /// The name of a script's chunk: a path after `@`, a label after `=`, or else the start of its text.
    pub fn chunk_name(&self) -> &'a [u8] {
        Self::text(self.facts.chunk)
    }

    /// The table in which a script's function was defined, or nothing.
    pub fn holder(&self) -> &'a [u8] {
        Self::text(self.facts.holder)
    }

    /// The name that it was defined or registered under, or else that a script has called a native
    /// function by, or nothing.
    pub fn name(&self) -> &'a [u8] {
        // SAFETY: the frame exists, and keeps its callback alive.
        unsafe {
            let registered = match self.kind() {
                CallKind::Script | CallKind::Private => return Self::text(self.facts.name),
                CallKind::Callback => name_of(self.facts.identity.cast()),
                CallKind::Native => None,
            };
            let called_as = || Self::text(ffi::lsafe_called_as(self.thread, self.depth));
            registered.map_or_else(called_as, str::as_bytes)
        }
    }

    /// Whether it is a callback that has a name of its own.
    pub fn is_registered(&self) -> bool {
        // SAFETY: the frame keeps its callback alive.
        self.kind() == CallKind::Callback
            && unsafe { name_of(self.facts.identity.cast()) }.is_some()
    }

    /// Whose a script's function is.
    pub fn owner(&self) -> Owner {
        // SAFETY: the state has a host.
        unsafe { state_of(self.thread) }.meter.ledger.owner(self.facts.owner)
    }

    /// Whether its first parameter is `self`.
    pub fn is_method(&self) -> bool {
        self.facts.is_method
    }

    /// The line on which a script's function begins, or 0 for a top level.
    pub fn first_line(&self) -> u32 {
        self.facts.first_line.max(0) as u32
    }

    /// The line that a script's function is at, or 0 if it has none.
    pub fn line(&self) -> u32 {
        self.facts.line.max(0) as u32
    }
}

/// The calls of the running coroutine, and of those that have resumed it.
#[derive(Clone, Copy)]
pub struct Stack<'a> {
    thread: *mut lua_State,
    /// How many of its frames count.
    depth: i32,
    /// Null, or a callback on top of them that has no frame.
    frameless: *const c_void,
    is_collecting: bool,
    still: PhantomData<&'a ()>,
}

impl<'a> Stack<'a> {
    /// The state of `l` must have a host, and stand still with its frames whole during `'a`.
    pub(super) unsafe fn new(l: *mut lua_State) -> Self {
        // SAFETY: both only read.
        let (thread, depth) = unsafe {
            let thread = ffi::lsafe_running_thread(l);
            (thread, ffi::lsafe_depth(thread))
        };
        Stack {
            thread,
            depth,
            frameless: std::ptr::null(),
            is_collecting: false,
            still: PhantomData,
        }
    }

    /// `frameless` must be null, or a callback that the top frame calls and that is alive during `'a`.
    pub(super) unsafe fn with_frameless(self, frameless: *const c_void) -> Self {
        Stack { frameless, ..self }
    }

    pub(super) fn without_top(self) -> Self {
        let depth = (self.depth - i32::from(self.frameless.is_null())).max(0);
        Stack { depth, frameless: std::ptr::null(), ..self }
    }

    fn frameless_call(&self) -> Option<Call<'a>> {
        // SAFETY: all zeros is a valid record.
        let nothing = unsafe { std::mem::zeroed() };
        let facts =
            ffi::Sampled { kind: ffi::SAMPLED_CALLBACK, identity: self.frameless, ..nothing };
        let call = Call { facts, thread: self.thread, depth: self.depth + 1, still: PhantomData };
        (!self.frameless.is_null()).then_some(call)
    }

    pub(super) fn collecting(self) -> Self {
        Stack { is_collecting: true, ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.depth == 0
    }

    /// Whether the innermost call has only just been entered.
    pub(super) fn is_starting(&self) -> bool {
        self.innermost_first().next().is_some_and(|call| call.facts.is_starting)
    }

    /// Each thread and its depth, innermost first.
    fn threads(&self) -> impl Iterator<Item = (*mut lua_State, i32)> + use<> {
        // SAFETY: these threads are running, or wait for one that is.
        successors(Some((self.thread, self.depth)), |(thread, _)| unsafe {
            let outer = ffi::lsafe_outer(*thread);
            (!outer.is_null()).then(|| (outer, ffi::lsafe_depth(outer)))
        })
    }

    /// How many calls there are.
    pub fn count(&self) -> usize {
        self.threads().map(|(_, depth)| depth as usize).sum::<usize>()
            + usize::from(!self.frameless.is_null())
    }

    /// The calls, from the one that is running.
    pub fn innermost_first(&self) -> impl Iterator<Item = Call<'a>> + use<'a> {
        let framed = self.threads().flat_map(|(thread, depth)| {
            // SAFETY: the thread has these frames.
            (1..=depth).rev().map(move |depth| unsafe { Call::new(thread, depth) })
        });
        self.frameless_call().into_iter().chain(framed)
    }

    /// The calls, from the host's.
    pub fn outermost_first(&self) -> impl Iterator<Item = Call<'a>> + use<'a> {
        let threads: Vec<_> = self.threads().filter(|(_, depth)| *depth > 0).collect();
        let framed = threads.into_iter().rev().flat_map(|(thread, depth)| {
            // SAFETY: the thread has these frames.
            (1..=depth).map(move |depth| unsafe { Call::new(thread, depth) })
        });
        framed.chain(self.frameless_call())
    }

    /// The outermost call of a script's function.
    pub fn outermost_script(&self) -> Option<Call<'a>> {
        let first_script = |(thread, depth)| {
            // SAFETY: the thread has these frames.
            let mut calls = (1..=depth).map(|depth| unsafe { Call::new(thread, depth) });
            calls.find(|call| call.kind() == CallKind::Script)
        };
        self.threads().filter_map(first_script).last()
    }

    /// Whether the time went to the collector, which these calls have set off.
    pub fn is_collecting(&self) -> bool {
        self.is_collecting
    }

    /// Whom the code acts for.
    pub fn owner(&self) -> Owner {
        // SAFETY: the state has a host.
        unsafe { state_of(self.thread) }.meter.ledger.acting()
    }

    /// An owner's name, if it has one.
    pub fn owner_name(&self, owner: Owner) -> Option<String> {
        // SAFETY: the state has a host.
        let ledger = &unsafe { state_of(self.thread) }.meter.ledger;
        let account = ledger.knows(owner).then(|| ledger.account(owner))?;
        Some(account.name.as_ref()?.to_string_lossy().into_owned())
    }
}

impl Frame<'_> {
    /// The [identity](Call::identity) of a native function, or 0.
    pub(crate) fn native_identity(&self, function: Place) -> usize {
        // SAFETY: it only reads a live value.
        unsafe { ffi::lsafe_native_identity(&self.value(function)) }.addr()
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kind", &self.kind()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Stack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.innermost_first()).finish()
    }
}
