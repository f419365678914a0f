//! Whole programs, with joins and fusion. The other systems are those of ecs_programs.rs.

use ::ecs::prelude::*;
use ::ecs::{ConfigureSystems, Via};

use crate::ecs_programs::*;
use crate::harness::{Entry, Kind};
use crate::programs::frame::{self, Aim, Gun, Mount, Placed, Position};

pub const ENTRIES: &[Entry] = &[
    // `aim` reads the positions that `advance` writes, so it cannot be in that group.
    (Kind::Battle, "", |w| {
        let ships = (steer, advance, bounce, shoot).fused();
        battle(w, Links::Related, (aim, ships, expire, recover, take_hits, follow, redraw))
    }),
    (Kind::Battle, "joins", |w| {
        let ships = (steer, advance, bounce, shoot);
        battle(w, Links::Related, (aim, ships, expire, recover, take_hits, follow, redraw))
    }),
    (Kind::Systems, "", |w| creatures(w, (walk, think, turn, hurt, revive, dress, draw).fused())),
    (Kind::Fusion, "", |w| particles(w, (sink, advance, pull, advance).fused())),
];

system!(
    fn aim(own: &Position, aim: &mut Aim, target: Via<Hunts, &Position>) {
        frame::aim(own, aim, &target);
    }

    fn shoot(gun: &mut Gun, p: &Position, aim: &Aim, target: Via<Hunts, Entity>, mut commands: Commands) {
        if let Some((p, v, fuse)) = frame::shoot(gun, p, aim) {
            commands.spawn((p, v, fuse, Victim(*target)));
        }
    }

    fn follow(mount: &Mount, placed: &mut Placed, parent: Via<ChildOf, &Position>) {
        frame::follow(mount, placed, &parent);
    }
);
