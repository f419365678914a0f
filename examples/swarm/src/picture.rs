//! Draws the arena as a PNG. Prey are coloured by their heading, so that a flock has one colour.

use ecs::BoxError;
use ecs::prelude::*;

use crate::sim::{Arena, Position, Predator, Prey, Velocity};
use crate::vector::Vector;

type Colour = [u8; 3];

const BACKGROUND: Colour = [10, 14, 24];
const PREDATOR: Colour = [255, 50, 40];
const PIXELS_PER_CELL: u32 = 6;

/// The bytes of the file.
pub fn draw(world: &EntityManager) -> Result<Vec<u8>, BoxError> {
    let arena = world.get_resource::<Arena>()?;
    let side = (arena.cells * PIXELS_PER_CELL).clamp(512, 2048);
    let scale = side as f32 / arena.side();
    let mut canvas = Canvas { side, pixels: vec![BACKGROUND; (side * side) as usize] };

    let animals = world.query::<(&Position, &Velocity)>();
    for (position, velocity) in animals.filter::<With<Prey>>() {
        let heading = velocity.0.with_length(1.0);
        canvas.streak(position.0 * scale, heading, scale * 0.5, colour_of(heading));
    }
    for (position, velocity) in animals.filter::<With<Predator>>() {
        let heading = velocity.0.with_length(1.0);
        for across in [-0.5, 0.5] {
            let head = position.0 * scale + Vector { x: -heading.y, y: heading.x } * across;
            canvas.streak(head, heading, scale * 0.9, PREDATOR);
        }
    }
    Ok(canvas.encode()?)
}

/// Blues, greens and yellows: red is the predators'.
fn colour_of(heading: Vector) -> Colour {
    [120.0 + 100.0 * heading.x, 205.0 + 50.0 * heading.y, 160.0 - 95.0 * heading.y].map(|level| level as u8)
}

struct Canvas {
    side: u32,
    pixels: Vec<Colour>,
}

impl Canvas {
    /// A line from `head` backwards, which wraps round the edges as the arena does.
    fn streak(&mut self, head: Vector, heading: Vector, length: f32, colour: Colour) {
        let side = i64::from(self.side);
        for step in 0..=length as u32 {
            let point = head - heading * step as f32;
            let [x, y] = [point.x, point.y].map(|at| (at.floor() as i64).rem_euclid(side));
            self.pixels[(y * side + x) as usize] = colour;
        }
    }

    fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.side, self.side);
        encoder.set_color(png::ColorType::Rgb);
        // Filters predict smooth pictures; on scattered dots they only spread the noise.
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
