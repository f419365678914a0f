//! Whole programs, with the calls of 0.1.0 alone. ecs_fused.rs has them with joins and fusion.

use ::ecs::prelude::*;

use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::programs::frame::{self, Aim, Battle, Fuse, Gun, HealthBar, Mount, Placed, Position, Stunned, Velocity};
use crate::programs::systems::{self, Brain, Damage, Life, Pace, Place, Sprite};
use crate::programs::fusion;

pub const ENTRIES: &[Entry] = &[
    (Kind::Battle, "released", |w| {
        let ships = (aim_by_id, steer, advance, bounce, shoot_by_id);
        battle(w, Links::Stored, (ships, expire, recover, take_hits, follow_by_id, redraw))
    }),
    (Kind::Battle, "released_relations", |w| {
        let ships = (aim_by_link, steer, advance, bounce, shoot_by_link);
        battle(w, Links::Related, (ships, expire, recover, take_hits, follow_by_link, redraw))
    }),
    (Kind::Systems, "released", |w| creatures(w, (walk, think, turn, hurt, revive, dress, draw))),
    (Kind::Fusion, "released", |w| particles(w, (sink, advance, pull, advance))),
];

#[derive(Component)]
#[component(track)]
pub struct Health(u32);

#[derive(Relation)]
#[relation(single)]
pub struct Hunts;

#[derive(Component)]
struct Target(Entity);

#[derive(Component)]
struct Parent(Entity);

/// The ship that a shot will hit.
#[derive(Component)]
pub struct Victim(pub Entity);

#[derive(Event)]
pub struct Hit(Entity);

#[derive(Resource, Default)]
pub struct Screen(systems::Screen);

system!(
    fn aim_by_id(own: &Position, aim: &mut Aim, target: &Target, positions: Query<&Position>) {
        if let Ok(target) = positions.get(target.0) {
            frame::aim(own, aim, target);
        }
    }

    fn aim_by_link(ship: Entity, own: &Position, aim: &mut Aim, hunts: Relations<Hunts>, positions: Query<&Position>) {
        if let Some(Ok(target)) = hunts.target(ship).map(|target| positions.get(target)) {
            frame::aim(own, aim, target);
        }
    }

    pub fn steer(v: &mut Velocity, aim: &Aim, _: Without<Stunned>) {
        frame::steer(v, aim);
    }

    pub fn advance(p: &mut Position, v: &Velocity) {
        frame::advance(p, v);
    }

    pub fn bounce(p: &Position, v: &mut Velocity, _: With<Gun>) {
        frame::bounce(p, v);
    }

    fn shoot_by_id(gun: &mut Gun, p: &Position, aim: &Aim, target: &Target, mut commands: Commands) {
        if let Some((p, v, fuse)) = frame::shoot(gun, p, aim) {
            commands.spawn((p, v, fuse, Victim(target.0)));
        }
    }

    fn shoot_by_link(ship: Entity, gun: &mut Gun, p: &Position, aim: &Aim, hunts: Relations<Hunts>, mut commands: Commands) {
        if let Some((p, v, fuse)) = frame::shoot(gun, p, aim)
            && let Some(target) = hunts.target(ship)
        {
            commands.spawn((p, v, fuse, Victim(target)));
        }
    }

    pub fn expire(shot: Entity, fuse: &mut Fuse, victim: &Victim, mut hits: EventWriter<Hit>, mut commands: Commands) {
        if frame::count_down(&mut fuse.0) {
            hits.send(Hit(victim.0));
            commands.kill_entity(shot);
        }
    }

    pub fn recover(ship: Entity, stunned: &mut Stunned, mut commands: Commands) {
        if frame::count_down(&mut stunned.0) {
            commands.remove_component::<Stunned>(ship);
        }
    }

    pub fn take_hits(mut hits: EventReader<Hit>, mut ships: Query<&mut Health>, mut commands: Commands) {
        for &Hit(ship) in hits.read() {
            if let Ok(health) = ships.get_mut(ship) {
                frame::take_hit(&mut health.0);
                commands.add_component(ship, Stunned(frame::STUN));
            }
        }
    }

    fn follow_by_id(mount: &Mount, placed: &mut Placed, parent: &Parent, positions: Query<&Position>) {
        if let Ok(parent) = positions.get(parent.0) {
            frame::follow(mount, placed, parent);
        }
    }

    fn follow_by_link(
        turret: Entity,
        mount: &Mount,
        placed: &mut Placed,
        parents: Relations<ChildOf>,
        positions: Query<&Position>,
    ) {
        if let Some(Ok(parent)) = parents.target(turret).map(|parent| positions.get(parent)) {
            frame::follow(mount, placed, parent);
        }
    }

    pub fn redraw(health: &Health, bar: &mut HealthBar, _: Changed<Health>) {
        frame::redraw(health.0, bar);
    }
);

