//! A callback lives exactly as long as Lua can call it, and is dropped once.

use lua_safe::{Function, Local, Lua, Owned, Result, Scope};
use proptest::prelude::*;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

type Log = Arc<Mutex<Vec<usize>>>;

/// Writes its id to the log when it is dropped.
struct Tracked(usize, Log);

impl Drop for Tracked {
    fn drop(&mut self) {
        self.1.lock().unwrap().push(self.0);
    }
}

fn tracked(s: &mut Scope, id: usize, log: &Log) -> Result<Owned<Function>> {
    let (mut s, value) = (s.scope(), Tracked(id, Arc::clone(log)));
    let function = s.create_function(move || {
        let whole = &value;
        whole.0
    })?;
    s.keep(function)
}

#[derive(Clone, Debug)]
enum Op {
    /// Makes a new callback, and keeps it in this slot of the host's.
    Make(usize),
    Give {
        host: usize,
        script: usize,
    },
    DropInHost(usize),
    DropInScript(usize),
    /// Leaves a script's slot to a finalizer, which puts its function back.
    Resurrect(usize),
    Step,
    Collect,
}

fn op() -> impl Strategy<Value = Op> {
    let slot = || 0..4_usize;
    prop_oneof![
        3 => slot().prop_map(Op::Make),
        3 => (slot(), slot()).prop_map(|(host, script)| Op::Give { host, script }),
        2 => slot().prop_map(Op::DropInHost),
        1 => slot().prop_map(Op::DropInScript),
        1 => slot().prop_map(Op::Resurrect),
        1 => Just(Op::Step),
        1 => Just(Op::Collect),
    ]
}

const SCRIPT: &str = "
    slots = {}
    function put(slot, f) slots[slot] = f end
    function ask(slot) return slots[slot] and slots[slot]() end
    local function bury(slot)
      local f = slots[slot]
      slots[slot] = nil
      getmetatable(newproxy(true)).__gc = function() slots[slot] = f end
    end
    function resurrect(slot) coroutine.wrap(bury)(slot) collectgarbage() end";

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn every_closure_is_dropped_once_and_never_early(ops in prop::collection::vec(op(), 1..40)) {
        let (log, mut made) = (Log::default(), 0);
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        s.run(SCRIPT)?;
        let mut in_host: [Option<(usize, Owned<Function>)>; 4] = Default::default();
        let mut in_script: [Option<usize>; 4] = Default::default();
        for op in &ops {
            match *op {
                Op::Make(slot) => {
                    in_host[slot] = Some((made, tracked(&mut s, made, &log)?));
                    made += 1;
                }
                Op::Give { host, script } => {
                    s.run_global("put", (script, in_host[host].as_ref().map(|kept| &kept.1)))?;
                    in_script[script] = in_host[host].as_ref().map(|kept| kept.0);
                }
                Op::DropInHost(slot) => in_host[slot] = None,
                Op::DropInScript(slot) => {
                    s.run_global("put", slot)?;
                    in_script[slot] = None;
                }
                Op::Resurrect(slot) => s.call_global("resurrect", slot)?,
                Op::Step => drop(s.collect_garbage_for(std::time::Duration::ZERO)?),
                Op::Collect => (0..2).try_for_each(|_| s.collect_garbage())?,
            }

            for (slot, id) in in_script.iter().enumerate() {
                prop_assert_eq!(s.call_global::<Option<usize>>("ask", slot)?, *id);
            }
            let callable: BTreeSet<usize> = in_host.iter().flatten().map(|kept| kept.0).chain(in_script.into_iter().flatten()).collect();
            let dropped = log.lock().unwrap().clone();
            prop_assert!(dropped.iter().all(|id| !callable.contains(id)), "dropped early");
            if let Op::Collect = op {
                prop_assert_eq!(dropped.len() + callable.len(), made, "kept too long");
            }
        }
        drop(s);
        drop(lua);
        let mut dropped = log.lock().unwrap().clone();
        dropped.sort_unstable();
        prop_assert_eq!(dropped, Vec::from_iter(0..made));
    }
}

#[test]
fn a_finalizer_can_call_a_callback_while_the_state_closes() -> Result<()> {
    let log = Log::default();
    let mut lua = Lua::new()?;
    let value = Tracked(2, Arc::clone(&log));
    lua.scope().register("note", move || {
        let whole = &value;
        whole.1.lock().unwrap().push(1);
    })?;
    lua.scope().run("last = newproxy(true) getmetatable(last).__gc = function() note() end")?;
    lua.close()?;
    assert_eq!(*log.lock().unwrap(), [1, 2]);
    Ok(())
}

#[test]
fn a_cycle_through_captures_is_collected() -> Result<()> {
    let log = Log::default();
    let mut lua = Lua::new()?;
    {
        let (mut s, value) = (lua.scope(), Tracked(1, Arc::clone(&log)));
        let table = s.create_table()?;
        let function: Local<Function> = s.create_function_with(table, move || {
            let whole = &value;
            whole.0
        })?;
        s.set(table, "f", function)?;
    }
    lua.scope().collect_garbage()?;
    assert_eq!(*log.lock().unwrap(), [1]);
    Ok(())
}

#[test]
fn a_drop_that_panics_reaches_the_host_and_spares_the_others() -> Result<()> {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new("bomb"));
        }
    }
    let log = Log::default();
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_collector_running(false);
    for id in 0..3 {
        let bomb = Bomb;
        s.scope().create_function(move || size_of_val(&bomb))?;
        tracked(&mut s, id, &log)?;
    }
    let panic = catch_unwind(AssertUnwindSafe(|| s.collect_garbage())).unwrap_err();
    assert_eq!((panic.downcast_ref(), log.lock().unwrap().len()), (Some(&"bomb"), 3));
    s.run("assert(true)")
}
