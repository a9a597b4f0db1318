//! How often the host enters Lua.

use crate::support::Label;
use crate::support::{FRAME, with_engine};
use lua_safe::engine::DrawBuffer;
use lua_safe::{Local, Scope, Table, sys};
use std::cell::Cell;

thread_local! {
    static ENTRIES: Cell<usize> = const { Cell::new(0) };
}

/// A call with no caller has come from the host.
unsafe extern "C-unwind" fn count_entry(l: *mut sys::lua_State, _: *mut sys::lua_Debug) {
    // SAFETY: all zeros is a valid record, and looking for a level never raises.
    if unsafe { sys::lua_getstack(l, 1, &mut std::mem::zeroed()) } == 0 {
        ENTRIES.set(ENTRIES.get() + 1);
    }
}

fn crowd(count: usize, methods: &str) -> String {
    format!(
        "calls, crowd, Member = 0, {{}}, ScriptObject()
         local function count() calls = calls + 1 end
         for name in ('{methods}'):gmatch('%a+') do Member[name] = count end
         function Member:Start()
             if not self.Update then return end
             self:SubscribeToEvent('Update', count)
             self.hooks:Add('Collision', self, count)
             Hooks:Add('PostUpdate', self, count)
             Hooks:Add('Draw', self, count)
         end
         for index = 1, {count} do crowd[index] = CreateScriptObject('Member') end"
    )
}

#[test]
fn a_frame_enters_lua_as_often_for_ten_thousand_objects_as_for_ten() {
    for count in [10, 10_000] {
        let script = crowd(count, "DelayedStart Update FixedUpdate FixedPostUpdate PostUpdate");
        with_engine(&script, |s, engine, _| {
            let crowd: Vec<lua_safe::Owned<Table>> = s.global("crowd")?;
            let wall: Local<Table> = s.create_table()?;
            let collisions: Vec<_> = crowd.iter().map(|member| (member, wall, 0)).collect();
            let mut buffer = DrawBuffer::<Label>::new(s, engine.hooks())?;
            ENTRIES.set(0);
            // SAFETY: the hook only reads.
            unsafe { sys::lua_sethook(s.raw_state(), Some(count_entry), sys::LUA_MASKCALL, 0) };

            engine.step(s, FRAME)?;
            assert_eq!(ENTRIES.get(), 4);
            engine.hooks().collide(s, &collisions)?;
            buffer.draw(s)?;
            assert_eq!((ENTRIES.get(), s.global::<usize>("calls")?), (6, 9 * count));
            Ok(())
        });
    }
}

#[test]
fn a_method_that_is_missing_costs_nothing_per_frame() {
    let work = [10, 10_000].map(|count| {
        let mut work = 0;
        with_engine(&crowd(count, ""), |s, engine, _| {
            s.collect_garbage()?;
            s.set_collector_running(false);
            engine.step(s, FRAME)?;
            work = s.as_one_call(|s: &mut Scope| engine.step(s, FRAME).map(|()| s.work_done()))?;
            Ok(())
        });
        work
    });
    assert!(work[0] > 0 && work[0] == work[1], "{work:?}");
}
