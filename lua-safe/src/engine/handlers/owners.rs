//! Tells the engine's Lua modules what the core has recorded about owners.

use crate::{Budget, Function, Local, Owner, Reply, Result, Scope, Table};

/// Adds the functions of this file to the table `host`.
pub(super) fn add_host_functions(s: &mut Scope<'_>, host: Local<'_, Table>) -> Result<()> {
    let owner_of_environment = |s: &mut Scope, table: Local<Table>| s.owner_of_environment(table);
    let functions = [
        ("acting", s.create_function(acting)?),
        ("owner_of", s.create_function(owner_of)?),
        ("owner_of_environment", s.create_function(owner_of_environment)?),
        ("environment_of", s.create_function(environment_of)?),
        ("new_closed_owner", s.create_function(new_closed_owner)?),
        ("is_closed", s.create_function(|s: &mut Scope, owner: Owner| s.is_owner_closed(owner))?),
        ("budget_used", s.create_function(|s: &mut Scope| s.budget_used())?),
        ("budgets_used", s.create_function(budgets_used)?),
        ("own_budgets_used", s.create_function(own_budgets_used)?),
    ];
    functions.into_iter().try_for_each(|(name, function)| s.raw_set(host, name, function))
}

fn environment_of(s: &mut Scope<'_>, owner: Owner) -> Result<Reply> {
    let environment = s.environment_of(owner)?;
    s.reply(environment)
}

/// Stands for the mods that had been uninstalled when a snapshot was written.
fn new_closed_owner(s: &mut Scope<'_>) -> Result<Owner> {
    let environment = s.create_table()?;
    let owner = s.create_owner(environment)?;
    s.close_owner(owner).map(|()| owner)
}

/// The acting owner, and the plain table that the running code has as its environment, if any.
fn acting(s: &mut Scope<'_>) -> Result<Reply> {
    let (owner, plain) = (s.acting_owner(), s.plain_environment()?);
    s.reply((owner, plain))
}

/// What [`acting`] gives, for a function.
fn owner_of(s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Reply> {
    let (owner, plain) = (s.owner_of(function)?, s.plain_environment_of(function)?);
    s.reply((owner, plain))
}

/// The readings from before a handler runs: the share of the host's budget that is used, and
/// [`own_budgets_used`]. The second is missing if the owner has no time left in this call.
fn budgets_used(s: &mut Scope<'_>, owner: Owner) -> (f64, Option<f64>) {
    (s.budget_used(), (!s.is_over_budget(owner)).then(|| own_budgets_used(s, owner)))
}

/// One more than all that an owner has ever used, as a multiple of its own budget. It is 0 only
/// for an owner with no budget.
fn own_budgets_used(s: &mut Scope<'_>, owner: Owner) -> f64 {
    match s.budget_of(owner) {
        Some(Budget::Work(units)) => 1.0 + s.work_of(owner) as f64 / units.max(1) as f64,
        Some(Budget::Time(time)) => {
            1.0 + s.time_of(owner).as_secs_f64() / time.as_secs_f64().max(1e-9)
        }
        _ => 0.0,
    }
}
