//! ecs through `#[derive(QueryData)]` structs. Each route does the work of the route in `ecs.rs` that
//! has the same name without `derived`, and should take the same time.

use ::ecs::prelude::*;

use crate::data::*;
use crate::ecs::{Tracked, each, get, sum_tracked, sum_two, tracked, twos};
use crate::harness::{Entry, Kind};

pub const ENTRIES: &[Entry] = &[
    (Kind::Iter, "derived", |w| each(twos(w.n), moving, sum_two)),
    (Kind::Iter, "derived_for_each", |w| each(twos(w.n), moving_each, sum_two)),
    (Kind::ForLoop, "derived", |w| each(twos(w.n), looping, sum_two)),
    (Kind::TrackedWrite, "derived", |w| each(tracked(w.n).0, moving_tracked, sum_tracked)),
    (Kind::TrackedWrite, "derived_for_loop", |w| each(tracked(w.n).0, looping_tracked, sum_tracked)),
    (Kind::Get, "derived", |w| {
        get(w, |world, ids| {
            let places = world.query::<Place>();
            ids.iter().map(|&id| read(places.get(id).unwrap().position)).sum()
        })
    }),
];

#[derive(QueryData)]
struct Mover<'w> {
    position: &'w mut Position,
    velocity: &'w Velocity,
}

#[derive(QueryData)]
struct TrackedMover<'w> {
    position: &'w mut Tracked,
    velocity: &'w Velocity,
}

#[derive(QueryData)]
struct Place<'w> {
    position: &'w Position,
}

system!(
    fn moving(mover: Mover) {
        advance(mover.position, mover.velocity);
    }

    fn moving_each(mut movers: Query<Mover>) {
        movers.for_each(|mover| advance(mover.position, mover.velocity));
    }

    fn looping(mut movers: Query<Mover>) {
        for mover in &mut movers {
            advance(mover.position, mover.velocity);
        }
    }

    fn moving_tracked(mover: TrackedMover) {
        advance(&mut mover.position.0, mover.velocity);
    }

    fn looping_tracked(mut movers: Query<TrackedMover>) {
        for mover in &mut movers {
            advance(&mut mover.position.0, mover.velocity);
        }
    }
);
