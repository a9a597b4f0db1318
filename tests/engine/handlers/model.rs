//! Random handlers that add, remove, nest, fail and destroy, against plain lists.

use crate::support::{FRAME, with_engine};
use lua_safe::{Function, Local, Table, ToLua};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PROGRAMS: usize = 8;
/// After this many, handlers only log themselves, so that every case ends.
const RUNS: i32 = 120;

#[derive(Clone, Copy, Debug, ToLua)]
enum Kind {
    Add,
    Remove,
    Call,
    Subscribe,
    Unsubscribe,
    UnsubscribeAll,
    Send,
    Create,
    Destroy,
    Fail,
}

#[derive(Clone, Copy, Debug, ToLua)]
struct Action {
    kind: Kind,
    set: usize,
    name: usize,
    who: usize,
    sender: Option<usize>,
    program: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum List {
    Hook { set: usize, name: usize },
    Event { sender: Option<usize>, name: usize },
}

#[derive(Clone, Copy)]
struct Entry {
    id: usize,
    list: List,
    who: usize,
    program: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Alive,
    Stopping,
    Gone,
}

#[derive(Default)]
struct Model {
    programs: Vec<Vec<Action>>,
    runs: i32,
    log: Vec<String>,
    entries: Vec<Entry>,
    ids: usize,
    objects: Vec<(Life, usize)>,
}

impl Model {
    fn run(&mut self, label: &str, who: usize, program: usize) {
        self.log.push(format!("{label}{who}>{program}"));
        self.runs += 1;
        if self.runs <= RUNS {
            self.play(&self.programs[program].clone());
        }
    }

    fn play(&mut self, program: &[Action]) {
        for action in program {
            let Action { set, name, program, .. } = *action;
            let who = action.who % self.objects.len();
            let sender = action.sender.map(|sender| sender % self.objects.len());
            let (hook, event) = (List::Hook { set, name }, List::Event { sender, name });
            let is_gone = |who: usize| self.objects[who].0 == Life::Gone;
            match action.kind {
                Kind::Add if !is_gone(who) => self.add(hook, who, program),
                Kind::Subscribe if !is_gone(who) && !sender.is_some_and(is_gone) => {
                    self.add(event, who, program);
                }
                Kind::Add | Kind::Subscribe => {}
                Kind::Remove => self.entries.retain(|entry| (entry.list, entry.who) != (hook, who)),
                Kind::Unsubscribe => self.entries.retain(|entry| {
                    let has_name = matches!(entry.list, List::Event { name: it, .. } if it == name);
                    entry.who != who || !(entry.list == event || (sender.is_none() && has_name))
                }),
                Kind::UnsubscribeAll => self
                    .entries
                    .retain(|entry| entry.who != who || matches!(entry.list, List::Hook { .. })),
                Kind::Call => self.dispatch("hook", &[hook]),
                Kind::Send => self.dispatch("event", &[event, List::Event { sender: None, name }]),
                Kind::Create => self.objects.push((Life::Alive, program)),
                Kind::Destroy => self.destroy(who),
                Kind::Fail => return,
            }
        }
    }

    fn add(&mut self, list: List, who: usize, program: usize) {
        self.ids += 1;
        match self.entries.iter_mut().find(|entry| (entry.list, entry.who) == (list, who)) {
            Some(entry) => entry.program = program,
            None => self.entries.push(Entry { id: self.ids, list, who, program }),
        }
    }

    fn dispatch(&mut self, label: &str, lists: &[List]) {
        let of = |list| self.entries.iter().filter(move |entry| entry.list == list);
        let due: Vec<usize> = lists.iter().copied().flat_map(of).map(|entry| entry.id).collect();
        let mut done = Vec::new();
        for id in due {
            let entry = self.entries.iter().find(|entry| entry.id == id).copied();
            if let Some(entry) = entry.filter(|entry| !done.contains(&entry.who)) {
                done.push(entry.who);
                self.run(label, entry.who, entry.program);
            }
        }
    }

    fn destroy(&mut self, who: usize) {
        let (Life::Alive, program) = self.objects[who] else { return };
        self.objects[who].0 = Life::Stopping;
        self.run("stop", who, program);
        self.objects[who].0 = Life::Gone;
        self.entries.retain(|entry| {
            entry.who != who
                && !matches!(entry.list, List::Event { sender, .. } if sender == Some(who))
        });
    }

    fn update(&mut self) {
        for who in 0..self.objects.len() {
            if let (Life::Alive, program) = self.objects[who] {
                self.run("update", who, program);
            }
        }
    }
}

fn actions(most: usize) -> impl Strategy<Value = Vec<Action>> {
    use Kind::*;
    let kinds = vec![
        Add,
        Add,
        Add,
        Add,
        Remove,
        Call,
        Call,
        Subscribe,
        Subscribe,
        Subscribe,
        Subscribe,
        Unsubscribe,
        UnsubscribeAll,
        Send,
        Send,
        Create,
        Destroy,
        Fail,
    ];
    let sender = proptest::option::of(0..2_usize);
    let parts =
        (proptest::sample::select(kinds), 0..2_usize, 0..2_usize, 0..12_usize, sender, 0..PROGRAMS);
    let action = parts.prop_map(|(kind, set, name, who, sender, program)| Action {
        kind,
        set,
        name,
        who,
        sender,
        program,
    });
    proptest::collection::vec(action, 0..most)
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn dispatch_agrees_with_plain_lists(
        programs in proptest::collection::vec(actions(7), PROGRAMS),
        frames in proptest::collection::vec(actions(20), 1..6),
    ) {
        let objects = (0..4).map(|program| (Life::Alive, program)).collect();
        let mut model = Model { programs: programs.clone(), objects, ..Model::default() };
        with_engine("", |s, engine, failures| {
            let player = s.compile(include_str!("model.lua"))?;
            let (play, log): (Local<Function>, Local<Table>) = s.call(player, (programs, RUNS))?;
            for frame in &frames {
                s.run_function(play, frame)?;
                engine.step(s, FRAME)?;
                model.play(frame);
                model.update();
            }
            assert_eq!(s.read::<Vec<String>>(log)?, model.log);
            assert!(failures.take().iter().all(|report| report.contains("on purpose")));
            Ok(())
        });
    }
}
