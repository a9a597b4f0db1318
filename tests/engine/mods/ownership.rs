//! The rules of ownership, against generated programs. Each action passes through a chain of
//! functions of the game and of three mods, and then registers or removes something.

use super::add_mod;
use crate::support::{said, with_engine};
use lua_safe::{Chunk, ToLua};
use proptest::prelude::*;
use proptest::sample::select;

const GAME: usize = 0;
const OWNERS: usize = 4;
const STEPS: &[&str] = &[
    "call",
    "tail_call",
    "protected",
    "coroutine",
    "callback",
    "metamethod",
    "loadstring",
    "module",
    "setfenv",
];
const LAST_STEPS: &[&str] =
    &["hook", "object_hook", "event", "object_event", "task", "remove", "remove"];

#[derive(Clone, Debug, ToLua)]
struct Step {
    owner: usize,
    step: String,
}

#[derive(Clone, Debug)]
struct Action {
    path: Vec<Step>,
    last_step: &'static str,
    /// Whose function the handler is.
    author: usize,
    /// The earlier action whose key a removal names.
    target: usize,
}

/// A handler, as the rules have it.
struct Registered {
    key: usize,
    owner: usize,
    caller: usize,
    is_task: bool,
}

fn action() -> impl Strategy<Value = Action> {
    let step =
        (0..OWNERS, select(STEPS)).prop_map(|(owner, step)| Step { owner, step: step.into() });
    (proptest::collection::vec(step, 0..5), select(LAST_STEPS), 0..OWNERS, 0..1000_usize)
        .prop_map(|(path, last_step, author, target)| Action { path, last_step, author, target })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: proptest::test_runner::RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn handlers_belong_to_whom_the_rules_say(actions in proptest::collection::vec(action(), 1..40)) {
        let host = "api, Player = {}, ScriptObject() player = CreateScriptObject('Player')";
        with_engine(host, |s, engine, _| {
            let steps = s.compile(include_str!("ownership.lua"))?;
            s.run_function(steps, GAME)?;
            let mut mods = Vec::new();
            for owner in 1..OWNERS {
                let environment = add_mod(s, engine, &format!("mod{owner}"))?;
                let steps = s.compile(Chunk::new(include_str!("ownership.lua")).environment(&environment))?;
                s.run_function(steps, owner)?;
                mods.push(environment);
            }

            let mut model: Vec<Registered> = Vec::new();
            for (index, Action { path, last_step, author, target }) in actions.iter().enumerate() {
                let caller = path.iter().map(|step| step.owner).rfind(|it| *it != GAME).unwrap_or(GAME);
                let (is_task, is_removal) = (*last_step == "task", *last_step == "remove");
                let key = if is_removal { target % (index + 1) } else { index };
                // A task's function is the game's, and so is what it calls.
                let author = if is_task { GAME } else { *author };
                s.call_global::<()>("play", (path.clone(), *last_step, key, author))?;
                if is_removal {
                    let may_remove = |it: &Registered| it.owner == caller || (caller, it.caller) == (GAME, GAME);
                    model.retain(|it| it.is_task || it.key != key || !may_remove(it));
                } else {
                    let owner = if author == GAME { caller } else { author };
                    model.push(Registered { key, owner, caller, is_task });
                }
            }

            for ended in 0..OWNERS {
                if ended != GAME {
                    engine.uninstall(s, &mods[ended - 1])?;
                    model.retain(|it| it.owner != ended);
                }
                s.call_global::<()>("ping", actions.len())?;
                let mut heard: Vec<usize> = said(s).split_whitespace().map(|key| key.parse().unwrap()).collect();
                heard.sort_unstable();
                assert_eq!(heard, model.iter().map(|it| it.key).collect::<Vec<_>>(), "up to mod {ended} ended");
            }
            Ok(())
        });
    }
}
