//! What writing and the checksum have in common: the roots, the names, and a state that stands still.

use super::catalog::Catalog;
use super::codecs::Setup;
use super::parts::Export;
use crate::raw::Place;
use crate::raw::graph::{Graph, Mode, Request, Values};
use crate::{Error, Local, Nil, Owner, Result, Scope, Table};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

pub(super) struct Survey<'s> {
    pub(super) setup: Arc<Setup>,
    pub(super) export: Export,
    pub(super) catalog: Catalog<'s>,
    stops: (Local<'s, Table>, Vec<bool>),
    /// The name and the root of each named handle.
    pub(super) handles: Vec<(String, u32)>,
    /// The description of each of the setup's parts.
    pub(super) parts: Vec<Vec<u8>>,
    /// The root of the table of marks. The anchored objects follow it.
    pub(super) marks: u32,
    pub(super) anchors: Vec<Owner>,
    /// How many objects have been given a number.
    pub(super) serial: u64,
}

pub(super) fn check_between_calls(s: &Scope<'_>) -> Result<()> {
    match s.is_in_callback() {
        true => Err(Error::misuse("a script is running, and this works only between calls")),
        false => Ok(()),
    }
}

/// The table in which `serde` notes what tables were made of.
pub(super) fn marks<'s>(_s: &mut Scope<'s>) -> Result<Option<Local<'s, Table>>> {
    #[cfg(feature = "serde")]
    return _s
        .registry_table(&_s.frame.state().classes.registry.marks, Some("k"))
        .and_then(|marks| _s.read(marks));
    #[cfg(not(feature = "serde"))]
    Ok(None)
}

/// Runs `work` with no limits and no finalizers, and so that no script can tell afterwards.
pub(super) fn with_survey<R>(
    s: &mut Scope<'_>,
    is_for_checksum: bool,
    work: impl for<'s> FnOnce(&mut Scope<'s>, &Survey<'s>) -> Result<R>,
) -> Result<R> {
    check_between_calls(s)?;
    s.frame.run_deferred();
    let (limit, serial) = (s.frame.memory_limit(), s.frame.exchange_serial(0));
    s.frame.exchange_serial(serial);
    s.frame.set_memory_limit(usize::MAX);
    let surveyed = |s: &mut Scope<'_>| {
        s.scope().switched_to(Owner::GAME, |s| {
            let survey = Survey::new(s, is_for_checksum, serial)?;
            work(s, &survey)
        })
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        s.without_finalizers(|s| s.aside(None, false, |s| surveyed(s)))
    }));
    s.frame.exchange_serial(serial);
    s.frame.set_memory_limit(limit);
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

impl<'s> Survey<'s> {
    fn new(s: &mut Scope<'s>, is_for_checksum: bool, serial: u64) -> Result<Survey<'s>> {
        let (setup, mut export) = (s.setup(), Export::new(s, is_for_checksum)?);
        for (label, place) in
            [(String::new(), Place::Globals)].into_iter().chain(s.held_environments()?)
        {
            export.labels.push(label);
            export.add(s, place)?;
        }
        let mut handles = Vec::new();
        for (name, it) in s.named_handles()? {
            let root = export.value(s, &format!("the handle '{name}'"), &it.handle)?;
            handles.push((name, root));
        }
        let parts = setup.parts.iter().map(|(_, part)| part.export(&mut s.scope(), &mut export));
        let parts = parts.collect::<Result<_>>()?;
        let marks = marks(s)?.map_or_else(|| s.create(Nil), |marks| Ok(marks.any()))?;
        let marks = export.add(s, Place::Slot(marks.index))?;
        let anchors = add_anchored(&mut s.scope(), &mut export)?;
        let catalog = Catalog::new(s)?;
        let stops = catalog.stops(s)?;
        Ok(Survey { setup, export, catalog, stops, handles, parts, marks, anchors, serial })
    }

    pub(super) fn walk<'g>(&self, s: &'g mut Scope<'_>, mode: Mode) -> Result<Graph<'g>> {
        let (named, captures) = &self.stops;
        let request = Request {
            mode,
            roots: Values::List(s.frame.place(&self.export.roots)?, self.export.count),
            early_count: self.marks,
            named: Values::List(s.frame.place(*named)?, captures.len() as u32),
            captures,
            described: Some(s.frame.place(&self.export.described)?),
        };
        s.frame.walk(&request)
    }
}

/// Makes roots of the objects that only `delete` ends, and of the host's that have Lua values. Their
/// numbers give them an order that does not depend on the history of their table.
fn add_anchored(s: &mut Scope<'_>, export: &mut Export) -> Result<Vec<Owner>> {
    let (list, mut found) = (s.create_table()?, Vec::new());
    s.for_each_anchored(|s, object, owner| {
        found.push((s.frame.number_of(Place::Slot(object.index)), found.len() + 1, owner));
        s.raw_set(list, found.len(), object)
    })?;
    found.sort_unstable();
    let add = |(_, at, owner)| {
        let s = &mut *s.scope();
        let object: Local = s.raw_get(list, at)?;
        export.add(s, Place::Slot(object.index)).map(|_| owner)
    };
    found.into_iter().map(add).collect()
}
