//! The fields of a class that give proxies.

use super::edit::{load, store};
use super::proxy::{answer, argument, declare};
use super::shape::{Container, Form, Item, Key, Live, Shape, Spot, cast, cast_mut};
use super::site::{Holder, Site};
use crate::object::class::Class;
use crate::object::overloads::Untyped;
use crate::raw::{Exit, Loose};
use crate::{Result, Scope};
use std::any::{Any, TypeId};
use std::sync::Arc;

/// A class as a container with one place: a field.
struct FieldOf<T, U> {
    shape: &'static Shape,
    get: fn(&T) -> &U,
    get_mut: fn(&mut T) -> &mut U,
}

impl<T: 'static, U: 'static> Container for FieldOf<T, U> {
    fn get<'a>(&self, whole: &'a dyn Any, _: &Spot) -> Option<Item<'a>> {
        Some(((self.get)(cast(whole)), self.shape))
    }

    fn get_mut<'a>(&self, whole: &'a mut dyn Any, _: &Spot) -> Option<&'a mut dyn Any> {
        Some((self.get_mut)(cast_mut(whole)))
    }

    fn accepts(&self, _: &dyn Any, _: &Spot, _: bool) -> Result<Option<&'static Shape>> {
        Ok(Some(self.shape))
    }

    fn put(&self, whole: &mut dyn Any, _: &Spot, mut new: Option<Loose>) -> Result<Option<Loose>> {
        if let Some(new) = &mut new {
            (self.shape.swap)((self.get_mut)(cast_mut(whole)), &mut **new);
        }
        Ok(new)
    }

    fn class(&self) -> Option<TypeId> {
        Some(TypeId::of::<T>())
    }
}

impl<T: 'static> Class<T> {
    /// Adds a field that scripts use like a table, and change where it is: a standard collection of
    /// plain values, of classes, of types that derive `ToLua` and `FromLua`, or of such collections.
    /// What it holds is not counted unless [`heap_size`](Self::heap_size) reports it.
    pub fn collection<U: Live>(
        &mut self,
        name: &str,
        get: fn(&T) -> &U,
        get_mut: fn(&mut T) -> &mut U,
    ) -> &mut Self {
        self.field(name, get, get_mut).make_live(U::shape(), get, get_mut);
        self.add_room(move |copy, original| U::keep_room(get_mut(copy), get(original)));
        self
    }

    /// Lets scripts change the field that was added last in place, if it becomes a table.
    /// One of a class, also in an `Option`, is assigned by copy as a view is.
    pub(in crate::object) fn make_live<U: 'static>(
        &mut self,
        shape: &'static Shape,
        get: fn(&T) -> &U,
        get_mut: fn(&mut T) -> &mut U,
    ) {
        let Some(field) = self.spec.fields.last_mut().filter(|field| field.view.is_none()) else {
            return;
        };
        let (is_part, is_opaque) = (
            matches!(shape.bare().form, Form::Table(_)),
            matches!(shape.bare().form, Form::Opaque),
        );
        if !is_part && !is_opaque {
            return;
        }
        let holder = Holder::Field(Arc::new(FieldOf { shape, get, get_mut }));
        let site = Site { holder, spot: Key::Text(field.name.as_bytes().into()).into() };
        let owner =
            |s: &mut Scope<'_>| s.claim_slot::<T>(0, false).map(drop).and_then(|()| declare(s));
        if is_part {
            let site = site.clone();
            field.shortcuts.clear();
            field.getters[0].body = Box::new(Untyped(move |s: &mut Scope<'_>| {
                owner(s)?;
                let object = s.frame.instance(0).expect("it has been claimed");
                let value = load(s, object, &site)?;
                answer(s, &[value])
            }));
        }
        field.setters[0].body = Box::new(Untyped(move |s: &mut Scope<'_>| {
            owner(s)?;
            let (object, value) =
                (s.frame.instance(0).expect("it has been claimed"), argument(s, 1)?);
            store(s, object, &site, value).map(|()| Exit::Return(0))
        }));
    }
}