/// How a ship knows its target, and a turret its parent.
pub enum Links {
    /// By an id in a plain component, as in the peers.
    Stored,
    Related,
}

struct World(EntityManager, Schedule, Links);

impl Battle for World {
    type Id = Entity;

    fn spawn_ship(&mut self, (p, v, aim, gun, bar): frame::Ship) -> Entity {
        self.0.spawn((p, v, aim, gun, bar, Health(frame::FULL_HEALTH))).unwrap()
    }

    fn spawn_turret(&mut self, turret: frame::Turret, parent: Entity) {
        let turret = self.0.spawn(turret).unwrap();
        match self.2 {
            Links::Stored => _ = self.0.add_component(turret, Parent(parent)).unwrap(),
            Links::Related => _ = self.0.relate(turret, ChildOf, parent).unwrap(),
        }
    }

    fn set_target(&mut self, ship: Entity, target: Entity) {
        match self.2 {
            Links::Stored => _ = self.0.add_component(ship, Target(target)).unwrap(),
            Links::Related => _ = self.0.relate(ship, Hunts, target).unwrap(),
        }
    }

    fn frame(&mut self) {
        self.1.run(&mut self.0).unwrap();
    }

    fn checksum(&mut self) -> u64 {
        let ships = self.0.query::<((&Position, &Velocity, &Aim, &Gun, &HealthBar), &Health, Option<&Stunned>)>();
        ships.iter().map(|(ship, health, stunned)| frame::hash_ship(ship, health.0, stunned)).sum::<u64>()
            + self.0.query::<(&Position, &Velocity, &Fuse)>().iter().map(frame::hash_shot).sum::<u64>()
            + self.0.query::<(&Mount, &Placed)>().iter().map(frame::hash_turret).sum::<u64>()
    }
}

fn schedule<M>(systems: impl IntoSystem<M>) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add_system(systems);
    schedule
}

pub fn battle<M>(w: &Workload, links: Links, systems: impl IntoSystem<M>) -> Case {
    frame::battle_case(w.n, World(EntityManager::new(), schedule(systems), links))
}

system!(
    pub fn walk(place: &mut Place, pace: &Pace) {
        systems::walk(place, pace);
    }

    pub fn think(brain: &mut Brain) {
        systems::think(brain);
    }

    pub fn turn(place: &Place, pace: &mut Pace, brain: &Brain) {
        systems::turn(place, pace, brain);
    }

    pub fn hurt(life: &mut Life, damage: &Damage) {
        systems::hurt(life, damage);
    }

    pub fn revive(life: &mut Life) {
        systems::revive(life);
    }

    pub fn dress(sprite: &mut Sprite, life: &Life) {
        systems::dress(sprite, life);
    }

    pub fn draw(place: &Place, sprite: &Sprite, mut screen: ResMut<Screen>) {
        systems::draw(place, sprite, &mut screen.0);
    }

    pub fn sink(v: &mut Velocity) {
        fusion::sink(v);
    }

    pub fn pull(p: &Position, v: &mut Velocity) {
        fusion::pull(p, v);
    }
);

pub fn creatures<M>(w: &Workload, all: impl IntoSystem<M>) -> Case {
    let (mut world, mut schedule) = (EntityManager::new(), schedule(all));
    world.insert_resource(Screen::default());
    for (body, mover, damage) in (0..w.n).map(systems::creature) {
        let id = world.spawn(body).unwrap();
        mover.inspect(|&mover| world.add_components(id, mover).unwrap());
        damage.inspect(|&damage| _ = world.add_component(id, damage).unwrap());
    }
    let checksum = |world: &mut EntityManager| {
        world.query::<(&Place, &Life, &Sprite)>().iter().map(systems::hash_body).sum::<u64>()
            + world.query::<(&Pace, &Brain)>().iter().map(systems::hash_mover).sum::<u64>()
            + systems::hash_screen(&world.get_resource::<Screen>().unwrap().0)
    };
    case(world, move |world| _ = schedule.run(world).unwrap(), checksum)
}

pub fn particles<M>(w: &Workload, all: impl IntoSystem<M>) -> Case {
    let (mut world, mut schedule) = (EntityManager::new(), schedule(all));
    world.spawn_batch((0..w.n).map(fusion::particle)).unwrap();
    case(
        world,
        move |world| _ = schedule.run(world).unwrap(),
        |world| world.query::<(&Position, &Velocity)>().iter().map(fusion::hash_particle).sum(),
    )
}
