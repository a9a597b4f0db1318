//! What a `Walk` makes of references to script objects and to the host's objects.

use super::format::{Content, Entry, Foreign, ScriptClass, TableKind, Value};
use super::walk::{Extent, Found, Walk};
use crate::{ErrorKind, Local, Result, Scope, Table};

impl Walk<'_, '_> {
    pub(super) fn object(&mut self, s: &mut Scope<'_>, object: Local<'_, Table>) -> Result<Found> {
        if let Some(position) = s.raw_get(self.object_positions, object)? {
            return Ok(Found::Value(Value::Object(position)));
        }
        let serial: Option<u64> = self.saves.call(s, ("saves", "serial"), object)?;
        Ok(match (serial, self.extent) {
            (Some(1..), Extent::PartialUpdate) if !self.is_in_destroyed => {
                Found::Value(Value::Object(self.add_object(s, object, true)?))
            }
            (Some(1..), Extent::PartialUpdate) => Found::Nothing,
            (Some(1..), Extent::Storage) => {
                let object = s.read(object)?;
                Found::Value(self.refer_outside(s, object)?)
            }
            _ => Found::Destroyed,
        })
    }

    fn refer_outside(&mut self, s: &mut Scope<'_>, object: Local<'_>) -> Result<Value> {
        if let Some(position) = s.raw_get(self.outside_positions, object)? {
            return Ok(Value::Foreign(position));
        }
        let (position, member) = (self.document.foreign.len(), s.len(self.outside)?);
        s.append(self.outside, object)?;
        let content = Content::Outside(member as u64);
        self.document.foreign.push(Foreign { class: "".into(), content });
        s.raw_set(self.outside_positions, object, position).map(|()| Value::Foreign(position))
    }

    /// A destroyed script object with its class and attributes, or the stand-in for a host's object.
    pub(super) fn destroyed(
        &mut self,
        s: &mut Scope<'_>,
        object: Local<'_>,
        place: Entry,
    ) -> Result<Value> {
        if let Some(position) = s.raw_get(self.destroyed_positions, object)? {
            return Ok(Value::Table(position));
        }
        let table = s.read::<Local<Table>>(object).ok();
        let class = table.map_or(Ok(None), |table| self.class_of_destroyed(s, table))?;
        let position = self.add_table(s, table, TableKind::Destroyed(class), place)?;
        self.waiting_destroyed.extend(table.map(|_| (self.party, position)));
        s.raw_set(self.destroyed_positions, object, position).map(|()| Value::Table(position))
    }

    fn class_of_destroyed(
        &mut self,
        s: &mut Scope<'_>,
        object: Local<'_, Table>,
    ) -> Result<Option<ScriptClass>> {
        let (name, file, environment): (Local, Option<Local>, Option<Local<Table>>) =
            self.saves.call(s, ("saves", "destroyed_class"), object)?;
        let at = environment.and_then(|it| self.environments.position(s, it));
        let Some(at) = at.filter(|at| *at == 0 || self.environments.0[*at].name.is_some()) else {
            return Ok(None);
        };
        Ok(Some(ScriptClass {
            name: self.name(s, name)?,
            file: file.map(|file| self.name(s, file)).transpose()?,
            environment: self.environment_name(s, at)?,
        }))
    }

    pub(super) fn foreign(
        &mut self,
        s: &mut Scope<'_>,
        value: Local<'_>,
        place: Entry,
    ) -> Result<Found> {
        if let Some(position) = s.raw_get(self.positions, value)? {
            return Ok(Found::Value(Value::Foreign(position)));
        }
        let Some(class) = s.class_name(value)? else {
            return Ok(Found::Unfit("a userdata of no class".into()));
        };
        let is_alive = s.is_alive(value);
        if self.extent == Extent::Storage && self.names.has_class_of(s, value)? {
            // The host may not have lent its world for this, so it is asked for no id.
            return match is_alive.unwrap_or(true) {
                true => self.refer_outside(s, value).map(Found::Value),
                false => Ok(Found::Destroyed),
            };
        } else if !is_alive? {
            return Ok(Found::Destroyed);
        }
        let foreign = match self.names.describe(s, value) {
            Ok(Some(foreign)) => foreign,
            Ok(None) => {
                if let Some(copy) = s.copy_of_collection(value)? {
                    return self.table(s, copy, place);
                }
                let what =
                    format!("a {class}, which is no value class and has no id from the host");
                return Ok(Found::Unfit(what.into()));
            }
            Err(error) if matches!(error.kind(), ErrorKind::Conversion | ErrorKind::Host) => {
                return Ok(Found::Unfit(
                    format!("a {class} that cannot be saved ({error})").into(),
                ));
            }
            Err(error) => return Err(error),
        };
        // The host may use an object again, so its word alone is not enough. What only destroyed
        // objects hold is likely to have gone with them.
        let is_doubtful = s.raw_get::<Option<bool>>(self.destroyed_hosts, value)?.is_some();
        if (is_doubtful || self.is_in_destroyed) && self.names.lacks(s, &foreign)? {
            return Ok(Found::Destroyed);
        }
        let bytes = if let Content::Bytes(bytes) = &foreign.content { bytes.len() } else { 0 };
        self.meter.take(s, size_of::<Foreign>() + foreign.class.len() + bytes, 20 + bytes / 64)?;
        let position = self.document.foreign.len();
        self.document.foreign.push(foreign);
        s.raw_set(self.positions, value, position)?;
        Ok(Found::Value(Value::Foreign(position)))
    }
}
