//! Round bodies that bounce off the walls and each other.

use lua_safe::object::{Class, Keyed, Resident, UserData};
use lua_safe::{FromLua, Result};
use std::collections::BTreeMap;

pub const WIDTH: f32 = 800.0;
pub const HEIGHT: f32 = 450.0;
/// Every pair is tested, and the bodies are outside the scripts' memory limit.
const MOST_BODIES: usize = 1000;

/// The argument of `spawn`.
#[derive(FromLua)]
pub struct Start {
    x: f32,
    y: f32,
    radius: f32,
    #[lua(default)]
    vx: f32,
    #[lua(default)]
    vy: f32,
}

pub struct Body {
    x: f32,
    y: f32,
    vx: f32,
    vy: f32,
    radius: f32,
    is_removed: bool,
}

impl UserData for Body {
    const NAME: &'static str = "Body";

    fn declare(class: &mut Class<Self>) {
        class
            .field("x", |body| &body.x, |body| &mut body.x)
            .field("y", |body| &body.y, |body| &mut body.y)
            .field("vx", |body| &body.vx, |body| &mut body.vx)
            .field("vy", |body| &body.vy, |body| &mut body.vy)
            .field("radius", |body| &body.radius, |body| &mut body.radius)
            .method("Remove", |body: &mut Body| body.is_removed = true)
            .extensible();
    }
}

impl Resident for Body {
    type World = World;
    type Key = u32;

    fn find<'w>(world: &'w World, id: &u32) -> Option<&'w Body> {
        world.bodies.get(id)
    }

    fn find_mut<'w>(world: &'w mut World, id: &u32) -> Option<&'w mut Body> {
        world.bodies.get_mut(id)
    }
}

#[derive(Default)]
pub struct World {
    pub bodies: BTreeMap<u32, Body>,
    /// Those that scripts have not been told of yet.
    pub born: Vec<u32>,
    last_id: u32,
}

fn bounce_off_walls(position: &mut f32, speed: &mut f32, radius: f32, size: f32) {
    if (*position < radius && *speed < 0.0) || (*position > size - radius && *speed > 0.0) {
        *speed = -*speed;
    }
}

/// Bounces two bodies that touch and approach each other, and gives the speed at which they did.
fn collide(a: &mut Body, b: &mut Body) -> Option<f32> {
    let distance = (b.x - a.x).hypot(b.y - a.y);
    let (nx, ny) = ((b.x - a.x) / distance, (b.y - a.y) / distance);
    let speed = (a.vx - b.vx) * nx + (a.vy - b.vy) * ny;
    (distance < a.radius + b.radius && speed > 0.0).then(|| {
        let share = b.radius.powi(2) / (a.radius.powi(2) + b.radius.powi(2));
        for (body, push) in [(a, -2.0 * speed * share), (b, 2.0 * speed * (1.0 - share))] {
            (body.vx, body.vy) = (body.vx + push * nx, body.vy + push * ny);
        }
        speed
    })
}

impl World {
    pub fn spawn(&mut self, Start { x, y, radius, vx, vy }: Start) -> Result<u32> {
        if self.bodies.len() >= MOST_BODIES {
            return Err(format!("the arena holds no more than {MOST_BODIES} bodies").into());
        }
        self.last_id += 1;
        self.bodies.insert(self.last_id, Body { x, y, vx, vy, radius, is_removed: false });
        self.born.push(self.last_id);
        Ok(self.last_id)
    }

    /// Moves all bodies, and gives each collision with its speed.
    pub fn advance(&mut self, dt: f32) -> Vec<(Keyed<Body>, Keyed<Body>, f32)> {
        let mut moved: Vec<(u32, &mut Body)> = Vec::new();
        let mut collisions = Vec::new();
        for (id, body) in self.bodies.iter_mut().filter(|(_, body)| !body.is_removed) {
            (body.x, body.y) = (body.x + body.vx * dt, body.y + body.vy * dt);
            bounce_off_walls(&mut body.x, &mut body.vx, body.radius, WIDTH);
            bounce_off_walls(&mut body.y, &mut body.vy, body.radius, HEIGHT);
            for (other_id, other) in &mut moved {
                if let Some(speed) = collide(other, body) {
                    collisions.push((Keyed(*other_id), Keyed(*id), speed));
                }
            }
            moved.push((*id, body));
        }
        collisions
    }

    pub fn removed(&self) -> Vec<u32> {
        self.bodies.iter().filter(|(_, body)| body.is_removed).map(|(id, _)| *id).collect()
    }
}
