//! The scripts' own values, the collector, and the size of a snapshot.

use super::{collect, run};
use crate::assert_fails;
use lua_safe::{Budget, Lua, Result, sys};
use std::ffi::c_void;

/// Each `step()` changes much of the heap, and gives all that a script can tell of it.
const WORLD: &str = "
    local weak, keys, big, log, count = setmetatable({}, { __mode = 'v' }), {}, {}, {}, 0
    local walker = coroutine.wrap(function()
        for round = 1, math.huge do
            pcall(function() for key in pairs({ [{}] = 1, [{}] = 2, x = 3 }) do coroutine.yield(round) end end)
        end
    end)
    function step()
        count = count + 1
        for i = 1, 30 do weak[math.random(50)] = { i } end
        for i = 1, math.random(100) do big[#big + 1] = ('x'):rep(math.random(700)) end
        if count % 5 == 0 then big = {} end
        keys[{}] = count
        getmetatable(newproxy(true)).__gc = function() log[#log + 1] = count end
        local seen = { walker(), collectgarbage('count'), #log, log[#log] or 0 }
        for key in pairs(weak) do seen[#seen + 1] = key end
        for _, value in pairs(keys) do seen[#seen + 1] = value end
        return table.concat(seen, ' ')
    end";

fn step(lua: &mut Lua) -> String {
    lua.scope().call_global("step", ()).unwrap()
}

#[test]
fn even_the_collector_goes_on_as_it_would_have() -> Result<()> {
    let (mut straight, mut lua) = (Lua::new()?, Lua::new()?);
    run(&mut straight, WORLD);
    run(&mut lua, WORLD);
    let expected: Vec<String> = (0..40).map(|_| step(&mut straight)).collect();
    let mut snapshots = Vec::new();
    for expected in &expected {
        snapshots.push(lua.snapshot()?);
        assert_eq!(step(&mut lua), *expected);
    }
    for from in [3, 39, 0, 17, 17, 30, 8] {
        lua.restore(&snapshots[from])?;
        for expected in expected[from..].iter().take(8) {
            assert_eq!(step(&mut lua), *expected, "from {from}");
        }
    }
    Ok(())
}

#[test]
fn memory_that_was_given_back_is_there_again() -> Result<()> {
    let mut lua = Lua::new()?;
    run(&mut lua, "all = {} for i = 1, 40000 do all[i] = { i } end");
    let full = lua.snapshot()?;
    run(&mut lua, "all = nil");
    collect(&mut lua);
    collect(&mut lua);
    let empty = lua.snapshot()?;
    for _ in 0..2 {
        run(&mut lua, "other = {} for i = 1, 3000 do other[i] = ('y'):rep(i % 900) .. i end");
        lua.restore(&full)?;
        run(&mut lua, "assert(not other) for i = 1, 40000 do assert(all[i][1] == i) end");
        lua.restore(&empty)?;
        run(&mut lua, "assert(not all and not other)");
    }
    Ok(())
}

#[test]
fn a_snapshot_is_at_most_half_again_as_large_as_the_heap() -> Result<()> {
    let heaps = [
        "for i = 1, 20000 do all[i] = { x = i, y = i } end",
        "for i = 1, 20000 do all[i] = tostring(1e7 + i) end",
        "for i = 1, 60000 do all[i] = { i } end
         local few = {} for i = 1, #all, 64 do few[#few + 1] = all[i] end all = few",
    ];
    for heap in heaps {
        let mut lua = Lua::new()?;
        run(&mut lua, &format!("all = {{}} {heap}"));
        collect(&mut lua);
        let (size, used) = (lua.snapshot()?.size(), lua.scope().memory_used());
        // Without the pool, as memory checkers build it, each block has a record of its own.
        let most =
            if option_env!("CFLAGS").is_some_and(|it| it.contains("NO_POOL")) { 4 } else { 3 };
        assert!(used <= size && 2 * size <= most * used, "{size} for {used}: {heap}");
    }
    Ok(())
}

#[test]
fn limits_stay_as_the_host_has_set_them() -> Result<()> {
    let mut lua = Lua::builder().memory_limit(8 << 20).build()?;
    let before = lua.snapshot()?;
    lua.scope().set_memory_limit(1 << 20);
    lua.scope().set_budget(Budget::Work(5000));
    lua.restore(&before)?;
    assert_fails(lua.scope().run("return ('x'):rep(2e6)"), &["not enough memory"]);
    assert_fails(lua.scope().run("while true do end"), &["time limit"]);
    Ok(())
}

#[test]
fn a_snapshot_belongs_to_its_state_and_may_outlive_it() -> Result<()> {
    let (mut one, mut other) = (Lua::new()?, Lua::new()?);
    run(&mut other, "x = 1");
    let snapshot = one.snapshot()?;
    assert_fails(other.restore(&snapshot), &["another state"]);
    assert_fails(other.inspect(&snapshot, |_| Ok(())), &["another state"]);
    run(&mut other, "assert(x == 1)");
    drop(one);
    std::thread::spawn(move || drop(snapshot)).join().unwrap();
    Ok(())
}

#[test]
fn inspecting_leaves_the_present_as_it_is() -> Result<()> {
    let mut lua = Lua::new()?;
    run(&mut lua, "x = 1");
    let old = lua.snapshot()?;
    run(&mut lua, "x = 2");
    assert_eq!(lua.inspect(&old, |s| s.eval::<i32>("x = x + 10 return x"))?, 11);
    run(&mut lua, "assert(x == 2)");
    lua.restore(&old)?;
    run(&mut lua, "assert(x == 1)");
    Ok(())
}

#[test]
fn forgotten_guards_do_no_harm() -> Result<()> {
    let mut lua = Lua::new()?;
    let bare = lua.snapshot()?;
    let mut s = lua.scope();
    s.create("left on the stack")?;
    std::mem::forget(s);
    let with_slot = lua.snapshot()?;
    for snapshot in [&bare, &with_slot, &bare] {
        lua.restore(snapshot)?;
        for other in [&bare, &with_slot] {
            assert_eq!(lua.inspect(other, |s| s.eval::<String>("return 'a' .. 1"))?, "a1");
        }
        collect(&mut lua);
    }
    Ok(())
}

#[test]
fn an_allocator_can_be_wrapped_between_snapshots() -> Result<()> {
    unsafe extern "C" fn wrapper(
        plain: *mut c_void,
        block: *mut c_void,
        old: usize,
        new: usize,
    ) -> *mut c_void {
        // SAFETY: it is the state's own allocator, which takes no data.
        unsafe { (*plain.cast::<sys::lua_Alloc>())(std::ptr::null_mut(), block, old, new) }
    }
    let mut lua = Lua::new()?;
    run(&mut lua, "all = {} for i = 1, 300 do all[i] = { i } end");
    let unwrapped = lua.snapshot()?;
    let l = lua.scope().raw_state();
    // SAFETY: the wrapper passes everything on, and what it points to outlives the state.
    let plain = unsafe { Box::into_raw(Box::new(sys::lua_getallocf(l, std::ptr::null_mut()))) };
    // SAFETY: as above.
    unsafe { sys::lua_setallocf(l, wrapper, plain.cast()) };
    run(&mut lua, "for i = 1, 300 do all[i] = { -i } end");
    let wrapped = lua.snapshot()?;
    for (snapshot, sign) in [(&unwrapped, 1), (&wrapped, -1), (&unwrapped, 1)] {
        lua.restore(snapshot)?;
        run(&mut lua, &format!("for i = 1, 300 do assert(all[i][1] == {sign} * i) end all = nil"));
        collect(&mut lua);
    }
    drop(lua);
    // SAFETY: the state is closed.
    drop(unsafe { Box::from_raw(plain) });
    Ok(())
}

#[test]
fn two_snapshots_are_told_apart_by_their_first_difference() -> Result<()> {
    let mut lua = Lua::new()?;
    run(&mut lua, "units = { { hp = 10 }, { hp = 7 } }");
    let checksum = lua.scope().checksum()?;
    let (before, same) = (lua.snapshot()?, lua.snapshot()?);
    run(&mut lua, "units[2].hp = 6");
    let after = lua.snapshot()?;
    assert_eq!(lua.checksum_of(&before)?, checksum);
    assert_ne!(lua.checksum_of(&after)?, checksum);
    assert_eq!(lua.first_difference(&before, &same)?, None);
    assert_eq!(lua.first_difference(&before, &after)?.unwrap().path, "units[2].hp");
    Ok(())
}
