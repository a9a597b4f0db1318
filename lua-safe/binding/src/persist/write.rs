//! Writing a snapshot as bytes.

use super::document::{self, Document};
use super::externals::{Describer, obstacle};
use super::mods::Numbering;
use super::names::Given;
use super::paths::path_to;
use super::survey::{Survey, with_survey};
use super::wire::{Writer, refusal};
use crate::raw::graph::{Graph, Mode, Problem};
use crate::raw::{Collect, Place};
use crate::{Local, Owner, Result, Scope, Table};
use std::collections::HashSet;
use std::sync::PoisonError;

/// What the core has written, and what it leaves to the binding.
struct Written<'s> {
    data: Vec<u8>,
    mods: Vec<Owner>,
    /// The mods whose globals it has.
    running: HashSet<Owner>,
    externals: Local<'s, Table>,
    /// The address and the payer of each of those.
    found: Vec<(usize, Owner)>,
}

/// # Snapshots as bytes
impl Scope<'_> {
    /// Writes all that scripts can observe as bytes, from which [`read_snapshot`](Self::read_snapshot)
    /// goes on in any process. [`host_data`](super::host_data) gives `host_data` back.
    ///
    /// It works between calls, runs no script, and ignores the limits. It fails, with the path, for
    /// what it cannot write: see the [module](super). Other such values are open files, pending
    /// futures, and functions that were loaded from bytecode.
    pub fn write_snapshot(&mut self, host_data: &[u8]) -> Result<Vec<u8>> {
        with_survey(self, false, |s, survey| write(s, survey, host_data))
            .map_err(|error| error.context("cannot write a snapshot"))
    }
}

fn write<'s>(s: &mut Scope<'s>, survey: &Survey<'s>, host_data: &[u8]) -> Result<Vec<u8>> {
    let mut written = write_graph(s, survey)?;
    while recover_parts(s, &written)? {
        written = write_graph(s, survey)?;
    }
    let core_mods = written.mods.len();
    let mut owners = Numbering::new(std::mem::take(&mut written.mods));
    let (descriptions, ends) = describe_externals(s, survey, &written, &mut owners)?;
    check_handles(s, survey)?;

    let anchors = survey.anchors.iter().map(|owner| owners.number(*owner)).collect();
    let all =
        s.rollback_singleton::<Given>().lock().unwrap_or_else(PoisonError::into_inner).clone();
    let given = [Owner::GAME].iter().chain(&owners.mods).zip(0..);
    let given = given.filter(|(it, _)| **it == Owner::GAME || written.running.contains(it));
    let names_of =
        |owner| all.0.get(owner).map(|it| it.iter().cloned().collect()).unwrap_or_default();
    let names: Vec<_> = owners.mods.iter().map(|owner| s.owner_name(*owner)).collect();
    let parts = survey.setup.parts.iter().zip(&survey.parts);
    let document = Document {
        host_data,
        serial: survey.serial,
        mods: owners.describe(s, &names, &written.running),
        core_mods,
        given: given.map(|(owner, number)| (number, names_of(owner))).collect(),
        handles: survey.handles.iter().map(|(name, root)| (name.as_str(), *root)).collect(),
        marks: survey.marks,
        anchors,
        parts: parts.map(|((name, _), data)| (name.as_str(), data.as_slice())).collect(),
        externals: ends.windows(2).map(|it| &descriptions[it[0]..it[1]]).collect(),
    };
    Ok(document.seal(written.data))
}

/// The address and the payer of each external value.
pub(super) fn externals_of(graph: &Graph<'_>) -> Vec<(usize, Owner)> {
    let nodes = (1..graph.len()).filter(|node| graph.is_external(*node));
    nodes.map(|node| (graph.address(node), graph.payer(node))).collect()
}

