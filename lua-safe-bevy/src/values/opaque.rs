//! Values that scripts can only pass on, such as the handles of assets.

use bevy_reflect::PartialReflect;
use lua_safe::object::Operator;
use lua_safe::{Class, UserData};
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Opaque(pub(crate) Arc<dyn PartialReflect>);

impl UserData for Opaque {
    const NAME: &str = "Opaque";

    fn declare(class: &mut Class<Self>) {
        class.doc("A value of the game's that can be compared, and be stored in another field.");
        class.in_snapshots().without_standard_methods();
        class.operator(Operator::ToString, |it: &Opaque| format!("{:?}", it.0));
        class.operator(Operator::Eq, |a: &Opaque, b: &Opaque| {
            (*a.0).reflect_partial_eq(&*b.0) == Some(true)
        });
    }
}
