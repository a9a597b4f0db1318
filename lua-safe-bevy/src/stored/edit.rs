//! An edit of a component or a resource, as the journal has it in a snapshot.

use super::{StoredPlace, bad, read_typed_place, tree, write_place};
use crate::bridge::Bridge;
use crate::ecs::edit::Edit;
use crate::ecs::place::Place;
use crate::ecs::shapes::{item_info, key_info};
use bevy_reflect::TypeInfo;
use lua_safe::{Result, Scope};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
pub(super) struct StoredEdit(StoredPlace, Operation);

/// The strings are values.
#[derive(Deserialize, Serialize)]
enum Operation {
    Replace(String),
    /// Its step is the last of the place.
    Assign(String),
    InsertItem(usize, String),
    RemoveItem(usize),
    InsertKey(String, Option<String>),
    RemoveKey(String),
}

pub(super) fn write(s: &Scope<'_>, mut place: Place, edit: &Edit) -> Result<StoredEdit> {
    let operation = match edit {
        Edit::Replace(value) => Operation::Replace(tree::write(s, &**value)?),
        Edit::Assign(step, value) => {
            place.steps.push(step.clone());
            Operation::Assign(tree::write(s, &**value)?)
        }
        Edit::InsertItem(index, item) => Operation::InsertItem(*index, tree::write(s, &**item)?),
        Edit::RemoveItem(index) => Operation::RemoveItem(*index),
        Edit::InsertKey(key, value) => {
            let value = value.as_ref().map(|it| tree::write(s, &**it)).transpose()?;
            Operation::InsertKey(tree::write(s, &**key)?, value)
        }
        Edit::RemoveKey(key) => Operation::RemoveKey(tree::write(s, &**key)?),
    };
    Ok(StoredEdit(write_place(s, &place)?, operation))
}

pub(super) fn read(s: &mut Scope<'_>, stored: StoredEdit) -> Result<(Place, Edit)> {
    let misfit = || bad("an edit does not fit its place");
    let (mut place, info) = read_typed_place(s, stored.0)?;
    let info = info.ok_or_else(misfit)?;
    let keys = key_info(info, &s.host::<Bridge>()?.registry.read());
    let edit = match (stored.1, info) {
        (Operation::Replace(value), _) => Edit::Replace(tree::read(s, &value, Some(info))?),
        (Operation::Assign(value), _) => {
            Edit::Assign(place.steps.pop().ok_or_else(misfit)?, tree::read(s, &value, Some(info))?)
        }
        (Operation::InsertItem(index, item), TypeInfo::List(_)) => {
            Edit::InsertItem(index, tree::read(s, &item, item_info(info))?)
        }
        (Operation::RemoveItem(index), TypeInfo::List(_)) => Edit::RemoveItem(index),
        (Operation::InsertKey(key, value), _) => {
            let value = value.map(|it| tree::read(s, &it, item_info(info))).transpose()?;
            Edit::InsertKey(tree::read(s, &key, keys)?, value)
        }
        (Operation::RemoveKey(key), _) => Edit::RemoveKey(tree::read(s, &key, keys)?),
        _ => return Err(misfit()),
    };
    Ok((place, edit))
}
