//! Error messages for failed borrows of objects, and waiting for a lock.

use crate::raw::{Claim, Form, Frame, Place, Refusal, Refused};
use crate::{Error, ErrorKind, Result, Scope};
use std::any::{TypeId, type_name};
use std::time::Duration;
use web_time::Instant;

/// How long a lock may stay with another thread, or with the host.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
const LOCK_PAUSE: Duration = Duration::from_micros(50);
const LOCK_PAUSE_COST: usize = 10_000;

impl From<Refused<'_>> for Error {
    #[cold]
    fn from(Refused { object, reason }: Refused<'_>) -> Error {
        use ErrorKind::{Borrow, Conversion, Misuse};
        let (kind, what) = match (reason, object.form()) {
            (Refusal::Gone, Form::Taken) => (Conversion, "has been taken by the host"),
            (Refusal::Gone, Form::Despawned) | (Refusal::NotInWorld, _) => {
                (Conversion, "has been despawned")
            }
            (Refusal::Gone, _) => (Conversion, "has been deleted"),
            (Refusal::OwnerGone, _) => {
                (Conversion, "was in an object that has been deleted, taken or despawned")
            }
            (Refusal::Lost, _) => (
                Conversion,
                "has been changed or replaced by the host since it was read; read it again from its collection",
            ),
            (Refusal::InUse, _) => (
                Borrow,
                "is already in use, by another argument or by a call that is still running",
            ),
            (Refusal::ReadOnly, Form::Shared) => (Conversion, "is shared for reading only"),
            (Refusal::ReadOnly, _) => (
                Conversion,
                "is read-only, since a change could not reach where it came from; change a copy of it",
            ),
            (Refusal::NotOwned, Form::View) => (Conversion, "is a field of another object"),
            (Refusal::NotOwned, _) if object.is_inside() => {
                (Conversion, "is in a collection; remove it first")
            }
            (Refusal::NotOwned, Form::Shared | Form::Keyed) => (Conversion, "belongs to the host"),
            (Refusal::NotOwned, _) => (Conversion, "cannot be taken as the class that it extends"),
            (Refusal::Locked, _) => (Borrow, "stays locked"),
            (Refusal::Poisoned, _) => (Borrow, "is poisoned by an earlier panic"),
            (Refusal::WorldNotLent, _) => (
                Misuse,
                "lives in a world that is not lent: the host has to make this call inside `lend`",
            ),
            (Refusal::WorldInUse, _) => (
                Borrow,
                "lives in a world that is already borrowed by a call that is still running",
            ),
            (Refusal::NotTogether, _) => (
                Borrow,
                "cannot be borrowed beside another object of its world, unless the host's `find_together` gives both",
            ),
        };
        Error::new(kind, format!("this {} {what}", object.class().behaviour.name))
    }
}

/// Borrows what is claimed, and waits a while for a lock.
#[inline(always)]
pub(crate) fn acquire(s: &mut Scope<'_>, claim: &mut Claim<'_>) -> Result<()> {
    let mut since = None;
    while let Err(refused) = claim.borrow() {
        wait(s, refused, &mut since)?;
    }
    Ok(())
}

/// Fails, unless a borrow that was refused is worth another try.
#[cold]
pub(crate) fn wait(
    s: &mut Scope<'_>,
    refused: Refused<'_>,
    since: &mut Option<Instant>,
) -> Result<()> {
    if refused.reason == Refusal::Lost && s.recover_part(refused.object.root())? {
        return s.charge(1);
    }
    if refused.reason != Refusal::Locked
        || since.get_or_insert_with(Instant::now).elapsed() > LOCK_PATIENCE
    {
        return Err(refused.into());
    }
    crate::raw::sleep(LOCK_PAUSE);
    s.charge(LOCK_PAUSE_COST)
}

/// A type's name without its module.
pub(crate) fn short_name<T>() -> &'static str {
    let name = type_name::<T>();
    let path = name.split('<').next().unwrap_or(name);
    path.rsplit("::").next().unwrap_or(path)
}

impl Frame<'_> {
    /// The class of the value at `place`, or else its type.
    pub(crate) fn kind_name(&self, place: Place) -> String {
        match self.class_of(place).map(|class| &class.behaviour) {
            Some(class) if class.is_class_value => format!("the class {}", class.name),
            Some(class) => class.name.clone(),
            None => self.type_of(place).to_string(),
        }
    }

    /// The error for a value that is no object of the class of `T`.
    #[cold]
    pub(crate) fn not_a<T: 'static>(&self, place: Place) -> Error {
        let class = self.state().classes.find(TypeId::of::<T>());
        let name = class.map_or(short_name::<T>(), |class| &class.behaviour.name);
        self.unexpected(&format!("an object of class {name}"), place)
    }
}
