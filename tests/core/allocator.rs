//! What native modules do with `lua_getallocf` and `lua_setallocf`.

use lua_safe::{Lua, sys};
use std::cell::Cell;
use std::ffi::c_void;

#[derive(Clone, Copy)]
struct Allocator(sys::lua_Alloc, *mut c_void);

// SAFETY: that it can be used on any thread is what is tested.
unsafe impl Send for Allocator {}

impl Allocator {
    fn of(lua: &mut Lua) -> Allocator {
        let mut data = std::ptr::null_mut();
        // SAFETY: it only reads.
        Allocator(unsafe { sys::lua_getallocf(lua.scope().raw_state(), &mut data) }, data)
    }

    fn run_another_state(self) {
        let source = c"local t = {} for i = 1, 2e4 do t[i % 500] = { ('x'):rep(i % 700) } end";
        // SAFETY: the state is new, and the script runs protected.
        unsafe {
            let l = sys::lua_newstate(self.0, self.1);
            sys::luaL_openlibs(l);
            assert_eq!(sys::luaL_loadstring(l, source.as_ptr()), 0);
            assert_eq!(sys::lua_pcall(l, 0, 0, 0), 0);
            sys::lua_close(l);
        }
    }
}

const CHURN: &str =
    "kept = kept or {} for i = 1, 2e4 do kept[i % 900] = { ('y'):rep(i % 600) } end";

#[test]
fn the_allocator_serves_other_states_and_threads_and_outlives_its_state() {
    let mut lua = Lua::builder().memory_limit(2 << 20).build().unwrap();
    let allocator = Allocator::of(&mut lua);
    let threads = [(); 3].map(|()| std::thread::spawn(move || allocator.run_another_state()));
    lua.scope().run(CHURN).unwrap();
    drop(lua);
    allocator.run_another_state();
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

struct Counting {
    inner: Allocator,
    bytes: Cell<usize>,
}

unsafe extern "C" fn count(
    data: *mut c_void,
    block: *mut c_void,
    old: usize,
    new: usize,
) -> *mut c_void {
    // SAFETY: `data` is the `Counting`, and the request is the core's own.
    unsafe {
        let this = &*data.cast::<Counting>();
        this.bytes.set(this.bytes.get() + new - old);
        this.inner.0(this.inner.1, block, old, new)
    }
}

#[test]
fn a_wrapper_sees_every_change_and_can_be_taken_off() {
    let mut lua = Lua::new().unwrap();
    lua.scope().run(CHURN).unwrap();
    let inner = Allocator::of(&mut lua);
    let l = lua.scope().raw_state();
    let counting = Counting { inner, bytes: Cell::new(lua.scope().memory_used()) };
    // SAFETY: the wrapper passes everything on, and is taken off before it goes.
    unsafe { sys::lua_setallocf(l, count, std::ptr::from_ref(&counting).cast_mut().cast()) };
    let ran = lua.scope().run(format!("for i = 0, 99 do kept[i][2] = i end {CHURN}").as_str());
    let (counted, used) = (counting.bytes.get(), lua.scope().memory_used());
    // SAFETY: it is the allocator that the wrapper has used.
    unsafe { sys::lua_setallocf(l, inner.0, inner.1) };
    ran.unwrap();
    assert_eq!(counted, used);

    lua.scope().run(CHURN).unwrap();
    drop(lua);
    assert_eq!(counting.bytes.get(), counted);
}
