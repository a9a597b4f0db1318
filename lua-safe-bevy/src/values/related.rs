//! The list of a component such as `Children`.

use super::entity::LuaEntity;
use bevy_ecs::entity::Entity;
use bevy_reflect::{PartialReflect, ReflectRef};
use lua_safe::object::Operator;
use lua_safe::{Class, Error, Local, Result, Scope, UserData, Variadic};

/// It is a copy, since a loop that despawns the children would pass over every other one of a list
/// that shrinks. It is no plain table, so that a write is an error.
#[derive(Clone)]
pub(crate) struct Related(pub(crate) Vec<Entity>);

impl Related {
    /// `None` unless the component is a list of entities and no more.
    pub(crate) fn of(component: &dyn PartialReflect) -> Option<Related> {
        let ReflectRef::TupleStruct(whole) = component.reflect_ref() else { return None };
        let list = whole.field(0).filter(|_| whole.field_len() == 1)?;
        if let Some(entities) = list.try_downcast_ref::<Vec<Entity>>() {
            return Some(Related(entities.clone()));
        }
        let items = list.reflect_ref().as_list().ok()?.iter();
        items.map(|it| it.try_downcast_ref().copied()).collect::<Option<_>>().map(Related)
    }

    pub(crate) fn into_table<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.charge(8 * self.0.len())?;
        s.create(self.0.into_iter().map(LuaEntity).collect::<Vec<_>>())
    }
}

impl UserData for Related {
    const NAME: &str = "RelatedEntities";

    fn declare(class: &mut Class<Self>) {
        class.in_snapshots().without_standard_methods();
        class.heap_size(|it| it.0.len() * size_of::<Entity>());
        class.operator(Operator::Len, |it: &Related| it.0.len());
        class.operator(Operator::ToString, |it: &Related| format!("{:?}", it.0));
        class.operator(Operator::Index, |it: &Related, position: i64| {
            let index = usize::try_from(position).ok()?.checked_sub(1)?;
            it.0.get(index).copied().map(LuaEntity)
        });
        for write in [Operator::NewIndex, Operator::Insert, Operator::Remove] {
            class.operator(write, |_: &Related, _: Variadic<Local>| -> Result<()> {
                Err(Error::host("Bevy keeps this list itself; change the related entities instead"))
            });
        }
    }
}
