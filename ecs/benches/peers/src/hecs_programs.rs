//! hecs: whole programs. It has no schedule, events or relations, and its change tracker compares every value.
//! So a frame is a function, ids are stored in components, and events, changes and commands are plain `Vec`s.

use hecs::{Entity, PreparedQuery, World};

use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::programs::frame::{self, Aim, Battle, Fuse, Gun, Health, HealthBar, Mount, Placed, Position, Stunned, Velocity};
use crate::programs::systems::{self, Brain, Damage, Life, Pace, Place, Screen, Sprite};
use crate::programs::{fusion, rows1, rows2, rows3};

pub const ENTRIES: &[Entry] = &[
    (Kind::Battle, "columns", |w| frame::battle_case(w.n, Game::default())),
    (Kind::Systems, "columns", |w| creatures(w, tick_by_columns)),
    (Kind::Systems, "queries", |w| creatures(w, tick_by_queries)),
    (Kind::Fusion, "columns", particles),
];

/// Evaluates `$body` for each of the archetypes that has the columns, with each name bound to its column.
macro_rules! columns {
    ($archetypes:expr, |$($name:ident: $Column:ty),+| $body:expr) => {
        for archetype in $archetypes {
            #[allow(unused_mut, reason = "some columns are only read")]
            if $(let Some(mut $name) = archetype.get::<$Column>())&&+ {
                $body;
            }
        }
    };
}

struct Target(Entity);
struct Parent(Entity);
struct Victim(Entity);

#[derive(Default)]
struct Game {
    world: World,
    positions: PreparedQuery<&'static Position>,
    fired: Vec<(Position, Velocity, Fuse, Victim)>,
    expired: Vec<Entity>,
    recovered: Vec<Entity>,
    /// The hit events. They are also the list of the ships whose health has changed.
    hits: Vec<Entity>,
}

impl Battle for Game {
    type Id = Entity;

    fn spawn_ship(&mut self, (p, v, aim, gun, bar): frame::Ship) -> Entity {
        self.world.spawn((p, v, aim, gun, bar, Health(frame::FULL_HEALTH)))
    }

    fn spawn_turret(&mut self, (mount, placed): frame::Turret, parent: Entity) {
        self.world.spawn((mount, placed, Parent(parent)));
    }

    fn set_target(&mut self, ship: Entity, target: Entity) {
        self.world.insert_one(ship, Target(target)).unwrap();
    }

    fn frame(&mut self) {
        let Self { world, positions, fired, expired, recovered, hits } = self;
        {
            let mut positions = positions.query(world);
            let positions = positions.view();
            columns!(world.archetypes(), |own: &Position, aim: &mut Aim, target: &Target| {
                rows3(&*own, &mut *aim, &*target, |own, aim, target| {
                    if let Some(target) = positions.get(target.0) {
                        frame::aim(own, aim, target);
                    }
                })
            });
        }
        let able = world.archetypes().filter(|archetype| !archetype.has::<Stunned>());
        columns!(able, |v: &mut Velocity, aim: &Aim| rows2(&mut *v, &*aim, frame::steer));
        columns!(world.archetypes(), |p: &mut Position, v: &Velocity| rows2(&mut *p, &*v, frame::advance));
        let ships = world.archetypes().filter(|archetype| archetype.has::<Gun>());
        columns!(ships, |p: &Position, v: &mut Velocity| rows2(&*p, &mut *v, frame::bounce));
        columns!(world.archetypes(), |gun: &mut Gun, p: &Position, aim: &Aim, target: &Target| {
            rows3(&mut *gun, &*p, aim.iter().zip(&*target), |gun, p, (aim, target)| {
                if let Some((p, v, fuse)) = frame::shoot(gun, p, aim) {
                    fired.push((p, v, fuse, Victim(target.0)));
                }
            })
        });
        for (shot, fuse, victim) in world.query_mut::<(Entity, &mut Fuse, &Victim)>() {
            if frame::count_down(&mut fuse.0) {
                hits.push(victim.0);
                expired.push(shot);
            }
        }
        for (ship, stunned) in world.query_mut::<(Entity, &mut Stunned)>() {
            if frame::count_down(&mut stunned.0) {
                recovered.push(ship);
            }
        }
        let mut ships = world.view_mut::<&mut Health>();
        hits.iter().for_each(|&ship| frame::take_hit(&mut ships.get_mut(ship).unwrap().0));
        {
            let mut positions = positions.query(world);
            let positions = positions.view();
            columns!(world.archetypes(), |mount: &Mount, placed: &mut Placed, parent: &Parent| {
                rows3(&*mount, &mut *placed, &*parent, |mount, placed, parent| {
                    if let Some(parent) = positions.get(parent.0) {
                        frame::follow(mount, placed, parent);
                    }
                })
            });
        }
        let mut bars = world.view_mut::<(&Health, &mut HealthBar)>();
        for &ship in &*hits {
            let (health, bar) = bars.get_mut(ship).unwrap();
            frame::redraw(health.0, bar);
        }

        drop(world.spawn_batch(fired.drain(..)));
        expired.drain(..).for_each(|shot| world.despawn(shot).unwrap());
        recovered.drain(..).for_each(|ship| _ = world.remove_one::<Stunned>(ship).unwrap());
        hits.drain(..).for_each(|ship| world.insert_one(ship, Stunned(frame::STUN)).unwrap());
    }

