//! What scripts can draw, and how it becomes a PNG.

use crate::world::{HEIGHT, WIDTH};
use lua_safe::engine::DrawCommand;
use lua_safe::{Error, FromLua, Result};
use std::path::Path;
use tiny_skia::{FillRule, LineCap, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};

/// Red, green, blue and opacity.
type Color = [u8; 4];

/// To a script, `{ type = "Disc", x = 1, y = 2, radius = 3, color = { 255, 0, 0, 255 } }` and so on.
#[derive(FromLua)]
pub enum Shape {
    Disc { x: f32, y: f32, radius: f32, color: Color },
    Ring { x: f32, y: f32, radius: f32, width: f32, color: Color },
    Line { from: [f32; 2], to: [f32; 2], width: f32, color: Color },
    Box { x: f32, y: f32, width: f32, height: f32, color: Color },
}

impl DrawCommand for Shape {}

/// A shape with no size, or with a number that is not finite, draws nothing.
fn render(pixmap: &mut Pixmap, shape: &Shape) -> Option<()> {
    let (path, outline, [red, green, blue, opacity]) = match *shape {
        Shape::Disc { x, y, radius, color } => {
            (PathBuilder::from_circle(x, y, radius)?, None, color)
        }
        Shape::Ring { x, y, radius, width, color } => {
            (PathBuilder::from_circle(x, y, radius)?, Some(width), color)
        }
        Shape::Line { from, to, width, color } => {
            let mut line = PathBuilder::new();
            line.move_to(from[0], from[1]);
            line.line_to(to[0], to[1]);
            (line.finish()?, Some(width), color)
        }
        Shape::Box { x, y, width, height, color } => {
            (PathBuilder::from_rect(Rect::from_xywh(x, y, width, height)?), None, color)
        }
    };
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, opacity);
    match outline {
        Some(width) => {
            let stroke = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
            pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
        }
        None => pixmap.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None),
    }
    Some(())
}

pub fn save(shapes: &[Shape], path: &Path) -> Result<()> {
    let mut pixmap = Pixmap::new(WIDTH as u32, HEIGHT as u32).ok_or("the arena has no size")?;
    pixmap.fill(tiny_skia::Color::BLACK);
    for shape in shapes {
        render(&mut pixmap, shape);
    }
    let failed = |cause| Error::host(format!("cannot write {}: {cause}", path.display()));
    pixmap.save_png(path).map_err(failed)
}
