//! Draws the field and what is on it, between the last two steps.

use arena::game::input::Input;
use arena::game::motion::{FIELD, Facing, Pillar, Position, Radius, Trail};
use arena::game::pickups::{Pickup, Prize};
use arena::game::ring::Ring;
use arena::game::ships::{Engine, FULL_HULL, Hull};
use arena::game::weapons::{Battery, Gun, ORB_RADIUS, Orb, RELOAD_STEPS, Shot};
use arena::game::{Lifetime, Side};
use ecs::app::prelude::*;
use glam::{Vec2, vec2};
use macroquad::color::Color;

use super::pen::{Pen, Stroke, VIEW, corners};
use super::{Layer, palette, shapes};

const GRID_CELL: f32 = 40.0;

pub fn plugin(app: &mut App) {
    let field = (draw_floor, draw_ring, draw_walls, draw_pillar);
    let things = (draw_pickup, draw_shot, draw_ship, draw_gun, draw_orb);
    app.add_system(Render, (field, things).in_set(Layer::Field));
}

/// Something that moves.
#[derive(QueryData)]
struct Moving<'w> {
    at: &'w Position,
    trail: &'w Trail,
}

impl Moving<'_> {
    /// Where it appears in this frame, and then where it did each step earlier.
    fn path(&self, time: &Time) -> impl Iterator<Item = Vec2> {
        let later = std::iter::once(&self.at.0).chain(self.trail.iter());
        self.trail.iter().zip(later).map(|(earlier, later)| earlier.lerp(*later, time.overstep()))
    }

    fn at(&self, time: &Time) -> Vec2 {
        self.path(time).next().unwrap_or(self.at.0)
    }

    fn draw_trail(&self, pen: &mut Pen, time: &Time, steps: usize, width: f32, colour: Color) {
        for (age, (from, to)) in self.path(time).zip(self.path(time).skip(1)).take(steps).enumerate() {
            let left = 1.0 - age as f32 / steps as f32;
            pen.line(from, to, Stroke::neon(colour.with_alpha(colour.a * left * left), width * left));
        }
    }
}

/// The game's time, for what pulses and turns.
pub fn seconds(time: &Time) -> f32 {
    (time.steps() as f32 + time.overstep()) / 60.0
}

/// Whether to draw something that blinks when its time is nearly up.
fn is_lit(lifetime: &Lifetime) -> bool {
    let left = lifetime.remaining().as_millis();
    left > 1_500 || left % 250 > 80
}

