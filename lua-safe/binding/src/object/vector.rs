//! Classes whose arithmetic goes by component.

use super::class::Class;
use super::operator::Operator;
use crate::Object;
use crate::raw::{Components, Float, VectorOperator, VectorShape};

mod sealed {
    pub trait Declare: super::Float {
        fn declare<T: Copy + Send + 'static>(
            class: &mut super::Class<T>,
            of: super::Components<T, Self>,
        );
    }
}

/// What a [vector](Class::vector) can consist of: `f32` or `f64`. This trait is sealed.
pub trait Component: sealed::Declare {}

impl<T: Copy + Send + 'static> Class<T> {
    /// Makes this a class of vectors, which the interpreter calculates with by itself, with no call.
    ///
    /// It adds `==`, `+`, `-`, unary `-`, `*` and `/` by component, `*` with a number on either side,
    /// and `/` by a number. If the class has no constructor yet, it adds one from the components. An
    /// operator that the class has already still comes first, and so is called as before. Fields are
    /// declared as in any class.
    ///
    /// ```
    /// #![forbid(unsafe_code)]
    /// use lua_safe::{Class, Lua, components};
    ///
    /// #[derive(Clone, Copy)]
    /// struct Point { x: f32, y: f32 }
    ///
    /// let mut lua = Lua::new()?;
    /// let mut s = lua.scope();
    /// s.register_class_with("Point", |class: &mut Class<Point>| {
    ///     class.vector(components!(Point { x, y })).field("x", |p| &p.x, |p| &mut p.x);
    /// })?;
    /// s.run("assert((Point(1, 2) + Point(3, 4) * 0.5).x == 2.5)")?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn vector<F: Component>(&mut self, components: Components<T, F>) -> &mut Self {
        let mut shape = VectorShape::new(components);
        shape.is_made_of_numbers = self.spec.constructor.overloads.is_empty();
        for (operator, its) in [
            (Operator::Add, VectorOperator::Add),
            (Operator::Sub, VectorOperator::Subtract),
            (Operator::Mul, VectorOperator::Multiply),
            (Operator::Div, VectorOperator::Divide),
            (Operator::Neg, VectorOperator::Negate),
            (Operator::Eq, VectorOperator::Equal),
        ] {
            if !self.has_operator(operator) {
                shape.allow(its);
            }
        }
        self.spec.vector = Some(shape);
        F::declare(self.copied_in_snapshots(), components);
        self
    }

    /// Says that the constructor that a vector class has of its own makes it of the same components.
    #[cfg(feature = "glam")]
    pub(crate) fn constructs_from_components(&mut self) {
        self.spec.vector.iter_mut().for_each(|shape| shape.is_made_of_numbers = true);
    }

    fn has_operator(&self, operator: Operator) -> bool {
        self.spec.operators.iter().any(|(known, _)| *known == operator)
    }
}

/// The functions for all that the interpreter leaves to the metatable.
macro_rules! component {
    ($($F:ty),*) => {$(
        impl Component for $F {}

        impl sealed::Declare for $F {
            fn declare<T: Copy + Send + 'static>(class: &mut Class<T>, it: Components<T, $F>) {
                if class.spec.constructor.overloads.is_empty() {
                    let made = match it.names().len() {
                        2 => class.constructor(move |x: $F, y: $F| Object(it.make([x, y]))),
                        3 => class.constructor(move |x: $F, y: $F, z: $F| Object(it.make([x, y, z]))),
                        _ => class.constructor(move |x: $F, y: $F, z: $F, w: $F| {
                            Object(it.make([x, y, z, w]))
                        }),
                    };
                    made.parameters(it.names());
                }
                let scaled = move |v: &Object<T>, by: $F, apply: fn($F, $F) -> $F| {
                    Object(it.make(it.of(v.0).map(|each| apply(each, by))))
                };
                let paired = move |apply: fn($F, $F) -> $F| {
                    move |a: &Object<T>, b: &Object<T>| {
                        Object(it.make(it.of(a.0).zip(it.of(b.0)).map(|(a, b)| apply(a, b))))
                    }
                };
                if !class.has_operator(Operator::Eq) {
                    let equal = move |a: &Object<T>, b: &Object<T>| it.of(a.0).eq(it.of(b.0));
                    class.operator(Operator::Eq, equal);
                }
                if !class.has_operator(Operator::Neg) {
                    let negate = move |v: &Object<T>| Object(it.make(it.of(v.0).map(|each| -each)));
                    class.operator(Operator::Neg, negate);
                }
                class
                    .operator(Operator::Add, paired(|a, b| a + b))
                    .operator(Operator::Sub, paired(|a, b| a - b))
                    .operator(Operator::Mul, move |v: &Object<T>, by: $F| scaled(v, by, |a, b| a * b))
                    .operator(Operator::Mul, move |by: $F, v: &Object<T>| scaled(v, by, |a, b| a * b))
                    .operator(Operator::Mul, paired(|a, b| a * b))
                    .operator(Operator::Div, move |v: &Object<T>, by: $F| scaled(v, by, |a, b| a / b))
                    .operator(Operator::Div, paired(|a, b| a / b));
            }
        }
    )*};
}
component!(f32, f64);
