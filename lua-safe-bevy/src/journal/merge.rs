//! The three-way merge of a reflected value: what differs between the `old` and the `new` that top
//! levels have left is changed in the `live` one, and the rest of that stays.

use super::align::{align, label};
use super::page::Change;
use crate::ecs::edit::duplicate_for_storing;
use crate::ecs::fingerprint::{are_same, key_number, step_number};
use crate::ecs::place::Step;
use crate::ecs::shapes::{assign, is_handle};
use crate::script::Script;
use bevy_ecs::name::Name;
use bevy_math::{Quat, Vec2, Vec3, Vec3A};
use bevy_reflect::list::List;
use bevy_reflect::map::Map;
use bevy_reflect::set::Set;
use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef, TypeRegistry};
use lua_safe::Result;

type Value<'v> = &'v dyn PartialReflect;

const PLAYED: &str = "the text no longer sets this, but the game has changed it, so it stays";
const TAKEN: &str = "the game has taken away what the edit changes, so it has no effect";
const UNKNOWN: &str = "what this was before the text changed it is not known, so it stays as it is";
const OPAQUE: &str = "this has an opaque value that cannot be compared, so an edit may have had no effect; \
                      give its type #[reflect(PartialEq)]";

/// One version of a part of a value, and where top levels have written to get it.
#[derive(Clone, Copy)]
pub(super) struct Side<'v> {
    value: Option<Value<'v>>,
    /// Whether they have set it, or something around it.
    is_set: bool,
    /// The paths of what they have set within it, sorted. The first `depth` steps lead to it.
    within: &'v [Vec<u64>],
    depth: usize,
}

impl<'v> Side<'v> {
    /// `paths` are sorted.
    pub(super) fn new(value: Option<Value<'v>>, paths: &'v [Vec<u64>]) -> Side<'v> {
        let whole = paths.partition_point(Vec::is_empty);
        Side { value, is_set: whole > 0, within: &paths[whole..], depth: 0 }
    }

    fn part(self, step: u64, value: Option<Value<'v>>) -> Side<'v> {
        let rest = &self.within[self.within.partition_point(|path| path[self.depth] < step)..];
        let paths = &rest[..rest.partition_point(|path| path[self.depth] == step)];
        let depth = self.depth + 1;
        let whole = paths.partition_point(|path| path.len() == depth);
        Side { value, is_set: self.is_set || whole > 0, within: &paths[whole..], depth }
    }
}

pub(crate) enum Verdict<'v> {
    Keep,
    Replace(Value<'v>),
    Remove,
    /// It depends on the parts: see [`Merger::merge_parts`].
    ByParts,
}

pub(crate) struct Merger<'r> {
    pub(super) registry: &'r TypeRegistry,
    path: String,
    pub(crate) has_changed: bool,
    /// Whether the new text has stored a value whose fingerprint has gaps.
    pub(crate) has_stored_gaps: bool,
    /// For each edit that has no effect, its path and the cause.
    pub(crate) notes: Vec<String>,
}

/// Whether the two have the same fields, or are collections.
fn have_like_parts(a: Option<Value<'_>>, b: Option<Value<'_>>) -> bool {
    let Some((a, b)) = a.zip(b) else { return false };
    match (a.reflect_ref(), b.reflect_ref()) {
        (ReflectRef::Opaque(_), _) => false,
        _ if a.represents::<Name>() => false,
        // A mod's file must never be joined with the game's rights.
        _ if a.represents::<Script>() => false,
        (ReflectRef::Enum(x), ReflectRef::Enum(y)) => {
            x.variant_index() == y.variant_index()
                && !a.get_represented_type_info().is_some_and(is_handle)
        }
        _ => a.reflect_kind() == b.reflect_kind(),
    }
}

fn is_vector(value: Value<'_>) -> bool {
    let info = value.get_represented_type_info();
    info.is_some_and(|it| it.is::<Vec2>() || it.is::<Vec3>() || it.is::<Vec3A>() || it.is::<Quat>())
}

/// The steps to the parts of a value that is no collection, each with its name.
fn fields(value: Value<'_>) -> Vec<(Step, Option<&str>)> {
    let numbered = |len, step: fn(usize) -> Step| (0..len).map(|at| (step(at), None)).collect();
    match value.reflect_ref() {
        ReflectRef::Struct(it) => {
            (0..it.field_len()).map(|at| (Step::Field(at), it.name_at(at))).collect()
        }
        ReflectRef::Enum(it) => {
            let step = |at| Step::Variant { variant: it.variant_index() as u32, field: at as u32 };
            (0..it.field_len()).map(|at| (step(at), it.name_at(at))).collect()
        }
        ReflectRef::TupleStruct(it) => numbered(it.field_len(), Step::Field),
        ReflectRef::Tuple(it) => numbered(it.field_len(), Step::Field),
        ReflectRef::Array(it) => numbered(it.len(), Step::Item),
        _ => Vec::new(),
    }
}

