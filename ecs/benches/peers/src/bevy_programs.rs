//! bevy_ecs: whole programs, on its single-threaded executor. Ids are stored in plain components, loops run
//! over slices, and change detection is bypassed for everything but the health of ships.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::ScheduleSystem;

use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::programs::frame::{self, Aim, Battle, Fuse, Gun, Health, HealthBar, Mount, Placed, Position, Stunned, Velocity};
use crate::programs::systems::{self, Brain, Damage, Life, Pace, Place, Sprite};
use crate::programs::{fusion, rows1, rows2, rows3};

pub const ENTRIES: &[Entry] = &[
    (Kind::Battle, "contiguous_bypass", battle),
    (Kind::Systems, "contiguous_bypass", creatures),
    (Kind::Fusion, "contiguous_bypass", particles),
];

#[derive(Component)]
struct Target(Entity);
#[derive(Component)]
struct Parent(Entity);
#[derive(Component)]
struct Victim(Entity);
#[derive(Message)]
struct Hit(Entity);
#[derive(Resource, Default)]
struct Screen(systems::Screen);

/// Commands apply once, after the last system.
fn schedule<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new()).add_systems(systems.chain_ignore_deferred());
    schedule
}

fn aim(mut ships: Query<(&Position, &mut Aim, &Target)>, positions: Query<&Position>) {
    for (own, mut aim, target) in ships.contiguous_iter_mut().unwrap() {
        rows3(own, aim.bypass_change_detection(), target, |own, aim, target| {
            if let Ok(target) = positions.get(target.0) {
                frame::aim(own, aim, target);
            }
        });
    }
}

fn steer(mut ships: Query<(&mut Velocity, &Aim), Without<Stunned>>) {
    for (mut v, aim) in ships.contiguous_iter_mut().unwrap() {
        rows2(v.bypass_change_detection(), aim, frame::steer);
    }
}

fn advance(mut movers: Query<(&mut Position, &Velocity)>) {
    for (mut p, v) in movers.contiguous_iter_mut().unwrap() {
        rows2(p.bypass_change_detection(), v, frame::advance);
    }
}

fn bounce(mut ships: Query<(&Position, &mut Velocity), With<Gun>>) {
    for (p, mut v) in ships.contiguous_iter_mut().unwrap() {
        rows2(p, v.bypass_change_detection(), frame::bounce);
    }
}

fn shoot(mut ships: Query<(&mut Gun, &Position, &Aim, &Target)>, mut commands: Commands) {
    let mut fired = Vec::new();
    for (mut gun, p, aim, target) in ships.contiguous_iter_mut().unwrap() {
        rows3(gun.bypass_change_detection(), p, aim.iter().zip(target), |gun, p, (aim, target)| {
            if let Some((p, v, fuse)) = frame::shoot(gun, p, aim) {
                fired.push((p, v, fuse, Victim(target.0)));
            }
        });
    }
    commands.spawn_batch(fired);
}

fn expire(mut shots: Query<(Entity, &mut Fuse, &Victim)>, mut hits: MessageWriter<Hit>, mut commands: Commands) {
    for (shot, mut fuse, victim) in shots.contiguous_iter_mut().unwrap() {
        rows3(shot, fuse.bypass_change_detection(), victim, |&shot, fuse, victim| {
            if frame::count_down(&mut fuse.0) {
                hits.write(Hit(victim.0));
                commands.entity(shot).despawn();
            }
        });
    }
}

fn recover(mut ships: Query<(Entity, &mut Stunned)>, mut commands: Commands) {
    for (ship, mut stunned) in ships.contiguous_iter_mut().unwrap() {
        rows2(ship, stunned.bypass_change_detection(), |&ship, stunned| {
            if frame::count_down(&mut stunned.0) {
                commands.entity(ship).remove::<Stunned>();
            }
        });
    }
}

fn take_hits(mut hits: MessageReader<Hit>, mut ships: Query<&mut Health>, mut commands: Commands) {
    let mut stunned = Vec::with_capacity(hits.len());
    for &Hit(ship) in hits.read() {
        if let Ok(mut health) = ships.get_mut(ship) {
            frame::take_hit(&mut health.0);
            stunned.push((ship, Stunned(frame::STUN)));
        }
    }
    commands.insert_batch(stunned);
}

fn follow(mut turrets: Query<(&Mount, &mut Placed, &Parent)>, positions: Query<&Position>) {
    for (mount, mut placed, parent) in turrets.contiguous_iter_mut().unwrap() {
        rows3(mount, placed.bypass_change_detection(), parent, |mount, placed, parent| {
            if let Ok(parent) = positions.get(parent.0) {
                frame::follow(mount, placed, parent);
            }
        });
    }
}

fn redraw(mut ships: Query<(&Health, &mut HealthBar), Changed<Health>>) {
    ships.iter_mut().for_each(|(health, mut bar)| frame::redraw(health.0, bar.bypass_change_detection()));
}

