//! The looks of things that appear both on the field and in the menu.

use std::f32::consts::TAU;

use arena::game::pickups::{PICKUP_RADIUS, Prize};
use glam::{Vec2, vec2};
use macroquad::color::Color;

use super::palette;
use super::pen::{Pen, Stroke};

const HULL: [Vec2; 4] = [vec2(23.0, 0.0), vec2(-15.0, 16.0), vec2(-7.0, 0.0), vec2(-15.0, -16.0)];

/// The length of `facing` is the scale.
pub fn ship(pen: &mut Pen, at: Vec2, facing: Vec2, colour: Color) {
    let hull = HULL.map(|point| at + facing.rotate(point));
    pen.fill(hull, palette::NIGHT);
    pen.glow(at, 90.0 * facing.length(), colour.with_alpha(0.35));
    pen.outline(&hull, Stroke::neon(colour, 2.4));
    pen.disc(at + facing * 3.0, 2.5 * facing.length(), palette::TEXT);
}

pub fn pickup(pen: &mut Pen, at: Vec2, prize: Prize, seconds: f32) {
    let colour = palette::of_prize(prize);
    let stroke = Stroke::neon(colour, 1.8);
    let spoke = |turns: f32, length: f32| at + Vec2::from_angle(turns * TAU + seconds) * length;
    pen.glow(at, 64.0 + 8.0 * (seconds * 5.0).sin(), colour.with_alpha(0.3));
    pen.outline(&[0, 1, 2, 3, 4, 5].map(|corner| spoke(corner as f32 / 6.0, PICKUP_RADIUS)), stroke);
    match prize {
        Prize::Repair => {
            Vec2::AXES.into_iter().for_each(|arm| pen.line(at - arm * 7.0, at + arm * 7.0, stroke))
        }
        Prize::Wings => {
            for x in [-1.0, 0.0, 1.0] {
                pen.line(at + vec2(3.5 * x, 7.0), at + vec2(8.0 * x, -7.0), stroke);
            }
        }
        Prize::Guard => (0..3).for_each(|orb| pen.disc(spoke(orb as f32 / 3.0, 7.0), 3.0, colour)),
    }
}