/// One of those [`fields`], as a path has it.
fn field_name(fields: &[(Step, Option<&str>)], index: usize) -> String {
    match fields[index].1 {
        Some(name) => format!(".{name}"),
        None if fields.len() == 1 => String::new(),
        None => format!("[{}]", index + 1),
    }
}

impl<'r> Merger<'r> {
    /// `name` begins the paths in its notes.
    pub(crate) fn new(registry: &'r TypeRegistry, name: String) -> Merger<'r> {
        Merger {
            registry,
            path: name,
            has_changed: false,
            has_stored_gaps: false,
            notes: Vec::new(),
        }
    }

    fn note(&mut self, message: &str) {
        self.notes.push(format!("{}: {message}", self.path));
    }

    /// Notes a change that is not made or not undone, for lack of the old value.
    pub(crate) fn note_unknown(&mut self, change: &Change, mut live: Option<Value<'_>>) {
        let mut path = String::new();
        for step in change.steps() {
            let fields = live.map(fields).unwrap_or_default();
            path += &match (step, fields.iter().position(|it| it.0 == *step)) {
                (Step::Item(index), _) => format!("[{}]", index + 1),
                (Step::Key(key), _) => format!("[{:?}]", key.value),
                (_, Some(index)) => field_name(&fields, index),
                (_, None) => break,
            };
            live = live.and_then(|it| step.take(it));
        }
        self.at(&path, |this| this.note(UNKNOWN));
    }

    fn at<R>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> R) -> R {
        let len = self.path.len();
        self.path += name;
        let done = work(self);
        self.path.truncate(len);
        done
    }

