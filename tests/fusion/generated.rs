//! Seeded schedules, each run with its groups fused and without. Nothing that a program can see may differ.

use ecs::app::prelude::*;
use ecs::{Error, SystemConfig};

use crate::common::{Dice, mix, size};

#[derive(Component, Clone, Debug)]
struct A(u64);

#[derive(Component, Clone, Debug)]
#[component(track)]
struct B(u64);

#[derive(Component, Clone, Debug)]
#[component(track)]
struct C(u64);

#[derive(Component, Clone, Debug)]
#[component(sparse, track)]
struct Loose(u64);

#[derive(Component, Clone, Debug)]
struct Mark;

#[derive(Relation, Clone)]
#[relation(single)]
struct Likes;

#[derive(Event, Clone)]
struct Ping(u64);

#[derive(Resource, Clone)]
#[resource(track)]
struct Total(u64);

/// It is missing in some ticks.
#[derive(Resource, Clone)]
struct Bonus(u64);

/// A hash of what the last systems of each tick have seen, in order.
#[derive(Resource, Clone)]
struct Seen(u64);

impl Spatial for C {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        [(self.0 % 128) as f32, (self.0 / 128 % 128) as f32]
    }
}

fn stir(state: &mut u64, value: u64) {
    *state = mix(*state ^ value);
}

