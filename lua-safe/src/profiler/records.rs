//! Adds the samples up as they come.

use super::functions::{COLLECTOR, ENGINE, Functions, LEFT_OUT, escaped};
use super::profile::{Cost, Place, Profile};
use crate::Owner;
use crate::debug::sampling::{Call, CallKind, Recorder, Stack};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Of a deeper stack, this many calls are kept at each end.
const KEPT_CALLS: usize = 128;
/// When the stacks have this many calls together, new ones keep only their innermost function.
const MOST_CALLS: usize = 2_000_000;
/// Beyond this many, new places count as one.
const MOST_PLACES: usize = 500_000;

pub(super) struct Records(Mutex<Inner>);

struct Inner {
    functions: Functions,
    /// The names of the mods, which a new run of a mod shares with the old. The game has none.
    mods: Vec<Option<String>>,
    owners: HashMap<Owner, u32>,
    places: Vec<(Arc<Place>, Duration)>,
    numbers: HashMap<Arc<Place>, u32>,
    calls: usize,
    /// The place that is being put together.
    draft: Place,
    /// The time of each handler and its mod: in this frame, and in the last.
    frame: HashMap<(u32, u32), Duration>,
    last_frame: HashMap<(u32, u32), Duration>,
}

impl Records {
    pub(super) fn new(functions: Functions) -> Records {
        let left_out = Place { functions: vec![LEFT_OUT], ..Place::default() };
        Records(Mutex::new(Inner {
            functions,
            mods: vec![None],
            owners: HashMap::new(),
            places: vec![(Arc::new(left_out), Duration::ZERO)],
            numbers: HashMap::new(),
            calls: 0,
            draft: Place::default(),
            frame: HashMap::new(),
            last_frame: HashMap::new(),
        }))
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn profile(&self) -> Profile {
        let inner = self.lock();
        let places = inner.places.iter().filter(|(_, time)| !time.is_zero()).cloned().collect();
        Profile { functions: inner.functions.all.clone(), mods: inner.mods.clone(), places }
    }

    pub(super) fn clear(&self) {
        self.lock().places.iter_mut().for_each(|(_, time)| *time = Duration::ZERO);
    }

    pub(super) fn end_frame(&self) {
        let inner = &mut *self.lock();
        std::mem::swap(&mut inner.frame, &mut inner.last_frame);
        inner.frame.clear();
    }

    pub(super) fn last_frame(&self) -> Vec<Cost> {
        let inner = self.lock();
        Cost::sorted(inner.last_frame.iter().map(|(&(function, of_mod), &time)| Cost {
            name: inner.functions.all[function as usize].label.clone(),
            mod_name: inner.mods[of_mod as usize].clone(),
            time,
            own_time: time,
        }))
    }
}

impl Inner {
    fn mod_number(&mut self, stack: &Stack<'_>, owner: Owner) -> u32 {
        if owner == Owner::GAME {
            return 0;
        }
        *self.owners.entry(owner).or_insert_with(|| {
            let name = stack.owner_name(owner).unwrap_or_else(|| format!("#{}", owner.index()));
            let name = Some(escaped(name.as_bytes()));
            self.mods.iter().position(|known| *known == name).unwrap_or_else(|| {
                self.mods.push(name);
                self.mods.len() - 1
            }) as u32
        })
    }

    /// Adds calls to the draft, outermost first. The engine's own show only while they are innermost,
    /// and a function that calls itself shows once.
    fn add_calls<'a>(&mut self, calls: impl Iterator<Item = Call<'a>>) {
        let mut is_under_engine = false;
        for call in calls {
            let is_private = call.kind() == CallKind::Private;
            let is_engines = is_private
                || (is_under_engine && call.kind() != CallKind::Script && !call.is_registered());
            let number = if is_engines { ENGINE } else { self.functions.number(&call) };
            is_under_engine = is_private;
            let functions = &mut self.draft.functions;
            functions.pop_if(|last| *last == ENGINE);
            functions.pop_if(|last| *last == number);
            functions.push(number);
            if call.kind() == CallKind::Script && number != LEFT_OUT {
                self.draft.line =
                    Some((functions.len() - 1, call.line())).filter(|(_, line)| *line > 0);
            }
        }
    }

    fn draft(&mut self, stack: &Stack<'_>) {
        self.draft.functions.clear();
        (self.draft.of_mod, self.draft.line) = (self.mod_number(stack, stack.owner()), None);
        if stack.count() <= 2 * KEPT_CALLS {
            self.add_calls(stack.outermost_first());
        } else {
            self.add_calls(stack.outermost_first().take(KEPT_CALLS));
            self.draft.functions.push(LEFT_OUT);
            let innermost: Vec<_> = stack.innermost_first().take(KEPT_CALLS).collect();
            self.add_calls(innermost.into_iter().rev());
        }
        if stack.is_collecting() {
            self.draft.functions.push(COLLECTOR);
        } else if self.draft.functions.is_empty() {
            self.draft.functions.push(ENGINE);
        }
    }

    fn draft_number(&mut self) -> u32 {
        if let Some(number) = self.numbers.get(&self.draft) {
            return *number;
        }
        let (start, line) = self.draft.line.unwrap_or((self.draft.functions.len() - 1, 0));
        if self.calls > MOST_CALLS && start > 1 {
            self.draft.functions.splice(..start, [LEFT_OUT]);
            self.draft.line = self.draft.line.and(Some((1, line)));
            return self.draft_number();
        }
        if self.places.len() >= MOST_PLACES {
            return 0;
        }
        let (place, number) = (Arc::new(self.draft.clone()), self.places.len() as u32);
        self.calls += place.functions.len();
        self.places.push((Arc::clone(&place), Duration::ZERO));
        self.numbers.insert(place, number);
        number
    }
}

impl Recorder for Records {
    fn locate(&self, stack: &Stack<'_>) -> u32 {
        let mut inner = self.lock();
        inner.draft(stack);
        inner.draft_number()
    }

    fn add(&self, place: u32, time: Duration) {
        self.lock().places[place as usize].1 += time;
    }

    fn add_to_handler(&self, stack: &Stack<'_>, time: Duration) {
        let Some(handler) = stack.outermost_script() else { return };
        let mut inner = self.lock();
        let key = (inner.functions.number(&handler), inner.mod_number(stack, handler.owner()));
        *inner.frame.entry(key).or_default() += time;
    }
}