system!(
    fn draw_floor(mut pen: NonSendMut<Pen>) {
        pen.fill(corners(Vec2::ZERO, FIELD), palette::FLOOR);
        for (across, along) in [(Vec2::X, Vec2::Y), (Vec2::Y, Vec2::X)] {
            let lines = (FIELD.dot(across) / GRID_CELL) as i32;
            for middle in (1 - lines..lines).map(|line| across * line as f32 * GRID_CELL) {
                pen.line(middle - along * FIELD, middle + along * FIELD, Stroke::plain(palette::GRID, 1.0));
            }
        }
    }

    fn draw_ring(ring: &Ring, mut pen: NonSendMut<Pen>) {
        let outside = (FIELD.length() - ring.radius).max(0.0);
        let haze = Stroke::plain(palette::DANGER.with_alpha(0.13), outside);
        pen.circle(Vec2::ZERO, ring.radius + outside / 2.0, haze);
        pen.circle(Vec2::ZERO, ring.radius, Stroke::neon(palette::DANGER, 3.0));
    }

    /// The night around them covers the parts of the ring that are off the field.
    fn draw_walls(mut pen: NonSendMut<Pen>) {
        for outwards in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
            pen.fill(corners(outwards * (FIELD + VIEW), VIEW), palette::NIGHT);
        }
        pen.outline(&corners(Vec2::ZERO, FIELD), Stroke::neon(palette::WALL, 3.0));
    }

    fn draw_pillar(
        _: With<Pillar>,
        at: &Position,
        &Radius(radius): &Radius,
        time: Res<Time>,
        mut pen: NonSendMut<Pen>,
    ) {
        pen.disc(at.0, radius, palette::NIGHT);
        pen.circle(at.0, radius, Stroke::neon(palette::WALL, 2.4));
        for third in 0..3 {
            let start = third as f32 / 3.0 + seconds(&time) * 2.0 / radius;
            pen.arc(
                at.0,
                radius * 0.62,
                start..start + 0.22,
                Stroke::plain(palette::WALL.with_alpha(0.45), 2.0),
            );
        }
    }

    fn draw_pickup(
        pickup: &Pickup,
        at: &Position,
        lifetime: &Lifetime,
        time: Res<Time>,
        mut pen: NonSendMut<Pen>,
    ) {
        let arriving = 1.0 - lifetime.elapsed().as_secs_f32() * 2.0;
        if arriving > 0.0 {
            let colour = palette::of_prize(pickup.0).with_alpha(1.0 - arriving);
            pen.circle(at.0, 18.0 + 90.0 * arriving * arriving, Stroke::neon(colour, 1.5));
        }
        if is_lit(lifetime) {
            shapes::pickup(&mut pen, at.0, pickup.0, seconds(&time));
        }
    }

    fn draw_shot(_: With<Shot>, shot: Moving, side: &Side, time: Res<Time>, mut pen: NonSendMut<Pen>) {
        let (at, colour) = (shot.at(&time), palette::of_side(*side));
        shot.draw_trail(&mut pen, &time, 8, 5.0, colour);
        pen.glow(at, 46.0, colour.with_alpha(0.7));
        pen.disc(at, 3.8, palette::TEXT);
    }

    fn draw_ship(
        ship: Moving,
        facing: &Facing,
        side: &Side,
        hull: &Hull,
        engine: &Engine,
        input: &Input,
        time: Res<Time>,
        mut pen: NonSendMut<Pen>,
    ) {
        let (at, colour) = (ship.at(&time), palette::of_side(*side));
        ship.draw_trail(
            &mut pen,
            &time,
            14,
            if engine.is_dashing() { 16.0 } else { 6.0 },
            colour.with_alpha(0.5),
        );
        if let Some(steer) = input.steer.direction() {
            pen.glow(at - steer * 16.0, 36.0 + 8.0 * (seconds(&time) * 50.0).sin(), colour);
        }
        let is_flashing = engine.is_dashing() || hull.grace % 8 > 3;
        shapes::ship(&mut pen, at, facing.0, if is_flashing { palette::TEXT } else { colour });
        if engine.is_dashing() {
            pen.circle(at, 31.0, Stroke::neon(colour, 2.0));
        } else if engine.recharge == 0 {
            pen.circle(at, 29.0, Stroke::plain(colour.with_alpha(0.3), 1.2));
        }
        for point in 0..hull.points {
            let pip = at + vec2(8.0 * (point as f32 - (FULL_HULL - 1) as f32 / 2.0), -38.0);
            pen.line(pip - Vec2::X * 1.5, pip + Vec2::X * 1.5, Stroke::plain(colour.with_alpha(0.8), 3.0));
        }
    }

    fn draw_gun(
        _: With<Gun>,
        gun: Moving,
        facing: &Facing,
        wings: Option<Via<ChildOf, &Lifetime>>,
        ship: Above<ChildOf, (&Battery, &Side)>,
        time: Res<Time>,
        mut pen: NonSendMut<Pen>,
    ) {
        let (at, (battery, side)) = (gun.at(&time), *ship);
        if wings.is_some_and(|lifetime| is_lit(&lifetime)) {
            pen.line(
                at - facing.0 * 9.0,
                at + facing.0 * 7.0,
                Stroke::neon(palette::of_prize(Prize::Wings), 3.0),
            );
        }
        if battery.reload > RELOAD_STEPS - 3 {
            pen.glow(at + facing.0 * 12.0, 54.0, palette::of_side(*side));
        }
    }

    fn draw_orb(
        _: With<Orb>,
        orb: Moving,
        guard: Via<ChildOf, &Lifetime>,
        time: Res<Time>,
        mut pen: NonSendMut<Pen>,
    ) {
        if is_lit(&guard) {
            let colour = palette::of_prize(Prize::Guard);
            orb.draw_trail(&mut pen, &time, 8, 4.0, colour.with_alpha(0.4));
            pen.circle(orb.at(&time), ORB_RADIUS - 4.0, Stroke::neon(colour, 2.4));
        }
    }
);