struct Game(World, Schedule);

impl Battle for Game {
    type Id = Entity;

    fn spawn_ship(&mut self, ship: frame::Ship) -> Entity {
        self.0.spawn((ship, Health(frame::FULL_HEALTH))).id()
    }

    fn spawn_turret(&mut self, turret: frame::Turret, parent: Entity) {
        self.0.spawn((turret, Parent(parent)));
    }

    fn set_target(&mut self, ship: Entity, target: Entity) {
        self.0.entity_mut(ship).insert(Target(target));
    }

    fn frame(&mut self) {
        self.1.run(&mut self.0);
        // As an app does. Without these, the logs of messages and removals grow without bound.
        self.0.resource_mut::<Messages<Hit>>().update();
        self.0.clear_trackers();
    }

    fn checksum(&mut self) -> u64 {
        let world = &mut self.0;
        let mut ships = world.query::<((&Position, &Velocity, &Aim, &Gun, &HealthBar), &Health, Option<&Stunned>)>();
        ships.iter(world).map(|(ship, health, stunned)| frame::hash_ship(ship, health.0, stunned)).sum::<u64>()
            + world.query::<(&Position, &Velocity, &Fuse)>().iter(world).map(frame::hash_shot).sum::<u64>()
            + world.query::<(&Mount, &Placed)>().iter(world).map(frame::hash_turret).sum::<u64>()
    }
}

fn battle(w: &Workload) -> Case {
    let mut world = World::new();
    world.init_resource::<Messages<Hit>>();
    let systems = (aim, steer, advance, bounce, shoot, expire, recover, take_hits, follow, redraw);
    frame::battle_case(w.n, Game(world, schedule(systems)))
}

fn creatures(w: &Workload) -> Case {
    let mut schedule = schedule((
        |mut all: Query<(&mut Place, &Pace)>| {
            for (mut place, pace) in all.contiguous_iter_mut().unwrap() {
                rows2(place.bypass_change_detection(), pace, systems::walk);
            }
        },
        |mut all: Query<&mut Brain>| {
            for mut brain in all.contiguous_iter_mut().unwrap() {
                rows1(brain.bypass_change_detection(), systems::think);
            }
        },
        |mut all: Query<(&Place, &mut Pace, &Brain)>| {
            for (place, mut pace, brain) in all.contiguous_iter_mut().unwrap() {
                rows3(place, pace.bypass_change_detection(), brain, systems::turn);
            }
        },
        |mut all: Query<(&mut Life, &Damage)>| {
            for (mut life, damage) in all.contiguous_iter_mut().unwrap() {
                rows2(life.bypass_change_detection(), damage, systems::hurt);
            }
        },
        |mut all: Query<&mut Life>| {
            for mut life in all.contiguous_iter_mut().unwrap() {
                rows1(life.bypass_change_detection(), systems::revive);
            }
        },
        |mut all: Query<(&mut Sprite, &Life)>| {
            for (mut sprite, life) in all.contiguous_iter_mut().unwrap() {
                rows2(sprite.bypass_change_detection(), life, systems::dress);
            }
        },
        |all: Query<(&Place, &Sprite)>, mut screen: ResMut<Screen>| {
            let screen = &mut screen.0;
            for (place, sprite) in all.contiguous_iter().unwrap() {
                rows2(place, sprite, |place, sprite| systems::draw(place, sprite, screen));
            }
        },
    ));
    let mut world = World::new();
    world.init_resource::<Screen>();
    for (body, mover, damage) in (0..w.n).map(systems::creature) {
        let mut entity = world.spawn(body);
        mover.inspect(|&mover| _ = entity.insert(mover));
        damage.inspect(|&damage| _ = entity.insert(damage));
    }
    let checksum = |world: &mut World| {
        world.query::<(&Place, &Life, &Sprite)>().iter(world).map(systems::hash_body).sum::<u64>()
            + world.query::<(&Pace, &Brain)>().iter(world).map(systems::hash_mover).sum::<u64>()
            + systems::hash_screen(&world.resource::<Screen>().0)
    };
    case(world, move |world| schedule.run(world), checksum)
}

fn particles(w: &Workload) -> Case {
    let sink = |mut all: Query<&mut Velocity>| {
        for mut v in all.contiguous_iter_mut().unwrap() {
            rows1(v.bypass_change_detection(), fusion::sink);
        }
    };
    let pull = |mut all: Query<(&Position, &mut Velocity)>| {
        for (p, mut v) in all.contiguous_iter_mut().unwrap() {
            rows2(p, v.bypass_change_detection(), fusion::pull);
        }
    };
    let (mut world, mut schedule) = (World::new(), schedule((sink, advance, pull, advance)));
    drop(world.spawn_batch((0..w.n).map(fusion::particle)));
    case(
        world,
        move |world| schedule.run(world),
        |world| world.query::<(&Position, &Velocity)>().iter(world).map(fusion::hash_particle).sum(),
    )
}
