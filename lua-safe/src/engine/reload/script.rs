//! What is remembered of a file that has been run.

use super::initial_values::InitialValues;
use super::key::Key;
use super::once::Calls;
use super::recording::TakenOut;
use super::run::{Cell, Run};
use crate::engine::resources::Origin;
use crate::limits::Reservation;
use crate::{Function, Owned, Result, Scope, Table, Value};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

/// About what the list of files holds for one, beside its variables.
const SCRIPT_SIZE: usize = 1024;

/// A file in one environment.
#[derive(Clone)]
pub(super) struct Script {
    pub(super) origin: Origin,
    pub(super) environment: Owned<Table>,
    /// The name under which it was required.
    pub(super) module: Option<String>,
    /// The chunk name of the text that is in effect.
    pub(super) label: String,
    /// The chunk name of the text that was last tried, and the reloader's revision at that time.
    pub(super) running_as: String,
    pub(super) begun: u64,
    pub(super) calls: Calls,
    pub(super) path: Option<PathBuf>,
    /// Of the text that was last tried.
    pub(super) digest: u64,
    /// Whether that text has not run to its end.
    pub(super) has_failed: bool,
    /// `None` until some text has run to its end.
    pub(super) variables: Option<Arc<Variables>>,
    pub(super) _counted: Arc<Reservation>,
}

/// The top-level variables of a file.
pub(super) struct Variables {
    pub(super) starts: InitialValues,
    /// Also those that later text has dropped, in case it was only half written.
    pub(super) cells: BTreeMap<Key, Cell>,
    pub(super) returns_object: bool,
    _counted: Reservation,
}

impl Script {
    pub(super) fn reserve(s: &mut Scope<'_>) -> Result<Arc<Reservation>> {
        let mut counted = Reservation::default();
        counted.resize(s, SCRIPT_SIZE)?;
        Ok(Arc::new(counted))
    }

    pub(super) fn is(&self, s: &Scope<'_>, other: &Script) -> Result<bool> {
        Ok((&self.origin.place, &self.module) == (&other.origin.place, &other.module)
            && s.raw_equal(&self.environment, &other.environment)?)
    }

    /// Where `require` keeps it, if it is a module.
    pub(super) fn module_slot(&self, s: &mut Scope<'_>) -> Result<Option<(Owned<Table>, Key)>> {
        let Some(name) = &self.module else { return Ok(None) };
        Ok(loaded_modules(s, &self.environment)?.map(|loaded| (loaded, Key::named(name))))
    }
}

/// `package.loaded`, unless a script has taken it away.
pub(super) fn loaded_modules(
    s: &mut Scope<'_>,
    environment: &Owned<Table>,
) -> Result<Option<Owned<Table>>> {
    let Value::Table(package) = s.raw_get(environment, "package")? else { return Ok(None) };
    Ok(if let Value::Table(loaded) = s.raw_get(&package, "loaded")? { Some(loaded) } else { None })
}

impl Variables {
    pub(super) fn new(
        s: &mut Scope<'_>,
        starts: InitialValues,
        cells: BTreeMap<Key, Cell>,
        returns_object: bool,
    ) -> Result<Variables> {
        let mut counted = Reservation::default();
        counted.resize(s, starts.heap_size() + cells.len() * size_of::<(Key, Cell)>())?;
        Ok(Variables { starts, cells, returns_object, _counted: counted })
    }

    /// Those of a file that has never run to its end.
    pub(super) fn none(s: &mut Scope<'_>, script: &Script) -> Result<Variables> {
        let starts = InitialValues::new(s, &script.environment)?;
        Variables::new(s, starts, BTreeMap::new(), false)
    }

    /// Those that `chunk` has just started.
    pub(super) fn of_first_run(
        s: &mut Scope<'_>,
        script: &Script,
        chunk: &Owned<Function>,
        mut result: Value,
        claimed: &Owned<Table>,
    ) -> Result<Variables> {
        let returns_object = matches!(result, Value::Table(_) | Value::Function(_));
        if let (Value::Nil, Some((loaded, key))) = (&result, script.module_slot(s)?) {
            // `module` puts its table there. Anything else is `require`'s own mark.
            result = Some(key.get(s, &loaded)?)
                .filter(|module| matches!(module, Value::Table(_) | Value::Function(_)))
                .unwrap_or(Value::Boolean(true));
        }
        let starts = InitialValues::new(s, &script.environment)?;
        let mut run = Run::new(s, chunk, starts, claimed)?;
        let (cells, effects) = (run.cells().collect(), TakenOut::of(s, &script.calls, &mut run)?);
        let noted = run.note_all(s, &script.environment, &result);
        effects.put_back(s, &cells, |_| None).and(noted)?;
        run.starts.sweep(s, &HashMap::new())?;
        Variables::new(s, run.starts, cells, returns_object)
    }
}
