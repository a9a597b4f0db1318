//! The order in which mods load.

use super::manifest::Manifest;
use std::collections::{BTreeMap, BTreeSet};

/// A longer cycle is shown in part.
const NAMES_SHOWN: usize = 12;

/// One mod's place in the order.
pub(super) struct Step<'a> {
    pub(super) name: &'a str,
    /// The cycle of required dependencies that it is in, as text.
    pub(super) cycle: Option<String>,
}

/// For each mod without a place yet, the mods that it still waits for, and whether each is optional.
type Waiting<'a> = BTreeMap<&'a str, BTreeMap<&'a str, bool>>;

/// Each mod comes after its dependencies, and of those that could come next, the first by name does.
/// An optional dependency that closes a cycle is ignored. The names must differ.
pub(super) fn load_order<'a>(manifests: &[&'a Manifest]) -> Vec<Step<'a>> {
    let mut waiting: Waiting<'a> =
        manifests.iter().map(|it| (&*it.name, BTreeMap::new())).collect();
    let mut users: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut ready = BTreeSet::new();
    for manifest in manifests {
        let present = manifest.dependencies.iter().filter(|it| waiting.contains_key(&*it.name));
        let present: BTreeMap<_, _> = present.map(|it| (&*it.name, it.is_optional)).collect();
        present.keys().for_each(|name| users.entry(name).or_default().push(&manifest.name));
        ready.extend(present.is_empty().then_some(&*manifest.name));
        waiting.insert(&manifest.name, present);
    }

    let (mut steps, mut cycles) = (Vec::new(), BTreeMap::new());
    while let Some((&first, _)) = waiting.first_key_value() {
        let Some(name) = ready.pop_first() else {
            let cycle = cycle_from(&waiting, first);
            let edges = cycle.iter().copied().zip(cycle.iter().copied().cycle().skip(1));
            if let Some((user, used)) = edges.filter(|(user, used)| waiting[user][used]).min() {
                stop_waiting(&mut waiting, &mut ready, user, used);
            } else {
                let text = describe(&cycle);
                cycles.extend(cycle.iter().map(|name| (*name, text.clone())));
                ready.extend(cycle);
            }
            continue;
        };
        waiting.remove(name);
        steps.push(Step { name, cycle: cycles.remove(name) });
        for user in users.remove(name).unwrap_or_default() {
            stop_waiting(&mut waiting, &mut ready, user, name);
        }
    }
    steps
}

fn stop_waiting<'a>(
    waiting: &mut Waiting<'a>,
    ready: &mut BTreeSet<&'a str>,
    user: &'a str,
    used: &str,
) {
    if let Some(rest) = waiting.get_mut(user) {
        rest.remove(used);
        ready.extend(rest.is_empty().then_some(user));
    }
}

/// When every mod waits for another, following them from any one leads into a cycle.
fn cycle_from<'a>(waiting: &Waiting<'a>, start: &'a str) -> Vec<&'a str> {
    let (mut path, mut places) = (Vec::new(), BTreeMap::new());
    let mut name = start;
    while !places.contains_key(name) {
        places.insert(name, path.len());
        path.push(name);
        let next = waiting[name].iter().min_by_key(|(_, is_optional)| **is_optional);
        name = next.expect("a mod that waits for none is ready").0;
    }
    path.split_off(places[name])
}

fn describe(cycle: &[&str]) -> String {
    let mut names: Vec<&str> = cycle.iter().copied().take(NAMES_SHOWN).collect();
    names.extend((cycle.len() > NAMES_SHOWN).then_some("..."));
    names.push(cycle[0]);
    names.join(" -> ")
}
