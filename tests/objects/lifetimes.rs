//! Random lives of objects, checked against a model.

use lua_safe::object::Taken;
use lua_safe::{Class, Lua, Result, UserData, object_conversions, sys};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::sync::{Arc, Mutex};

const SLOTS: usize = 4;

/// How often each value has been dropped.
type Drops = Arc<Mutex<Vec<u32>>>;

struct Tracked {
    id: usize,
    drops: Drops,
}

impl Tracked {
    fn new(drops: &Drops) -> Tracked {
        let mut counts = drops.lock().unwrap();
        counts.push(0);
        Tracked { id: counts.len() - 1, drops: Arc::clone(drops) }
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        self.drops.lock().unwrap()[self.id] += 1;
    }
}

impl UserData for Tracked {
    const NAME: &str = "Tracked";

    fn declare(class: &mut Class<Self>) {
        class
            .constructor(|Taken(value): Taken<Tracked>| value)
            .method("pair", |a: &mut Tracked, b: &Tracked| (a.id, b.id))
            .read_only_field("id", |value| &value.id)
            .extensible();
    }
}
object_conversions!(Tracked);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    Collector,
    New,
    Host,
}

#[derive(Clone, Debug)]
enum Step {
    Create(usize, Owner),
    Copy(usize, usize),
    Clear(usize),
    /// The first holds the second in an extra field.
    Hold(usize, usize),
    Pair(usize, usize),
    Delete(usize),
    Take(usize),
    Unshare(usize),
    Collect,
}

fn step() -> impl Strategy<Value = Step> {
    let (one, two) = (0..SLOTS, (0..SLOTS, 0..SLOTS));
    let owner = prop::sample::select(vec![Owner::Collector, Owner::New, Owner::Host]);
    prop_oneof![
        4 => (one.clone(), owner).prop_map(|(slot, owner)| Step::Create(slot, owner)),
        1 => two.clone().prop_map(|(a, b)| Step::Copy(a, b)),
        2 => one.clone().prop_map(Step::Clear),
        2 => two.clone().prop_map(|(a, b)| Step::Hold(a, b)),
        2 => two.prop_map(|(a, b)| Step::Pair(a, b)),
        1 => one.clone().prop_map(Step::Delete),
        1 => one.clone().prop_map(Step::Take),
        1 => one.prop_map(Step::Unshare),
        2 => Just(Step::Collect),
    ]
}

struct Modelled {
    owner: Owner,
    has_ended: bool,
    holds: Option<usize>,
    shared: Option<Arc<Mutex<Tracked>>>,
}

/// The values that must not have been dropped.
fn reachable(objects: &[Modelled], slots: &[Option<usize>]) -> Vec<bool> {
    let is_root = |id: &usize| objects[*id].owner == Owner::New || objects[*id].shared.is_some();
    let mut found = vec![false; objects.len()];
    let mut next: Vec<_> =
        (0..objects.len()).filter(is_root).chain(slots.iter().flatten().copied()).collect();
    while let Some(id) = next.pop() {
        if !objects[id].has_ended && !std::mem::replace(&mut found[id], true) {
            next.extend(objects[id].holds);
        }
    }
    found
}

fn live(steps: &[Step]) -> Result<()> {
    let drops = Drops::default();
    let (mut objects, mut slots) = (Vec::<Modelled>::new(), [None; SLOTS]);
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class::<Tracked>()?;
    s.register("take", |_: Taken<Tracked>| ())?;
    // SAFETY: it only reads the top of a live thread.
    let top = |s: &lua_safe::Scope| unsafe { sys::lua_gettop(s.raw_state()) };
    let start = top(&s);
    for step in steps {
        let alive = |slot: usize| slots[slot].filter(|id: &usize| !objects[*id].has_ended);
        match *step {
            Step::Create(slot, owner) => {
                let (name, value) = (format!("v{slot}"), Tracked::new(&drops));
                slots[slot] = Some(value.id);
                let mut shared = None;
                match owner {
                    Owner::Host => {
                        s.set_global(&name, &*shared.insert(Arc::new(Mutex::new(value))))?
                    }
                    _ => s.set_global(&name, value)?,
                }
                if owner == Owner::New {
                    s.run(format!("{name} = Tracked:new({name})"))?;
                }
                objects.push(Modelled { owner, has_ended: false, holds: None, shared });
            }
            Step::Copy(to, from) => {
                s.run(format!("v{to} = v{from}"))?;
                slots[to] = slots[from];
            }
            Step::Clear(slot) => {
                s.run(format!("v{slot} = nil"))?;
                slots[slot] = None;
            }
            Step::Hold(a, b) => {
                assert_eq!(s.run(format!("v{a}.held = v{b}")).is_ok(), alive(a).is_some());
                alive(a).into_iter().for_each(|id| objects[id].holds = slots[b]);
            }
            Step::Pair(a, b) => {
                let expected = alive(a).zip(alive(b)).filter(|(a, b)| a != b);
                assert_eq!(s.eval(format!("return v{a}:pair(v{b})")).ok(), expected);
            }
            Step::Delete(slot) | Step::Take(slot) => {
                let call = if let Step::Take(_) = step { "take" } else { "Tracked.delete" };
                let ends = alive(slot).filter(|id| objects[*id].owner != Owner::Host);
                assert_eq!(s.run(format!("{call}(v{slot})")).is_ok(), ends.is_some());
                if let Some(id) = ends {
                    objects[id].has_ended = true;
                    assert_eq!(drops.lock().unwrap()[id], 1);
                }
            }
            Step::Unshare(slot) => slots[slot].into_iter().for_each(|id| objects[id].shared = None),
            Step::Collect => s.collect_garbage()?,
        }
        assert_eq!(top(&s), start);
        let counts = drops.lock().unwrap().clone();
        for (count, is_reachable) in counts.into_iter().zip(reachable(&objects, &slots)) {
            match step {
                Step::Collect => assert_eq!(count, u32::from(!is_reachable)),
                _ => assert!(count <= u32::from(!is_reachable)),
            }
        }
        let undeleted = objects.iter().filter(|it| it.owner == Owner::New && !it.has_ended).count();
        assert_eq!(s.undeleted_objects()?.len(), undeleted);
    }
    drop(s);
    drop((lua, objects));
    assert!(drops.lock().unwrap().iter().all(|count| *count == 1));
    Ok(())
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_value_is_dropped_exactly_once_and_never_early(steps in prop::collection::vec(step(), 1..50)) {
        live(&steps)?;
    }
}