    /// An edit wins over what the game has, except that a deleted line leaves a played value.
    pub(super) fn judge<'v>(
        &mut self,
        (old, new): (Side<'v>, Side<'v>),
        live: Option<Value<'_>>,
    ) -> Verdict<'v> {
        let is_newly_set = new.is_set && !old.is_set;
        let is_same = are_same(old.value, new.value);
        let is_edited = is_newly_set || is_same == Some(false);
        if !is_edited && (old.is_set || new.within.is_empty()) {
            if is_same.is_none() && new.is_set && self.has_stored_gaps {
                self.note(OPAQUE);
            }
            return Verdict::Keep;
        }
        let is_set_whole = new.is_set && new.within.is_empty();
        let is_one_value =
            is_set_whole && old.within.is_empty() && new.value.is_some_and(is_vector);
        let has_parts = !is_newly_set && !is_one_value && have_like_parts(old.value, new.value);
        if has_parts && have_like_parts(new.value, live) {
            return Verdict::ByParts;
        }
        if !is_edited || are_same(new.value, live) == Some(true) {
            return Verdict::Keep;
        }
        let is_unplayed = are_same(old.value, live);
        if is_set_whole || (new.is_set && !has_parts) || is_unplayed == Some(true) {
            return new.value.map_or(Verdict::Remove, Verdict::Replace);
        }
        self.note(if is_unplayed.is_none() {
            OPAQUE
        } else if has_parts {
            TAKEN
        } else {
            PLAYED
        });
        Verdict::Keep
    }

    fn copy(&mut self, value: Value<'_>) -> Result<Box<dyn PartialReflect>> {
        self.has_changed = true;
        duplicate_for_storing(value, self.registry)
    }

    fn merge(&mut self, sides: (Side<'_>, Side<'_>), live: &mut dyn PartialReflect) -> Result<()> {
        match self.judge(sides, Some(live)) {
            Verdict::Replace(value) => assign(live, self.copy(value)?),
            Verdict::ByParts => self.merge_parts(sides, live),
            Verdict::Keep | Verdict::Remove => Ok(()),
        }
    }

    pub(super) fn merge_parts(
        &mut self,
        (old, new): (Side<'_>, Side<'_>),
        live: &mut dyn PartialReflect,
    ) -> Result<()> {
        let Some((before, after)) = old.value.zip(new.value) else { return Ok(()) };
        match (before.reflect_ref(), after.reflect_ref(), live.reflect_mut()) {
            (ReflectRef::List(a), ReflectRef::List(b), ReflectMut::List(live)) => {
                return self.merge_list((old, a), (new, b), live);
            }
            (ReflectRef::Map(a), ReflectRef::Map(b), ReflectMut::Map(live)) => {
                return self.merge_map((old, a), (new, b), live);
            }
            (ReflectRef::Set(a), ReflectRef::Set(b), ReflectMut::Set(live)) => {
                return self.merge_set((old, a), (new, b), live);
            }
            _ => {}
        }
        let fields = fields(after);
        for (index, (step, _)) in fields.iter().enumerate() {
            let number = step_number(step);
            let sides = (old.part(number, step.take(before)), new.part(number, step.take(after)));
            let name = field_name(&fields, index);
            self.at(&name, |this| this.merge(sides, step.take_mut(live)?))?;
        }
        Ok(())
    }

    fn merge_map(
        &mut self,
        (old, before): (Side<'_>, &dyn Map),
        (new, after): (Side<'_>, &dyn Map),
        live: &mut dyn Map,
    ) -> Result<()> {
        let gone = before.iter().filter(|(key, _)| after.get(*key).is_none());
        for (key, _) in after.iter().chain(gone) {
            let number = key_number(key);
            let sides = (old.part(number, before.get(key)), new.part(number, after.get(key)));
            self.at(&format!("[{key:?}]"), |this| match this.judge(sides, live.get(key)) {
                Verdict::Keep => Ok(()),
                Verdict::Replace(value) => {
                    live.insert_boxed(this.copy(key)?, this.copy(value)?);
                    Ok(())
                }
                Verdict::Remove => {
                    this.has_changed |= live.remove(key).is_some();
                    Ok(())
                }
                Verdict::ByParts => {
                    live.get_mut(key).map_or(Ok(()), |it| this.merge_parts(sides, it))
                }
            })?;
        }
        Ok(())
    }

    fn merge_set(
        &mut self,
        (old, before): (Side<'_>, &dyn Set),
        (new, after): (Side<'_>, &dyn Set),
        live: &mut dyn Set,
    ) -> Result<()> {
        for key in after.iter().chain(before.iter().filter(|key| !after.contains(*key))) {
            let number = key_number(key);
            let member = |set: &dyn Set| set.contains(key).then_some(&true as Value<'static>);
            let sides = (old.part(number, member(before)), new.part(number, member(after)));
            match self.judge(sides, member(live)) {
                Verdict::Replace(_) => _ = live.insert_boxed(self.copy(key)?),
                Verdict::Remove => self.has_changed |= live.remove(key),
                Verdict::Keep | Verdict::ByParts => {}
            }
        }
        Ok(())
    }

    /// The list gains and loses what the text's does, and keeps what the game has added.
    fn merge_list(
        &mut self,
        (old, before): (Side<'_>, &dyn List),
        (new, after): (Side<'_>, &dyn List),
        live: &mut dyn List,
    ) -> Result<()> {
        let (in_new, in_live) = (align(before, after, true), align(before, live, false));
        // For each item of the new list its index in the live one, and whether it is to be added.
        let mut sources = vec![(None, true); after.len()];
        let mut stays = vec![true; live.len()];
        for (index, item) in before.iter().enumerate() {
            let (was, at) = (old.part(index as u64, Some(item)), in_live[index]);
            self.at(&format!("[{}]", index + 1), |this| {
                let Some((to, now)) = in_new[index].and_then(|to| Some((to, after.get(to)?)))
                else {
                    match at.map(|at| (at, are_same(Some(item), live.get(at)))) {
                        Some((at, Some(true))) => stays[at] = false,
                        Some((_, Some(false))) => this.note(PLAYED),
                        Some((_, None)) => this.note(OPAQUE),
                        None => {}
                    }
                    return Ok(());
                };
                let is = new.part(to as u64, Some(now));
                sources[to] = (at, at.is_none() && label(item) != label(now));
                match at.and_then(|at| live.get_mut(at)) {
                    Some(target) => return this.merge((was, is), target),
                    None if !sources[to].1 && are_same(Some(item), Some(now)) == Some(false) => {
                        this.note(TAKEN)
                    }
                    None => {}
                }
                Ok(())
            })?;
        }
        let has_kept_order = in_new.into_iter().flatten().is_sorted();
        self.arrange(after, &sources, &stays, has_kept_order, live)
    }

    /// A new item goes before the next of the text's that the game still has, or else to the end.
    fn arrange(
        &mut self,
        after: &dyn List,
        sources: &[(Option<usize>, bool)],
        stays: &[bool],
        has_kept_order: bool,
        live: &mut dyn List,
    ) -> Result<()> {
        if has_kept_order && !stays.contains(&false) && !sources.iter().any(|it| it.1) {
            return Ok(());
        }
        let mut slots: Vec<usize> = sources.iter().filter_map(|it| it.0).collect();
        if !has_kept_order {
            slots.sort_unstable();
        }
        // What comes before each position of the live list, and which item goes to it.
        let mut added: Vec<Vec<_>> = (0..=live.len()).map(|_| Vec::new()).collect();
        let (mut order, mut next) = (Vec::from_iter(0..live.len()), 0);
        for (item, (at, is_added)) in after.iter().zip(sources) {
            if let Some(at) = at {
                order[slots[next]] = *at;
                next += 1;
            } else if *is_added {
                added[slots[..].get(next).copied().unwrap_or(live.len())].push(self.copy(item)?);
            }
        }
        let mut items: Vec<_> = live.drain().into_iter().map(Some).collect();
        for (slot, added) in added.into_iter().enumerate() {
            let own = order[..].get(slot).filter(|at| stays[**at]).and_then(|at| items[*at].take());
            added.into_iter().chain(own).for_each(|item| live.push(item));
        }
        self.has_changed = true;
        Ok(())
    }
}
