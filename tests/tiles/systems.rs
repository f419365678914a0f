//! Systems that can have tiles, with each kind of parameter.

use std::sync::atomic::Ordering::Relaxed;

use ecs::prelude::*;
use ecs::{Single, Targets, Via};
use glam::{Vec2, Vec3};

use crate::scene::*;

#[derive(Relation, Clone)]
#[relation(single)]
pub struct Follows;

#[derive(Component, Clone, Copy)]
pub struct Sun(pub Vec3);

#[derive(QueryData)]
pub struct Body<'w> {
    position: &'w mut Position,
    mass: &'w Mass,
    flat: Option<&'w Flat>,
}

/// A fused multiply-add or an approximate root would change its last bits.
#[inline(always)]
fn fall(position: &mut Position, velocity: &mut Velocity, delta: f32) {
    let square = position.0.length_squared() + 0.01;
    let pull = delta / (square * square.sqrt());
    let mut speed = Vec3::from(velocity.0) - position.0 * pull;
    if position.0.x < 0.0 || position.0.y > 50.0 {
        speed.z = -speed.z;
    }
    (position.0, velocity.0) = (position.0 + speed * delta, speed.into());
}

system!(
    fn three_lanes(position: &mut Position, velocity: &mut Velocity, delta: Res<Delta>) {
        fall(position, velocity, delta.0);
    }

    #[parallel]
    pub fn in_parallel(position: &mut Position, velocity: &mut Velocity, delta: Res<Delta>) {
        fall(position, velocity, delta.0);
    }

    fn two_lanes_and_one(flat: &mut Flat, mass: &mut Mass, _: With<Marker>, _: Without<Absent>) {
        flat.0 = flat.0.clamp_length_max(30.0) + mass.0;
        mass.0 = flat.0.x / 3.0;
    }

    fn four_lanes(colour: &mut Colour, facing: &mut Facing, aligned: &mut Aligned, position: &Position) {
        facing.0 = facing.0.normalize();
        aligned.0 = facing.0 * aligned.0;
        colour.0.w += (colour.0.x * position.0.z).abs().sqrt();
    }

    fn only_reads_lanes(mass: &mut Mass, position: &Position, colour: &Colour, _: &Marker) {
        mass.0 += position.0.length() - colour.0.z;
    }

    fn not_all_floats(mixed: &mut Mixed, pointing: &mut Pointing) {
        mixed.is_hot = mixed.span.low < mixed.span.high && !mixed.is_hot;
        mixed.count = mixed.count.xor(mixed.is_hot.then_some(7));
        mixed.span.low += *pointing.0;
        pointing.1 -= mixed.span.high;
    }

    fn options_and_ids(
        entity: Entity,
        absent: Option<&mut Absent>,
        flat: Option<&mut Flat>,
        has: Has<Marker>,
        position: &mut Position,
    ) {
        position.0.x += absent.map_or(entity.index() as f32, |absent| absent.0.x);
        if let Some(flat) = flat.filter(|_| *has) {
            flat.0.y -= position.0.x;
        }
    }

    fn beside_others_in_place(
        trail: &mut Trail,
        visits: &Visits,
        mut velocity: Mut<Velocity>,
        flat: &mut Flat,
    ) {
        trail.0.push(flat.0.x);
        flat.0.y += visits.0[1].fetch_add(1, Relaxed) as f32;
        if flat.0.x > 0.0 {
            velocity.0[1] += flat.0.y;
        }
    }

    fn derived(pair: &mut Pair<0>, body: Body, (colour, other): (&Colour, &mut Pair<1>)) {
        body.position.0 += body.flat.map_or(Vec2::ONE, |flat| flat.0).extend(body.mass.0);
        (pair.0, other.0) = (other.0, [pair.0[1] + colour.0.y, body.position.0.y]);
    }

    fn more_columns_than_slots(
        (a, b, c, d): (&mut Flat, &mut Position, &mut Velocity, &mut Colour),
        (e, f, g, h): (&Facing, &mut Aligned, &Mixed, &mut Pair<0>),
        (i, j): (&mut Pair<1>, &Pointing),
    ) {
        (a.0.x, b.0.y, c.0[2], d.0.w) = (b.0.z, c.0[0], d.0.x, e.0.y);
        (f.0.z, h.0[1], i.0[0]) = (g.span.high, i.0[1], *j.0 + a.0.y);
    }

    fn sparse(drift: &mut Drift) {
        drift.0 = drift.0.perp() * 0.7;
    }

    fn generic<const N: usize>(pair: &mut Pair<N>) {
        pair.0 = [pair.0[1] / 3.0, pair.0[0] + 1.0];
    }

    pub fn toward_the_sun(position: &mut Position, sun: Single<&Sun>) {
        position.0 += (sun.0 - position.0).normalize_or_zero();
    }

    pub fn follow(
        at: &Position,
        flat: &mut Flat,
        leader: Via<Follows, &Position>,
        all: Targets<Follows, &Mass>,
    ) {
        flat.0 += (leader.0 - at.0).truncate() + leader.entity().index() as f32;
        flat.0.x += all.iter().map(|(_, mass)| mass.0).sum::<f32>();
    }
);

/// Those that need nothing but the scene.
pub fn schedule() -> Schedule {
    let scale = 1.25;
    let mut schedule = Schedule::new();
    schedule
        .add_system((
            three_lanes,
            in_parallel,
            two_lanes_and_one,
            four_lanes,
            only_reads_lanes,
            not_all_floats,
        ))
        .add_system((options_and_ids, beside_others_in_place, derived, more_columns_than_slots))
        .add_system((sparse, generic::<1>))
        .add_system(system!(move |flat: &mut Flat| flat.0 *= scale));
    schedule
}
