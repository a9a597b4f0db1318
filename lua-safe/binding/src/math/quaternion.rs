//! `Quaternion`. Scripts give and get angles in degrees, and list `w` first.
//!
//! A script can put any numbers into one, so what has to have length 1 is scaled first.

use super::rotation::{self, axis_and_angle, dot, product, rotate, slerp, try_normalize, unit};
use super::vector::{TOLERANCE, show};
use crate::object::{Class, Operator, UserData};
use glam::{Mat3, Quat, Vec3};

fn components(q: &Quat) -> [f32; 4] {
    [q.w, q.x, q.y, q.z]
}

fn from_components([w, x, y, z]: [f32; 4]) -> Quat {
    Quat::from_xyzw(x, y, z, w)
}

fn normalized(q: Quat) -> Quat {
    try_normalize(q).unwrap_or(q)
}

fn inverse(q: &Quat) -> Quat {
    match dot(*q, *q) {
        0.0 => Quat::IDENTITY,
        squared => q.conjugate() / squared,
    }
}

fn from_euler(x: f32, y: f32, z: f32) -> Quat {
    rotation::from_euler(Vec3::new(x, y, z).map(f32::to_radians))
}

fn to_euler(q: &Quat) -> Vec3 {
    rotation::to_euler(unit(*q)).map(f32::to_degrees)
}

fn from_angle_axis(angle: f32, axis: &Vec3) -> Quat {
    let turn = |axis| rotation::about(axis, angle.to_radians());
    axis.try_normalize().map_or(Quat::IDENTITY, turn)
}

fn from_rotation_to(start: &Vec3, end: &Vec3) -> Quat {
    match (start.try_normalize(), end.try_normalize()) {
        (Some(start), Some(end)) => rotation::between(start, end),
        _ => Quat::IDENTITY,
    }
}

fn from_axes(x: &Vec3, y: &Vec3, z: &Vec3) -> Quat {
    match [x, y, z].map(|axis| axis.try_normalize()) {
        [Some(x), Some(y), Some(z)] => unit(Quat::from_mat3(&Mat3::from_cols(x, y, z))),
        _ => Quat::IDENTITY,
    }
}

fn look(q: &mut Quat, direction: &Vec3, up: Option<&Vec3>) -> bool {
    let Some(forward) = direction.try_normalize() else { return false };
    *q = match up.unwrap_or(&Vec3::Y).cross(forward).try_normalize() {
        Some(right) => from_axes(&right, &forward.cross(right), &forward),
        None => from_rotation_to(&Vec3::Z, &forward),
    };
    true
}

fn nlerp(a: &Quat, b: &Quat, t: f32, shortest: Option<bool>) -> Quat {
    let b = if shortest == Some(true) && dot(*a, *b) < 0.0 { -*b } else { *b };
    normalized(*a * (1.0 - t) + b * t)
}

impl UserData for Quat {
    const NAME: &'static str = "Quaternion";

