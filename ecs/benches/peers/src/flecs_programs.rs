//! flecs_ecs: whole programs, as cached queries over slices with no pipeline. Ids are stored in components,
//! since a pair would make a table for each ship. Changes are detected only by table, so events, changes and
//! commands are plain `Vec`s.

use flecs_ecs::prelude::*;

use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::programs::frame::{self, Aim, Battle, Fuse, Gun, Health, HealthBar, Mount, Placed, Position, Stunned, Velocity};
use crate::programs::systems::{self, Brain, Damage, Life, Pace, Place, Screen, Sprite};
use crate::programs::{fusion, rows1, rows2, rows3};

pub const ENTRIES: &[Entry] =
    &[(Kind::Battle, "run", battle), (Kind::Systems, "run", creatures), (Kind::Fusion, "run", particles)];

/// Evaluates `$body` for each table of a query, with each name bound to the slice of its term.
macro_rules! tables {
    ($query:expr, $table:ident, |$($name:ident: $borrow:ident $T:ident $term:literal),+| $body:expr) => {
        $query.run(|mut $table| {
            while $table.next() {
                $(tables!(@$borrow $name, $table, $T, $term);)+
                $body;
            }
        })
    };
    (@ref $name:ident, $table:ident, $T:ident, $term:literal) => {
        let $name = $table.field::<$T>($term);
        let $name = $name.as_slice();
    };
    (@mut $name:ident, $table:ident, $T:ident, $term:literal) => {
        let mut $name = $table.field_mut::<$T>($term);
        let $name = $name.as_mut_slice();
    };
}

#[derive(Component, Clone, Copy)]
struct Target(Entity);
#[derive(Component, Clone, Copy)]
struct Owner(Entity);
#[derive(Component, Clone, Copy)]
struct Victim(Entity);

/// The queries in `frame` are dropped before the world.
struct Game<F> {
    frame: F,
    world: World,
}

impl<F: FnMut(&World) + 'static> Battle for Game<F> {
    type Id = Entity;

    fn spawn_ship(&mut self, (p, v, aim, gun, bar): frame::Ship) -> Entity {
        self.world.entity().set(p).set(v).set(aim).set(gun).set(bar).set(Health(frame::FULL_HEALTH)).id()
    }

    fn spawn_turret(&mut self, (mount, placed): frame::Turret, parent: Entity) {
        self.world.entity().set(mount).set(placed).set(Owner(parent));
    }

    fn set_target(&mut self, ship: Entity, target: Entity) {
        self.world.entity_from_id(ship).set(Target(target));
    }

    fn frame(&mut self) {
        (self.frame)(&self.world);
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        self.world.each::<(&Position, &Velocity, &Aim, &Gun, &HealthBar, &Health, Option<&Stunned>)>(
            |(p, v, aim, gun, bar, health, stunned)| sum += frame::hash_ship((p, v, aim, gun, bar), health.0, stunned),
        );
        self.world.each::<(&Position, &Velocity, &Fuse)>(|shot| sum += frame::hash_shot(shot));
        self.world.each::<(&Mount, &Placed)>(|turret| sum += frame::hash_turret(turret));
        sum
    }
}

fn battle(w: &Workload) -> Case {
    let world = World::new();
    let aiming = world.query::<(&Position, &mut Aim, &Target)>().set_cached().build();
    let steering = world.query::<(&mut Velocity, &Aim)>().without(Stunned::id()).set_cached().build();
    let moving = world.query::<(&mut Position, &Velocity)>().set_cached().build();
    let bouncing = world.query::<(&Position, &mut Velocity)>().with(Gun::id()).set_cached().build();
    let shooting = world.query::<(&mut Gun, &Position, &Aim, &Target)>().set_cached().build();
    let expiring = world.query::<(&mut Fuse, &Victim)>().set_cached().build();
    let recovering = world.query::<&mut Stunned>().set_cached().build();
    let following = world.query::<(&Mount, &mut Placed, &Owner)>().set_cached().build();
    let mut fired = <(Vec<Position>, Vec<Velocity>, Vec<Fuse>, Vec<Victim>)>::default();
    // The hit events are also the list of the ships whose health has changed.
    let (mut expired, mut recovered, mut hits) = (Vec::new(), Vec::new(), Vec::new());
    let frame = move |world: &World| {
        let position = |id: Entity| world.entity_from_id(id).cloned::<&Position>();
        tables!(aiming, table, |own: ref Position 0, aim: mut Aim 1, target: ref Target 2| {
            rows3(own, aim, target, |own, aim, target| frame::aim(own, aim, &position(target.0)))
        });
        tables!(steering, table, |v: mut Velocity 0, aim: ref Aim 1| rows2(v, aim, frame::steer));
        tables!(moving, table, |p: mut Position 0, v: ref Velocity 1| rows2(p, v, frame::advance));
        tables!(bouncing, table, |p: ref Position 0, v: mut Velocity 1| rows2(p, v, frame::bounce));
        tables!(shooting, table, |gun: mut Gun 0, p: ref Position 1, aim: ref Aim 2, target: ref Target 3| {
            rows3(gun, p, aim.iter().zip(target), |gun, p, (aim, target)| {
                if let Some((p, v, fuse)) = frame::shoot(gun, p, aim) {
                    fired.extend([(p, v, fuse, Victim(target.0))]);
                }
            })
        });
        tables!(expiring, table, |fuse: mut Fuse 0, victim: ref Victim 1| {
            rows3(table.entities(), fuse, victim, |&shot, fuse, victim| {
                if frame::count_down(&mut fuse.0) {
                    hits.push(victim.0);
                    expired.push(shot);
                }
            })
        });
        tables!(recovering, table, |stunned: mut Stunned 0| {
            rows2(table.entities(), stunned, |&ship, stunned| {
                if frame::count_down(&mut stunned.0) {
                    recovered.push(ship);
                }
            })
        });
        for &ship in &hits {
            world.entity_from_id(ship).get::<&mut Health>(|health| frame::take_hit(&mut health.0));
        }
        tables!(following, table, |mount: ref Mount 0, placed: mut Placed 1, parent: ref Owner 2| {
            rows3(mount, placed, parent, |mount, placed, parent| frame::follow(mount, placed, &position(parent.0)))
        });
        for &ship in &hits {
            world.entity_from_id(ship).get::<(&Health, &mut HealthBar)>(|(health, bar)| frame::redraw(health.0, bar));
        }

        let (p, v, fuses, victims) = &mut fired;
        if !p.is_empty() {
            world.entity_bulk(p.len() as u32).set(p).set(v).set(fuses).set(victims).build();
        }
        _ = (p.drain(..), v.drain(..), fuses.drain(..), victims.drain(..));
        expired.drain(..).for_each(|shot| world.entity_from_id(shot).destruct());
        recovered.drain(..).for_each(|ship| _ = world.entity_from_id(ship).remove(Stunned::id()));
        hits.drain(..).for_each(|ship| _ = world.entity_from_id(ship).set(Stunned(frame::STUN)));
    };
    frame::battle_case(w.n, Game { frame, world })
}

