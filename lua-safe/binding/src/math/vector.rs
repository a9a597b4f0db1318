//! `Vector2` and `Vector3`.

use crate::object::{Class, Operator, UserData};
use crate::raw::of_glam;
use glam::{Vec2, Vec3};

/// How far apart the components of two values may be for `Equals`.
pub(super) const TOLERANCE: f32 = 1e-6;

/// The components with spaces between them, each in the fewest digits that read back the same.
pub(super) fn show(components: &[f32]) -> String {
    // Adding 0 turns -0 into 0, which is how a negated axis should look.
    let one = |component: &f32| match component.abs() {
        0.0 | 1e-5..1e15 => (component + 0.0).to_string(),
        size if size.is_nan() => "nan".to_owned(),
        _ => format!("{component:e}"),
    };
    components.iter().map(one).collect::<Vec<_>>().join(" ")
}

/// Declares what the two classes share.
macro_rules! declare_vector {
    ($class:ident, $V:ident, $components:expr, $($field:ident)*) => {
        $class.constructor(|| $V::ZERO).constructor(|other: &$V| *other).parameters(&["other"]);
        $($class.field(stringify!($field), |v| &v.$field, |v| &mut v.$field);)*
        $class.constant("ZERO", $V::ZERO).constant("ONE", $V::ONE);
        $class.constant("LEFT", $V::NEG_X).constant("RIGHT", $V::X);
        $class.constant("DOWN", $V::NEG_Y).constant("UP", $V::Y);

        $class.vector($components).constructs_from_components();
        $class.operator(Operator::ToString, |v: &$V| show(&v.to_array()));
        $class.method("ToString", |v: &$V| show(&v.to_array()));

        $class.method("Length", |v: &$V| v.length());
        $class.method("LengthSquared", |v: &$V| v.length_squared());
        $class.method("Normalized", |v: &$V| v.normalize_or(*v));
        $class.doc("A copy of length 1. A zero vector stays zero.");
        $class.method("Normalize", |v: &mut $V| *v = v.normalize_or(*v));
        $class.doc("Scales this vector to length 1. A zero vector stays zero.");
        $class.method("Abs", |v: &$V| v.abs());
        $class.method("IsNaN", |v: &$V| v.is_nan());
        $class.method("IsInf", |v: &$V| v.to_array().iter().any(|c| c.is_infinite()));
        $class.method("DotProduct", |a: &$V, b: &$V| a.dot(*b)).parameters(&["other"]);
        $class.method("AbsDotProduct", |a: &$V, b: &$V| a.abs().dot(b.abs())).parameters(&["other"]);
        $class.method("DistanceToPoint", |a: &$V, b: &$V| a.distance(*b)).parameters(&["point"]);
        $class.method("ProjectOntoAxis", |v: &$V, axis: &$V| v.dot(axis.normalize_or_zero()));
        $class.parameters(&["axis"]).doc("How far this vector reaches along the axis.");
        $class.method("Lerp", |a: &$V, b: &$V, t: f32| a.lerp(*b, t)).parameters(&["other", "t"]);
        $class.method("Equals", |a: &$V, b: &$V| a.abs_diff_eq(*b, TOLERANCE));
        $class.parameters(&["other"]).doc("Whether no component differs by more than 0.000001.");
    };
}

/// The angle between two vectors in degrees. It is exact also where they are nearly parallel, and
/// 0 where one is zero.
fn angle(a: Vec3, b: Vec3) -> f32 {
    libm::atan2f(a.cross(b).length(), a.dot(b)).to_degrees()
}

impl UserData for Vec2 {
    const NAME: &'static str = "Vector2";

    fn declare(class: &mut Class<Self>) {
        class.doc("Two 32-bit floats.");
        class.constructor(|x: f32, y: f32| Vec2::new(x, y)).parameters(&["x", "y"]);
        declare_vector!(class, Vec2, of_glam().0, x y);
        class.method("Angle", |a: &Vec2, b: &Vec2| angle(a.extend(0.0), b.extend(0.0)));
        class.parameters(&["other"]).doc("The angle between the two, from 0 to 180 degrees.");
    }
}

impl UserData for Vec3 {
    const NAME: &'static str = "Vector3";

    fn declare(class: &mut Class<Self>) {
        class.doc("Three 32-bit floats: x is right, y is up and z is forward.");
        class.constructor(|x: f32, y: f32, z: Option<f32>| Vec3::new(x, y, z.unwrap_or(0.0)));
        class.parameters(&["x", "y", "z"]);
        class.constructor(|xy: &Vec2, z: Option<f32>| xy.extend(z.unwrap_or(0.0)));
        class.parameters(&["xy", "z"]);
        declare_vector!(class, Vec3, of_glam().1, x y z);
        class.constant("BACK", Vec3::NEG_Z).constant("FORWARD", Vec3::Z);
        class.method("CrossProduct", |a: &Vec3, b: &Vec3| a.cross(*b)).parameters(&["other"]);
        class.method("Angle", |a: &Vec3, b: &Vec3| angle(*a, *b));
        class.parameters(&["other"]).doc("The angle between the two, from 0 to 180 degrees.");
    }
}

crate::object_conversions!(Vec2);
crate::object_conversions!(Vec3);