    fn declare(class: &mut Class<Self>) {
        class.doc("A rotation. Angles are in degrees.");
        declare_constructors(class.copied_in_snapshots());
        class.constant("IDENTITY", Quat::IDENTITY);
        class.field("w", |q| &q.w, |q| &mut q.w).field("x", |q| &q.x, |q| &mut q.x);
        class.field("y", |q| &q.y, |q| &mut q.y).field("z", |q| &q.z, |q| &mut q.z);

        class.equality().operator(Operator::Neg, |q: &Quat| -*q);
        class.operator(Operator::Add, |a: &Quat, b: &Quat| *a + *b);
        class.operator(Operator::Sub, |a: &Quat, b: &Quat| *a - *b);
        class.operator(Operator::Mul, |a: &Quat, b: &Quat| product(*a, *b));
        class.operator(Operator::Mul, |q: &Quat, v: &Vec3| rotate(unit(*q), *v));
        class.operator(Operator::Mul, |q: &Quat, factor: f32| *q * factor);
        class.operator(Operator::Mul, |factor: f32, q: &Quat| *q * factor);
        class.operator(Operator::ToString, |q: &Quat| show(&components(q)));
        class.method("ToString", |q: &Quat| show(&components(q)));

        class.method("Length", |q: &Quat| dot(*q, *q).sqrt());
        class.method("LengthSquared", |q: &Quat| dot(*q, *q));
        class.method("Normalized", |q: &Quat| normalized(*q));
        class.method("Normalize", |q: &mut Quat| *q = normalized(*q));
        class.method("Inverse", inverse).method("Conjugate", |q: &Quat| q.conjugate());
        class.method("IsNaN", |q: &Quat| q.is_nan());
        class.method("IsInf", |q: &Quat| components(q).iter().any(|c| c.is_infinite()));
        class.method("DotProduct", |a: &Quat, b: &Quat| dot(*a, *b)).parameters(&["other"]);
        class.method("Equals", |a: &Quat, b: &Quat| a.abs_diff_eq(*b, TOLERANCE));
        class.parameters(&["other"]).doc("Whether no component differs by more than 0.000001.");
        class.method("EulerAngles", to_euler).doc("The pitch, the yaw and the roll.");
        class.method("PitchAngle", |q: &Quat| to_euler(q).x);
        class.method("YawAngle", |q: &Quat| to_euler(q).y);
        class.method("RollAngle", |q: &Quat| to_euler(q).z);
        class.method("Axis", |q: &Quat| axis_and_angle(unit(*q)).0);
        class.method("Angle", |q: &Quat| axis_and_angle(unit(*q)).1.to_degrees());
        class.method("Slerp", |a: &Quat, b: &Quat, t: f32| slerp(unit(*a), unit(*b), t));
        class.parameters(&["other", "t"]).doc("Interpolates at an even speed, the shorter way.");
        class.method("Nlerp", nlerp).parameters(&["other", "t", "shortestPath"]);
    }
}

fn declare_constructors(class: &mut Class<Quat>) {
    class.constructor(from_euler).parameters(&["x", "y", "z"]);
    class.doc("From Euler angles: rolls about z, then pitches about x, then yaws about y.");
    class.constructor(|| Quat::IDENTITY).constructor(|other: &Quat| *other).parameters(&["other"]);
    class.constructor(|w: f32, x: f32, y: f32, z: f32| from_components([w, x, y, z]));
    class.parameters(&["w", "x", "y", "z"]);
    class.constructor(from_angle_axis).parameters(&["angle", "axis"]);
    class.constructor(|angle: f32| from_angle_axis(angle, &Vec3::Z)).parameters(&["roll"]);
    class.constructor(|v: &Vec3| from_euler(v.x, v.y, v.z)).parameters(&["angles"]);
    class.constructor(from_rotation_to).parameters(&["from", "to"]);
    class.constructor(from_axes).parameters(&["xAxis", "yAxis", "zAxis"]);

    class.method("FromEulerAngles", |q: &mut Quat, x: f32, y: f32, z: f32| {
        *q = from_euler(x, y, z);
    });
    class.parameters(&["x", "y", "z"]);
    class.method("FromAngleAxis", |q: &mut Quat, angle: f32, axis: &Vec3| {
        *q = from_angle_axis(angle, axis);
    });
    class.parameters(&["angle", "axis"]);
    class.method("FromRotationTo", |q: &mut Quat, a: &Vec3, b: &Vec3| *q = from_rotation_to(a, b));
    class.parameters(&["from", "to"]);
    class.method("FromAxes", |q: &mut Quat, x: &Vec3, y: &Vec3, z: &Vec3| *q = from_axes(x, y, z));
    class.parameters(&["xAxis", "yAxis", "zAxis"]);
    class.method("FromLookRotation", look).parameters(&["direction", "up"]);
    class.doc("Turns forward to the direction. If that is zero, gives false and changes nothing.");
}

crate::object_conversions!(Quat);
