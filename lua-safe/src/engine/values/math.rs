//! Vectors and quaternions: their names, and their bytes.

use super::buffer::{Binary, VectorBuffer};
use crate::Result;
use glam::{Quat, Vec2, Vec3};

/// What scripts know as `Vector2`.
pub type Vector2 = glam::Vec2;
/// What scripts know as `Vector3`.
pub type Vector3 = glam::Vec3;
/// What scripts know as `Quaternion`.
pub type Quaternion = glam::Quat;

/// x and y.
impl Binary for Vec2 {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        buffer.write(&self.to_array())
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        buffer.read().map(Vec2::from_array)
    }
}

/// x, y and z.
impl Binary for Vec3 {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        buffer.write(&self.to_array())
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        buffer.read().map(Vec3::from_array)
    }
}

/// w, x, y and z.
impl Binary for Quat {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        buffer.write(&[self.w, self.x, self.y, self.z])
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        buffer.read().map(|[w, x, y, z]: [f32; 4]| Quat::from_xyzw(x, y, z, w))
    }
}
