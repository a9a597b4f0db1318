//! Comparing reflected values, also those that have no `PartialEq` or hold a NaN.

use super::place::Step;
use super::shapes::{is_handle, text};
use bevy_ecs::entity::Entity;
use bevy_ecs::name::Name;
use bevy_reflect::{PartialReflect, ReflectRef};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The bit of a hash for [`Fingerprint::has_gaps`].
const GAPS: u64 = 1;

/// The entities are apart from the rest, since a snapshot may give them new ids.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Fingerprint {
    pub(crate) hash: u64,
    pub(crate) entities: Vec<Entity>,
}

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Gives nothing if they can differ only in opaque values that reflect no way to compare them.
pub(crate) fn are_same(
    a: Option<&dyn PartialReflect>,
    b: Option<&dyn PartialReflect>,
) -> Option<bool> {
    let Some((a, b)) = a.zip(b) else { return Some(a.is_none() && b.is_none()) };
    match (Fingerprint::of(a), Fingerprint::of(b)) {
        (first, second) if first == second && first.has_gaps() => a.reflect_partial_eq(b),
        (first, second) => Some(first == second),
    }
}

/// A number for a step. The one for a key of a map is [`key_number`].
pub(crate) fn step_number(step: &Step) -> u64 {
    match step {
        Step::Field(index) | Step::Item(index) => *index as u64,
        Step::Variant { variant, field } => (u64::from(*variant) << 32) | u64::from(*field),
        Step::Key(key) => key_number(&*key.value),
    }
}

pub(crate) fn key_number(key: &dyn PartialReflect) -> u64 {
    hash_of(Fingerprint::of(key))
}

impl Fingerprint {
    pub(crate) fn of(value: &dyn PartialReflect) -> Fingerprint {
        let mut print = Fingerprint::default();
        print.add(value);
        print
    }

    pub(crate) fn mix(&mut self, part: impl Hash) {
        self.hash = hash_of((self.hash, part)) & !GAPS | self.hash & GAPS;
    }

    /// Whether it leaves out an opaque value that reflects neither `Debug` nor `Hash`.
    pub(crate) fn has_gaps(&self) -> bool {
        self.hash & GAPS != 0
    }

    pub(crate) fn add_step(&mut self, step: &Step) {
        match step {
            Step::Key(key) => self.add(&*key.value),
            step => self.mix(step_number(step)),
        }
    }

    pub(crate) fn add(&mut self, value: &dyn PartialReflect) {
        match value.reflect_ref() {
            ReflectRef::Struct(it) => {
                self.add_all((0..it.field_len()).filter_map(|index| it.field_at(index)));
            }
            // Reflection does not show its text.
            _ if value.represents::<Name>() => self.add_opaque(value),
            ReflectRef::TupleStruct(it) => self.add_all(it.iter_fields()),
            ReflectRef::Tuple(it) => self.add_all(it.iter_fields()),
            ReflectRef::List(it) => self.add_all(it.iter()),
            ReflectRef::Array(it) => self.add_all(it.iter()),
            ReflectRef::Enum(it) if !value.get_represented_type_info().is_some_and(is_handle) => {
                self.mix(it.variant_name());
                self.add_all(it.iter_fields().map(|field| field.value()));
            }
            ReflectRef::Map(it) => self.add_unordered(it.iter().map(|(key, value)| {
                let mut print = Fingerprint::of(key);
                print.add(value);
                print
            })),
            ReflectRef::Set(it) => self.add_unordered(it.iter().map(Fingerprint::of)),
            _ => self.add_opaque(value),
        }
    }

    fn add_all<'v>(&mut self, parts: impl Iterator<Item = &'v dyn PartialReflect>) {
        let count = parts.map(|part| self.add(part)).count();
        self.mix(count as u64);
    }

    fn add_unordered(&mut self, parts: impl Iterator<Item = Fingerprint>) {
        let mut parts: Vec<_> = parts.collect();
        parts.sort();
        self.mix(parts.len() as u64);
        for part in parts {
            self.mix(part.hash);
            self.entities.extend(part.entities);
            self.hash |= part.hash & GAPS;
        }
    }

    fn add_opaque(&mut self, value: &dyn PartialReflect) {
        if let Some(number) = value.try_downcast_ref::<f32>() {
            self.mix(number.to_bits());
        } else if let Some(entity) = value.try_downcast_ref::<Entity>() {
            self.entities.push(*entity);
        } else if let Some(text) = text(value) {
            self.mix(text);
        } else {
            let shown = format!("{value:?}");
            let is_mute = shown == format!("Reflect({})", value.reflect_type_path());
            let hash = is_mute.then(|| value.reflect_hash());
            self.hash |= if hash == Some(None) { GAPS } else { 0 };
            self.mix(shown);
            hash.into_iter().flatten().for_each(|hash| self.mix(hash));
        }
    }
}
