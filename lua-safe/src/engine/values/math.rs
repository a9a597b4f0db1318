//! The bytes of vectors and quaternions.

use super::{Binary, VectorBuffer};
use crate::Result;
use glam::{Quat, Vec2, Vec3};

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
