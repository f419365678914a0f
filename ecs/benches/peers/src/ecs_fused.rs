//! Whole programs, with joins and fusion. The other systems are those of ecs_programs.rs.

use ::ecs::Via;
use ::ecs::prelude::*;

use crate::ecs_programs::*;
use crate::harness::{Entry, Kind};
use crate::programs::frame::{self, Aim, Mount, Placed, Position};

pub const ENTRIES: &[Entry] = &[(Kind::Battle, "joins", |w| {
    battle(w, Links::Related, (aim, steer, advance, bounce, shoot, expire, recover, take_hits, follow, redraw))
})];

system!(
    fn aim(own: &Position, aim: &mut Aim, target: Via<Hunts, &Position>) {
        frame::aim(own, aim, &target);
    }

    fn follow(mount: &Mount, placed: &mut Placed, parent: Via<ChildOf, &Position>) {
        frame::follow(mount, placed, &parent);
    }
);
