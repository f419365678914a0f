//! Where things are, how they move, and what they bounce off.

use std::collections::VecDeque;

use ecs::app::prelude::*;
use glam::{Vec2, vec2};
use serde::{Deserialize, Serialize};

use super::Part;

/// The field reaches this far from its centre. `y` points down.
pub const FIELD: Vec2 = vec2(600.0, 320.0);
pub const LARGEST_PILLAR: f32 = 70.0;
const TRAIL_STEPS: usize = 14;
/// Four degrees.
const SPIN: Vec2 = vec2(0.997_564, 0.069_756);

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(deref)]
pub struct Position(pub Vec2);

impl Spatial for Position {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        self.to_array()
    }
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(deref, requires(Position, Trail))]
pub struct Velocity(pub Vec2);

/// A unit vector.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(deref)]
pub struct Facing(pub Vec2);

impl Default for Facing {
    fn default() -> Self {
        Self(Vec2::X)
    }
}

/// Whatever collides is a circle.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Radius(pub f32);

/// The positions in earlier steps, latest first.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[component(deref)]
pub struct Trail(VecDeque<Vec2>);

/// A part that its parent carries. Both vectors are relative to where the parent faces.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(requires(Position, Facing, Trail))]
pub struct Mount {
    pub offset: Vec2,
    pub turn: Vec2,
}

impl Mount {
    pub fn at(x: f32, y: f32) -> Self {
        Self { offset: vec2(x, y), turn: Vec2::X }
    }
}

/// A part that turns by itself, and not with its parent.
#[derive(Component)]
pub struct Spinning;

/// Cover.
#[derive(Component)]
pub struct Pillar;

/// Triggered on what has hit a wall or a pillar.
#[derive(Event, Clone)]
pub struct Bounced {
    pub normal: Vec2,
    pub speed: f32,
}

pub fn plugin(app: &mut App) {
    app.add_system(FixedUpdate, leave_trails.in_set(Part::Prepare))
        .add_system(FixedUpdate, (advance, bounce, carry).in_set(Part::Move));
}

system!(
    fn leave_trails(at: &Position, trail: &mut Trail) {
        trail.truncate(TRAIL_STEPS - 1);
        trail.push_front(at.0);
    }

    fn advance(at: &mut Position, velocity: &Velocity) {
        at.0 += velocity.0;
    }

    fn bounce(
        entity: Entity,
        at: &mut Position,
        velocity: &mut Velocity,
        &Radius(radius): &Radius,
        pillars: Near<Position, Radius, With<Pillar>>,
        mut commands: Commands,
    ) {
        // A contact is the way out of an obstacle, and how deep the circle is in it.
        let centre = at.0;
        let walls = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y]
            .map(|normal| (normal, radius - FIELD.dot(normal.abs()) - centre.dot(normal)));
        let pillars = pillars.within(at.point(), radius + LARGEST_PILLAR).map(|pillar| {
            let away = -Vec2::from(pillar.offset);
            (away.try_normalize().unwrap_or(Vec2::X), radius + pillar.data.0 - away.length())
        });
        for (normal, depth) in pillars.chain(walls).filter(|(_, depth)| *depth > 0.0) {
            at.0 += normal * depth;
            let speed = -velocity.dot(normal);
            if speed > 0.0 {
                velocity.0 += normal * speed * 2.0;
                commands.trigger(entity, Bounced { normal, speed });
            }
        }
    }

    #[top_down(ChildOf)]
    pub fn carry(
        mount: &Mount,
        at: &mut Position,
        facing: &mut Facing,
        is_spinning: Has<Spinning>,
        parent: Via<ChildOf, (&Position, &Facing)>,
    ) {
        let (origin, ahead) = *parent;
        at.0 = origin.0 + ahead.rotate(mount.offset);
        facing.0 = if *is_spinning { facing.rotate(SPIN).normalize() } else { ahead.rotate(mount.turn) };
    }
);