/// `tick` holds queries, so it is dropped before the world.
fn ticking<S: 'static>(tick: impl Fn(&mut S) + 'static, state: S, checksum: fn(&S) -> u64) -> Case {
    case((tick, state), |(tick, state)| tick(state), move |(_, state)| checksum(state))
}

fn creatures(w: &Workload) -> Case {
    let world = World::new();
    for ((place, life, sprite), mover, damage) in (0..w.n).map(systems::creature) {
        let entity = world.entity().set(place).set(life).set(sprite);
        mover.inspect(|&(pace, brain)| _ = entity.set(pace).set(brain));
        damage.inspect(|&damage| _ = entity.set(damage));
    }
    let walking = world.query::<(&mut Place, &Pace)>().set_cached().build();
    let thinking = world.query::<&mut Brain>().set_cached().build();
    let turning = world.query::<(&Place, &mut Pace, &Brain)>().set_cached().build();
    let hurting = world.query::<(&mut Life, &Damage)>().set_cached().build();
    let reviving = world.query::<&mut Life>().set_cached().build();
    let dressing = world.query::<(&mut Sprite, &Life)>().set_cached().build();
    let drawing = world.query::<(&Place, &Sprite)>().set_cached().build();
    let tick = move |(_, screen): &mut (World, Screen)| {
        tables!(walking, table, |place: mut Place 0, pace: ref Pace 1| rows2(place, pace, systems::walk));
        tables!(thinking, table, |brain: mut Brain 0| rows1(brain, systems::think));
        tables!(turning, table, |place: ref Place 0, pace: mut Pace 1, brain: ref Brain 2| {
            rows3(place, pace, brain, systems::turn)
        });
        tables!(hurting, table, |life: mut Life 0, damage: ref Damage 1| rows2(life, damage, systems::hurt));
        tables!(reviving, table, |life: mut Life 0| rows1(life, systems::revive));
        tables!(dressing, table, |sprite: mut Sprite 0, life: ref Life 1| rows2(sprite, life, systems::dress));
        tables!(drawing, table, |place: ref Place 0, sprite: ref Sprite 1| {
            rows2(place, sprite, |place, sprite| systems::draw(place, sprite, screen))
        });
    };
    ticking(tick, (world, Screen::default()), |(world, screen)| {
        let mut sum = systems::hash_screen(screen);
        world.each::<(&Place, &Life, &Sprite)>(|body| sum += systems::hash_body(body));
        world.each::<(&Pace, &Brain)>(|mover| sum += systems::hash_mover(mover));
        sum
    })
}

fn particles(w: &Workload) -> Case {
    let world = World::new();
    let (p, v): (Vec<_>, Vec<_>) = (0..w.n).map(fusion::particle).unzip();
    world.entity_bulk(w.n as u32).set(&p).set(&v).build();
    let sinking = world.query::<&mut Velocity>().set_cached().build();
    let moving = world.query::<(&mut Position, &Velocity)>().set_cached().build();
    let pulling = world.query::<(&Position, &mut Velocity)>().set_cached().build();
    let tick = move |_: &mut World| {
        let advance = || tables!(moving, table, |p: mut Position 0, v: ref Velocity 1| rows2(p, v, fusion::advance));
        tables!(sinking, table, |v: mut Velocity 0| rows1(v, fusion::sink));
        advance();
        tables!(pulling, table, |p: ref Position 0, v: mut Velocity 1| rows2(p, v, fusion::pull));
        advance();
    };
    ticking(tick, world, |world| {
        let mut sum = 0;
        world.each::<(&Position, &Velocity)>(|particle| sum += fusion::hash_particle(particle));
        sum
    })
}
