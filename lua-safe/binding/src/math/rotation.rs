//! Rotations, with the same bits on every platform.
//!
//! `glam` sums a quaternion's products in another order for each kind of SIMD, and takes its sines
//! from the C library. Its features against that would also change the host's own use of it. What
//! it does to each component alone, and all that it does with a `Vec3`, is the same everywhere.

use glam::{Quat, Vec3};
use libm::{atan2f, sincosf, sinf};
use std::f32::consts::PI;

pub(super) fn dot(a: Quat, b: Quat) -> f32 {
    (a.x * b.x + a.z * b.z) + (a.y * b.y + a.w * b.w)
}

pub(super) fn try_normalize(q: Quat) -> Option<Quat> {
    let scale = 1.0 / dot(q, q).sqrt();
    (scale.is_finite() && scale > 0.0).then(|| q * scale)
}

/// The rotation that `q` stands for. One that stands for none does not rotate.
pub(super) fn unit(q: Quat) -> Quat {
    try_normalize(q).unwrap_or(Quat::IDENTITY)
}

fn from_parts(v: Vec3, w: f32) -> Quat {
    Quat::from_xyzw(v.x, v.y, v.z, w)
}

/// `b`, and then `a`.
pub(super) fn product(a: Quat, b: Quat) -> Quat {
    let (u, v) = (a.xyz(), b.xyz());
    from_parts(v * a.w + u * b.w + u.cross(v), a.w * b.w - u.dot(v))
}

// From here on, each quaternion and each direction has length 1, and angles are in radians.

pub(super) fn rotate(q: Quat, v: Vec3) -> Vec3 {
    let u = q.xyz();
    v * (q.w * q.w - u.dot(u)) + u * (2.0 * u.dot(v)) + u.cross(v) * (2.0 * q.w)
}

pub(super) fn about(axis: Vec3, angle: f32) -> Quat {
    let (sine, cosine) = sincosf(angle * 0.5);
    from_parts(axis * sine, cosine)
}

pub(super) fn axis_and_angle(q: Quat) -> (Vec3, f32) {
    match q.xyz().length() {
        sine @ 1e-8.. => (q.xyz() / sine, 2.0 * atan2f(sine, q.w)),
        _ => (Vec3::X, 0.0),
    }
}

/// Rolls about z, then pitches about x, then yaws about y.
pub(super) fn from_euler(angles: Vec3) -> Quat {
    let yaw_and_pitch = product(about(Vec3::Y, angles.y), about(Vec3::X, angles.x));
    product(yaw_and_pitch, about(Vec3::Z, angles.z))
}

/// The reverse of [`from_euler`]. Straight up or down, the yaw takes the roll's share.
pub(super) fn to_euler(q: Quat) -> Vec3 {
    let [right, up, forward] = Vec3::AXES.map(|axis| rotate(q, axis));
    let level = (right.y * right.y + up.y * up.y).sqrt();
    let pitch = atan2f(-forward.y, level);
    if level > 16.0 * f32::EPSILON {
        Vec3::new(pitch, atan2f(forward.x, forward.z), atan2f(right.y, up.y))
    } else {
        Vec3::new(pitch, atan2f(-right.z, right.x), 0.0)
    }
}

/// The smallest rotation that turns one direction into the other.
pub(super) fn between(start: Vec3, end: Vec3) -> Quat {
    const PARALLEL: f32 = 1.0 - 2.0 * f32::EPSILON;
    match start.dot(end) {
        cosine if cosine > PARALLEL => Quat::IDENTITY,
        cosine if cosine < -PARALLEL => about(start.any_orthonormal_vector(), PI),
        cosine => unit(from_parts(start.cross(end), 1.0 + cosine)),
    }
}

/// Interpolates at an even speed, the shorter way.
pub(super) fn slerp(a: Quat, b: Quat, t: f32) -> Quat {
    let b = if dot(a, b) < 0.0 { -b } else { b };
    // Unlike the arc cosine of their product, this is exact where the two are close.
    let angle = 2.0 * atan2f(dot(a - b, a - b).sqrt(), dot(a + b, a + b).sqrt());
    if angle < 1e-4 {
        return unit(a * (1.0 - t) + b * t);
    }
    (a * sinf(angle * (1.0 - t)) + b * sinf(angle * t)) / sinf(angle)
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::EulerRot;

    fn rotations() -> impl Iterator<Item = (Vec3, Quat)> {
        let degrees = [-170.0, -90.0, -35.0, 0.0, 20.0, 90.0, 140.0];
        (0..343).map(move |n| {
            let v = Vec3::from([n % 7, n / 7 % 7, n / 49].map(|at| f32::to_radians(degrees[at])));
            (v, Quat::from_euler(EulerRot::YXZ, v.y, v.x, v.z))
        })
    }

    #[track_caller]
    fn assert_near<const N: usize>(ours: impl Into<[f32; N]>, theirs: impl Into<[f32; N]>) {
        let (ours, theirs) = (ours.into(), theirs.into());
        assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-4), "{ours:?} {theirs:?}");
    }

    #[test]
    fn each_operation_agrees_with_glam() {
        let other = Quat::from_xyzw(0.1, -0.7, 0.3, 0.5).normalize();
        for (angles, q) in rotations() {
            assert_near(from_euler(angles), q);
            let (yaw, pitch, roll) = q.to_euler(EulerRot::YXZ);
            // As a rotation, since half a turn can have either sign.
            let theirs = from_euler(Vec3::new(pitch, yaw, roll));
            assert_near([dot(from_euler(to_euler(q)), theirs).abs()], [1.0]);
            assert_near(to_euler(q).abs(), Vec3::new(pitch, yaw, roll).abs());

            assert_near(product(q, other), q * other);
            assert_near(rotate(q, angles), q * angles);
            assert_near(slerp(q, other, 0.3), q.slerp(other, 0.3));
            assert_near(slerp(q, q, 0.3), q);
            let ((axis, angle), theirs) = (axis_and_angle(q), q.to_axis_angle());
            assert_near(axis.extend(angle), theirs.0.extend(theirs.1));
            let end = q * Vec3::X;
            assert_near(between(Vec3::X, end), Quat::from_rotation_arc(Vec3::X, end));
        }
    }
}
