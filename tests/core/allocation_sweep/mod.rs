//! Fails the first allocation, then the second, and so on, through a workload of the whole API.

mod workloads;

use crate::height;
use lua_safe::{ErrorKind, Lua, Result, Scope, sys};
use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

/// Wraps a state's allocator.
struct Failing {
    inner: (sys::lua_Alloc, *mut c_void),
    /// The growing allocations that fail, by their number.
    failing: Cell<(usize, usize)>,
    count: Cell<usize>,
    balance: Cell<isize>,
}

unsafe extern "C" fn allocate(
    data: *mut c_void,
    block: *mut c_void,
    old: usize,
    new: usize,
) -> *mut c_void {
    // SAFETY: `data` is the `Failing`, which outlives the state.
    let this = unsafe { &*data.cast::<Failing>() };
    let (from, to) = this.failing.get();
    if new > old && (from..to).contains(&this.count.replace(this.count.get() + 1)) {
        return std::ptr::null_mut();
    }
    this.balance.set(this.balance.get() + new as isize - old as isize);
    // SAFETY: the request is the core's own.
    unsafe { this.inner.0(this.inner.1, block, old, new) }
}

/// Gives the outcome, the number of allocations, and the bytes by which closing freed more than
/// was allocated.
fn run_failing(
    failing: Range<usize>,
    work: impl Fn(&mut Scope, &Arc<()>) -> Result<()>,
) -> (Result<()>, usize, isize) {
    let token = Arc::new(());
    let mut lua = Lua::new().unwrap();
    let l = lua.scope().raw_state();
    let mut data = std::ptr::null_mut();
    // SAFETY: it only reads.
    let inner = (unsafe { sys::lua_getallocf(l, &mut data) }, data);
    let allocator = Failing {
        inner,
        failing: Cell::new((failing.start, failing.end)),
        count: Cell::new(0),
        balance: Cell::new(0),
    };
    // SAFETY: the wrapper passes on what it does not fail, and the state is closed before it goes.
    unsafe { sys::lua_setallocf(l, allocate, std::ptr::from_ref(&allocator).cast_mut().cast()) };

    let outcome = work(&mut lua.scope(), &token);
    let count = allocator.count.get();
    allocator.failing.set((0, 0));
    assert_eq!(height(l), 0, "failing {failing:?}");
    assert_eq!(lua.scope().eval::<String>("return ('a'):rep(2) .. #{ 1 }").unwrap(), "aa1");
    drop(lua);
    assert_eq!(Arc::strong_count(&token), 1, "failing {failing:?} leaked a closure");
    (outcome, count, allocator.balance.get())
}

/// Runs `work` once for each allocation that it makes, or each `stride` of them, and each way of failing it.
fn sweep(work: impl Fn(&mut Scope, &Arc<()>) -> Result<()> + Copy, stride: usize) {
    let (outcome, count, balance) = run_failing(0..0, work);
    outcome.unwrap();
    let mut failures = 0;
    for first in (0..count).step_by(stride) {
        // Once, which the collection before the retry absorbs; with its retry; and for good.
        for end in [first + 1, first + 2, usize::MAX] {
            let (outcome, _, balance_now) = run_failing(first..end, work);
            assert_eq!(balance_now, balance, "failing {first}..{end} leaked");
            if let Err(error) = outcome {
                assert_eq!(error.kind(), ErrorKind::Memory, "failing {first}..{end}: {error:#}");
                failures += 1;
            }
        }
    }
    assert!(failures > count / stride, "{failures} runs failed of {count} times three");
}

#[test]
fn every_allocation_of_the_binding_can_fail() {
    sweep(workloads::binding, 1);
}

#[test]
fn every_allocation_of_objects_data_and_mods_can_fail() {
    sweep(workloads::objects, 1);
}

#[test]
fn every_allocation_of_the_engine_layer_can_fail() {
    // Each run compiles the layer, so the whole sweep is left to the optimised run in CI.
    sweep(workloads::engine, if std::env::var_os("FULL_SWEEP").is_some() { 1 } else { 17 });
}