/// The systems that can be `#[parallel]`, once with and once without.
macro_rules! own_rows {
    ($module:ident $(, $attribute:meta)?) => {
        mod $module {
            use super::*;

            system!(
                $(#[$attribute])?
                fn stir_a(a: &mut A, b: Option<&B>) {
                    stir(&mut a.0, b.map_or(1, |b| b.0));
                }

                $(#[$attribute])?
                fn stir_marked_b(b: &mut B, a: &A, _: With<Mark>) {
                    stir(&mut b.0, a.0);
                }

                $(#[$attribute])?
                fn stir_some_b(mut b: Mut<B>, a: &A) {
                    if a.0.is_multiple_of(700) {
                        stir(&mut b.0, 2);
                    }
                }

                $(#[$attribute])?
                fn follow_b(b: &B, c: &mut C, _: Changed<B>) {
                    stir(&mut c.0, b.0);
                }

                $(#[$attribute])?
                fn follow_c(a: &mut A, _: Or<(Changed<C>, Added<B>)>, bonus: Res<Bonus>) {
                    stir(&mut a.0, bonus.0);
                }

                $(#[$attribute])?
                fn queue(entity: Entity, a: &A, mut commands: ParCommands) {
                    match a.0 % 512 {
                        0 => commands.kill_entity(entity),
                        1 => commands.spawn((A(mix(a.0)), B(a.0))),
                        2 => commands.add_component(entity, Mark),
                        3 => commands.remove_component::<Mark>(entity),
                        4 => commands.send(Ping(a.0)),
                        _ => {}
                    }
                }

                $(#[$attribute])?
                fn admire(c: &mut C, idol: Via<Likes, &A>) {
                    stir(&mut c.0, idol.0);
                }

                $(#[$attribute])?
                fn mingle(a: &mut A, c: &C, _: With<Mark>, near: Near<C>) {
                    stir(&mut a.0, near.within(c.point(), 1.0).count() as u64);
                }
            );

            pub const ALL: &[fn() -> ecs::SystemFn] =
                &[stir_a, stir_marked_b, stir_some_b, stir_some_b, follow_b, follow_c, queue, queue, admire, mingle];
        }
    };
}

own_rows!(serial);
own_rows!(parallel, parallel);

system!(
    fn count(b: &mut B, mut calls: Local<u64>, _: Without<Mark>) {
        stir(&mut calls, b.0);
        b.0 = *calls;
    }

    fn breed(a: &mut A, mut commands: Commands) {
        if a.0.is_multiple_of(600) {
            a.0 = commands.spawn((A(mix(a.0)), C(a.0))).index().into();
        }
    }

    fn tally(b: &B, _: Changed<B>, mut total: ResMut<Total>) {
        stir(&mut total.0, b.0);
    }

    fn take_total(a: &mut A, total: Res<Total>) {
        stir(&mut a.0, total.0 ^ u64::from(total.is_changed()));
    }

    fn announce(c: &C, mut pings: EventWriter<Ping>) {
        if c.0.is_multiple_of(300) {
            pings.send(Ping(c.0));
        }
    }

    fn complain(a: &A) -> Result<(), String> {
        if a.0.is_multiple_of(400) { Err(a.0.to_string()) } else { Ok(()) }
    }

    fn loosen(loose: &mut Loose, a: &mut A, mut calls: Local<u64>) {
        stir(&mut calls, a.0);
        (loose.0, a.0) = (*calls, *calls);
    }

    fn sample_marked(c: &mut C, _: Without<Mark>, marked: Query<&B, With<Mark>>) {
        stir(&mut c.0, marked.iter().next().map_or(0, |b| b.0));
    }

    fn has_even_total(total: Res<Total>) -> bool {
        total.0.is_multiple_of(2)
    }

    fn has_even_a(all: Query<&A>) -> bool {
        all.iter().last().is_some_and(|a| a.0.is_multiple_of(2))
    }

    fn watch(
        b: Query<Entity, Changed<B>>,
        c: Query<Entity, Changed<C>>,
        mut pings: EventReader<Ping>,
        mut seen: ResMut<Seen>,
    ) {
        b.iter().chain(c.iter()).for_each(|entity| stir(&mut seen.0, entity.index().into()));
        pings.read().for_each(|ping| stir(&mut seen.0, ping.0));
    }

    /// It is slow and conflicts with nothing, so that waves are spread over threads.
    fn nap() {
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
);

const SERIAL_ONLY: &[fn() -> ecs::SystemFn] =
    &[count, breed, tally, take_total, announce, complain, loosen, sample_marked];

#[derive(SystemSet)]
struct Early;

fn schedule(seed: u64, fuses: bool, threads: usize) -> Schedule {
    let (mut dice, mut schedule) = (Dice(seed), Schedule::new());
    schedule.threads(threads);
    if dice.below(4) == 0 {
        schedule.auto_flush();
    }
    for number in 0..2 {
        let choices = match dice.below(4) {
            0 => parallel::ALL.to_vec(),
            1 => [parallel::ALL, SERIAL_ONLY].concat(),
            _ => [serial::ALL, SERIAL_ONLY].concat(),
        };
        let member = |place| {
            let system = choices[dice.below(choices.len())];
            match dice.below(12) {
                0 => system.run_if(has_even_total),
                1 => system.run_unless(has_even_a),
                2 if number == 0 && place < 2 => system.in_set(Early),
                2..5 if place >= 2 => system.after(Early),
                _ => system.into_config(),
            }
        };
        let members: Vec<SystemConfig> = (0..3 + seed % 3).map(member).collect();
        let group = members.into_iter().reduce(|group, next| (group, next).into_config()).unwrap();
        schedule.add_system((nap, if fuses { group.fused() } else { group }));
        if dice.below(3) == 0 {
            schedule.flush();
        }
    }
    schedule.add_system(watch);
    schedule
}

/// Its largest table spans two of the largest blocks, and others end just beside the edge of a small one.
fn world() -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Total(0));
    world.insert_resource(Seen(0));
    let values = |count, small| (0..size(count, small) as u64).map(move |n| mix(n ^ (count as u64) << 32));
    let idols = world.spawn_batch(values(4_700, 9).map(|n| (A(n), B(n), C(n)))).unwrap();
    let fans = world.spawn_batch(values(1_025, 5).map(|n| (A(n), B(n), C(n), Mark))).unwrap();
    world.spawn_batch(values(1_023, 3).map(|n| (A(n), B(n)))).unwrap();
    world.spawn_batch(values(40, 2).map(|n| (B(n), C(n)))).unwrap();
    world.spawn_batch(values(1, 1).map(A)).unwrap();
    for (n, &fan) in fans.iter().enumerate().filter(|(n, _)| n % 7 != 0) {
        let idol = idols[mix(n as u64) as usize % idols.len()];
        world.relate(fan, Likes, idol).unwrap();
        world.add_component(idol, Loose(0)).unwrap();
    }
    world.disable(idols[2]).unwrap();
    world
}

/// The report and the state after each tick.
fn history(mut schedule: Schedule, mut world: EntityManager) -> Vec<(String, u64)> {
    let mut snapshot = Snapshot::default();
    let tick = |tick| {
        match tick {
            1 => _ = world.insert_resource(Bonus(7)),
            2 => world.snapshot_into(&mut snapshot).unwrap(),
            3 => world.freeze(),
            4 => world.unfreeze(),
            5 => world.restore(&snapshot).unwrap(),
            _ => {}
        }
        let outcome = schedule.run(&mut world);
        let report = outcome.as_ref().unwrap_or_else(|error| error.report().unwrap());
        let failures = report.failures().iter().chain(report.rejected());
        let failures = failures
            .map(|failure| (failure.system(), failure.entity().map(|id| id.index()), failure.count()));
        let mut state = world.get_resource::<Seen>().unwrap().0 ^ world.get_resource::<Total>().unwrap().0;
        for (entity, a, b, c) in world.query::<(Entity, Option<&A>, Option<&B>, Option<&C>)>().iter() {
            let values =
                [entity.index().into(), a.map_or(0, |a| a.0), b.map_or(0, |b| b.0), c.map_or(0, |c| c.0)];
            values.into_iter().for_each(|value| stir(&mut state, value));
        }
        (format!("{:?} {:?}", report.skipped(), Vec::from_iter(failures)), state)
    };
    let history = (0..7).map(tick).collect();
    world.check_invariants().unwrap();
    history
}

#[test]
fn fused_schedules_give_the_results_of_unfused_ones() {
    let (world, mut compared, mut fused_systems) = (world(), 0, 0);
    let wanted = std::env::var("ECS_FUSION_CASES").map_or(size(24, 2), |cases| cases.parse().unwrap());
    for seed in (0..).map(mix) {
        let mut fused = schedule(seed, true, 1);
        match fused.check() {
            Err(Error::CannotFuse { .. }) => continue,
            other => other.unwrap(),
        }
        let listing = fused.to_string();
        fused_systems += listing.matches("(fused").count();
        let expected = history(schedule(seed, false, 1), world.try_clone().unwrap());
        for (schedule, threads) in [(fused, 1), (schedule(seed, true, 3), 3)] {
            let found = history(schedule, world.try_clone().unwrap());
            assert_eq!(found, expected, "seed {seed}, on {threads} threads:\n{listing}");
        }
        compared += 1;
        if compared == wanted {
            break;
        }
    }
    assert!(fused_systems >= 4 * compared, "only {fused_systems} systems were fused");
}