    fn checksum(&mut self) -> u64 {
        let world = &mut self.world;
        let ships = world.query_mut::<((&Position, &Velocity, &Aim, &Gun, &HealthBar), &Health, Option<&Stunned>)>();
        ships.into_iter().map(|(ship, health, stunned)| frame::hash_ship(ship, health.0, stunned)).sum::<u64>()
            + world.query_mut::<(&Position, &Velocity, &Fuse)>().into_iter().map(frame::hash_shot).sum::<u64>()
            + world.query_mut::<(&Mount, &Placed)>().into_iter().map(frame::hash_turret).sum::<u64>()
    }
}

fn tick_by_columns((world, screen): &mut (World, Screen)) {
    let all = || world.archetypes();
    columns!(all(), |place: &mut Place, pace: &Pace| rows2(&mut *place, &*pace, systems::walk));
    columns!(all(), |brain: &mut Brain| rows1(&mut *brain, systems::think));
    columns!(all(), |place: &Place, pace: &mut Pace, brain: &Brain| rows3(&*place, &mut *pace, &*brain, systems::turn));
    columns!(all(), |life: &mut Life, damage: &Damage| rows2(&mut *life, &*damage, systems::hurt));
    columns!(all(), |life: &mut Life| rows1(&mut *life, systems::revive));
    columns!(all(), |sprite: &mut Sprite, life: &Life| rows2(&mut *sprite, &*life, systems::dress));
    columns!(all(), |place: &Place, sprite: &Sprite| {
        rows2(&*place, &*sprite, |place, sprite| systems::draw(place, sprite, screen))
    });
}

fn tick_by_queries((world, screen): &mut (World, Screen)) {
    world.query_mut::<(&mut Place, &Pace)>().into_iter().for_each(|(place, pace)| systems::walk(place, pace));
    world.query_mut::<&mut Brain>().into_iter().for_each(systems::think);
    let movers = world.query_mut::<(&Place, &mut Pace, &Brain)>();
    movers.into_iter().for_each(|(place, pace, brain)| systems::turn(place, pace, brain));
    world.query_mut::<(&mut Life, &Damage)>().into_iter().for_each(|(life, damage)| systems::hurt(life, damage));
    world.query_mut::<&mut Life>().into_iter().for_each(systems::revive);
    world.query_mut::<(&mut Sprite, &Life)>().into_iter().for_each(|(sprite, life)| systems::dress(sprite, life));
    world.query_mut::<(&Place, &Sprite)>().into_iter().for_each(|(place, sprite)| systems::draw(place, sprite, screen));
}

fn creatures(w: &Workload, tick: fn(&mut (World, Screen))) -> Case {
    let mut world = World::new();
    for (body, mover, damage) in (0..w.n).map(systems::creature) {
        let id = world.spawn(body);
        mover.inspect(|&mover| world.insert(id, mover).unwrap());
        damage.inspect(|&damage| world.insert_one(id, damage).unwrap());
    }
    case((world, Screen::default()), tick, |(world, screen)| {
        world.query_mut::<(&Place, &Life, &Sprite)>().into_iter().map(systems::hash_body).sum::<u64>()
            + world.query_mut::<(&Pace, &Brain)>().into_iter().map(systems::hash_mover).sum::<u64>()
            + systems::hash_screen(screen)
    })
}

fn particles(w: &Workload) -> Case {
    let mut world = World::new();
    drop(world.spawn_batch((0..w.n).map(fusion::particle)));
    let tick = |world: &mut World| {
        let advance = || {
            columns!(world.archetypes(), |p: &mut Position, v: &Velocity| rows2(&mut *p, &*v, fusion::advance));
        };
        columns!(world.archetypes(), |v: &mut Velocity| rows1(&mut *v, fusion::sink));
        advance();
        columns!(world.archetypes(), |p: &Position, v: &mut Velocity| rows2(&*p, &mut *v, fusion::pull));
        advance();
    };
    case(world, tick, |world| world.query_mut::<(&Position, &Velocity)>().into_iter().map(fusion::hash_particle).sum())
}
