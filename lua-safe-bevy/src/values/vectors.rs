//! Bevy's vectors and rotations, as the engine's `Vector2`, `Vector3` and `Quaternion`.
//!
//! What a script reads from a field is a copy that passes for one of those. A write to it goes to
//! the field: it gets the present value, changes it, and sets it.

use crate::bridge::{Bridge, change, check_write, look, store};
use crate::ecs::edit::Edit;
use crate::ecs::place::{Place, Step};
use bevy_math::{Quat, Vec2, Vec3, Vec3A};
use bevy_reflect::{PartialReflect, TypeInfo};
use lua_safe::engine::{Quaternion, Reloader, Vector2, Vector3};
use lua_safe::{Class, Error, Local, Object, Reply, Result, Scope, UserData, Variadic};
use std::any::{Any, TypeId};

/// Bevy has another version of `glam` than the engine, so values cross as their numbers.
pub(crate) trait Vector: UserData + Copy + Send {
    const FIELD_CLASS: &str;
    const AXES: &[&str];
    /// The methods that change a value in place.
    const CHANGES: &[&str];

    fn numbers(&self) -> &[f32];
    fn from_numbers(numbers: &[f32]) -> Self;
    /// `type_id` is that of the value, which is costly to ask for again for each type that is tried.
    fn of(value: &dyn Any, type_id: TypeId) -> Option<Self>;
    /// Gives the value that `change` has left.
    fn update(target: &mut dyn PartialReflect, change: impl FnOnce(&mut [f32])) -> Option<Self>;
    fn is_for(info: &TypeInfo) -> bool;
    fn reflected(self, info: &TypeInfo) -> Option<Box<dyn PartialReflect>>;
}

macro_rules! vector {
    ($V:ty, $class:literal, $count:literal, $changes:expr, $($Bevy:ty),*) => {
        impl Vector for $V {
            const FIELD_CLASS: &str = $class;
            const AXES: &[&str] = ["x", "y", "z", "w"].split_at($count).0;
            const CHANGES: &[&str] = $changes;

            #[inline]
            fn numbers(&self) -> &[f32] {
                AsRef::<[f32; $count]>::as_ref(self)
            }

            #[inline]
            fn from_numbers(numbers: &[f32]) -> Self {
                <$V>::from_slice(numbers)
            }

            #[inline]
            fn of(value: &dyn Any, type_id: TypeId) -> Option<Self> {
                $(if type_id == TypeId::of::<$Bevy>() {
                    return value.downcast_ref::<$Bevy>().map(|it| <$V>::from_array(it.to_array()));
                })*
                None
            }

            #[inline]
            fn update(
                target: &mut dyn PartialReflect,
                change: impl FnOnce(&mut [f32]),
            ) -> Option<Self> {
                let target = target.try_as_reflect_mut()? as &mut dyn Any;
                $(if let Some(target) = target.downcast_mut::<$Bevy>() {
                    let mut numbers = target.to_array();
                    change(&mut numbers);
                    *target = <$Bevy>::from_array(numbers);
                    return Some(<$V>::from_array(numbers));
                })*
                None
            }

            fn is_for(info: &TypeInfo) -> bool {
                [$(TypeId::of::<$Bevy>()),*].contains(&info.type_id())
            }

            fn reflected(self, info: &TypeInfo) -> Option<Box<dyn PartialReflect>> {
                $(if info.is::<$Bevy>() {
                    return Some(Box::new(<$Bevy>::from_array(self.to_array())));
                })*
                None
            }
        }
    };
}

const TURNS: &[&str] = &[
    "Normalize",
    "FromEulerAngles",
    "FromAngleAxis",
    "FromRotationTo",
    "FromAxes",
    "FromLookRotation",
];

vector!(Vector2, "Vector2Field", 2, &["Normalize"], Vec2);
vector!(Vector3, "Vector3Field", 3, &["Normalize"], Vec3, Vec3A);
vector!(Quaternion, "QuaternionField", 4, TURNS, Quat);

/// The name of the class that scripts have for a type, if it is one of these.
pub(crate) fn class_name(info: &TypeInfo) -> Option<&'static str> {
    fn of<V: Vector>(info: &TypeInfo) -> Option<&'static str> {
        V::is_for(info).then_some(V::NAME)
    }
    of::<Vector3>(info).or_else(|| of::<Vector2>(info)).or_else(|| of::<Quaternion>(info))
}

/// A vector that has been read from `place`.
#[derive(Clone)]
pub(crate) struct Field<V> {
    pub(crate) value: V,
    pub(crate) place: Place,
}

impl<V: Vector> UserData for Field<V> {
    const NAME: &str = V::FIELD_CLASS;

    fn declare(class: &mut Class<Self>) {
        class.in_snapshots().stands_for(|field| &field.value);
        for (axis, name) in V::AXES.iter().enumerate() {
            class.read_only_field(name, move |field| &field.value.numbers()[axis]);
            class.setter(name, move |s: &mut Scope, field: &mut Field<V>, number: f32| {
                field.set_axis(s, axis, number)
            });
        }
        for name in V::CHANGES {
            class.method(
                name,
                move |s: &mut Scope, field: &mut Field<V>, arguments: Variadic<Local>| {
                    field.call_and_store(s, name, arguments)
                },
            );
        }
    }
}

#[cold]
fn other_type() -> Error {
    Error::host("the field that this is from is no longer a vector")
}

impl<V: Vector> Field<V> {
    #[inline]
    fn set_axis(&mut self, s: &mut Scope<'_>, axis: usize, number: f32) -> Result<()> {
        if Reloader::may_be_recording(s) {
            return self.store_axis(s, axis, number);
        }
        self.value = change(s, &self.place, |target| {
            V::update(target, |numbers| numbers[axis] = number).ok_or_else(other_type)
        })?;
        Ok(())
    }

    /// The same by way of an edit, which a top level notes.
    #[cold]
    fn store_axis(&mut self, s: &mut Scope<'_>, axis: usize, number: f32) -> Result<()> {
        let mut numbers = self.present(s)?.0.numbers().to_vec();
        store(s, &self.place, Edit::Assign(Step::Field(axis), Box::new(number)))?;
        numbers[axis] = number;
        self.value = V::from_numbers(&numbers);
        Ok(())
    }

    /// What the field has now, and its type, if it may be written.
    fn present(&self, s: &mut Scope<'_>) -> Result<(V, &'static TypeInfo)> {
        check_write(s, &*s.host::<Bridge>()?, &self.place)?;
        look(s, &self.place, |_, _, value| {
            let any = value.try_as_reflect().ok_or_else(other_type)?.as_any();
            V::of(any, any.type_id()).zip(value.get_represented_type_info()).ok_or_else(other_type)
        })
    }

    fn call_and_store(
        &mut self,
        s: &mut Scope<'_>,
        method: &str,
        arguments: Variadic<Local<'_>>,
    ) -> Result<Reply> {
        let (now, info) = self.present(s)?;
        let copy = s.create_object(now)?;
        let results: Variadic<Local> = s.call_method(copy, method, arguments)?;
        let Object::<V>(new) = s.read(copy)?;
        store(s, &self.place, Edit::Replace(new.reflected(info).ok_or_else(other_type)?))?;
        self.value = new;
        s.reply(results)
    }
}