fn write_graph<'s>(s: &mut Scope<'s>, survey: &Survey<'_>) -> Result<Written<'s>> {
    let (ledger, mut environments) = (&s.frame.state().meter.ledger, Vec::new());
    for owner in (1..).map(|index| ledger.owner(index)).take_while(|it| ledger.knows(*it)) {
        s.frame.push_environment_of(owner)?;
        environments.push((owner, s.frame.address(Place::Slot(s.frame.top() - 1))));
        s.frame.pop(1);
    }
    let (graph, mut data) = (survey.walk(s, Mode::Saved)?, document::begin());
    let mods = graph.write(&mut data)?.map_err(|Problem { what, node }| match node {
        0 => refusal(format_args!("the state has {what}")),
        _ => refusal(format_args!("{} is {what}", path_to(&graph, &survey.export.labels, node))),
    })?;
    let running = environments.into_iter().filter(|(_, address)| graph.find(*address).is_some());
    let (running, found) = (running.map(|(owner, _)| owner).collect(), externals_of(&graph));
    graph.push_externals()?;
    Ok(Written { data, mods, running, externals: s.pin_top(), found })
}

/// Looks for the items whose collections the host has rearranged, as their next use would. Says
/// whether that has changed anything.
fn recover_parts(s: &mut Scope<'_>, written: &Written<'_>) -> Result<bool> {
    let mut has_changed = false;
    for at in 1..=written.found.len() {
        let s = &mut *s.scope();
        let value: Local = s.raw_get(written.externals, at)?;
        if let Some(part) = s.frame.instance(value.index).filter(|it| it.is_inside()) {
            has_changed |= s.is_part_lost(part) && s.recover_part(part)?;
        }
    }
    Ok(has_changed)
}

/// The path to a value, if the snapshot has it.
fn path_in(s: &mut Scope<'_>, survey: &Survey<'_>, address: usize) -> Result<Option<String>> {
    let graph = survey.walk(s, Mode::Saved)?;
    Ok(graph.find(address).map(|node| path_to(&graph, &survey.export.labels, node)))
}

/// The descriptions one after the other, and their bounds.
fn describe_externals(
    s: &mut Scope<'_>,
    survey: &Survey<'_>,
    written: &Written<'_>,
    owners: &mut Numbering,
) -> Result<(Vec<u8>, Vec<usize>)> {
    let describer =
        Describer { survey, numbers: written.found.iter().map(|it| it.0).zip(0..).collect() };
    let (mut out, mut ends) = (Writer::default(), vec![0]);
    for (at, (address, payer)) in written.found.iter().enumerate() {
        let s = &mut *s.scope();
        let value: Local = s.raw_get(written.externals, at + 1)?;
        match describer.describe(s, value, *payer, |owner| owners.number(owner)) {
            Ok(Some(external)) => external.write(&mut out),
            failed => {
                let path = path_in(s, survey, *address)?.unwrap_or_else(|| "a value".into());
                return Err(match failed {
                    Err(error) => error.context(path),
                    Ok(_) => refusal(format_args!("{path} is {}", obstacle(s, value))),
                });
            }
        }
        ends.push(out.0.len());
    }
    Ok((out.0, ends))
}

/// Fails for a handle that would be left with a value of the former game.
fn check_handles(s: &mut Scope<'_>, survey: &Survey<'_>) -> Result<()> {
    let mut former_count = usize::MAX;
    loop {
        let mut handles = s.undecided_handles()?;
        handles.retain(|it| {
            let is_named = s.address(it).is_ok_and(|it| survey.catalog.name_of(it).is_some());
            !is_named && !survey.export.handles.contains(&it.claim.id())
        });
        let Some(handle) = handles.first() else { return Ok(()) };
        if handles.len() >= former_count {
            let (kind, address) = (s.type_of(handle)?, s.address(handle)?);
            let path = path_in(s, survey, address)?.map(|path| format!(" ({path})"));
            return Err(refusal(format_args!(
                "the host has a handle to a {kind}{} that is neither named nor outside the game; \
                 see `name_handle` and `set_outside_game`",
                path.unwrap_or_default()
            )));
        }
        // It may be in a callback or an object that is garbage.
        former_count = handles.len();
        drop(handles);
        s.frame.collect(Collect::All)?;
    }
}
