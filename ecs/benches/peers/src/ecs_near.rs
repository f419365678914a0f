//! Neighbours through `Near`, and sorting rows.

use ::ecs::prelude::*;
use ::ecs::spatial::{Near, Space, Spatial};

use crate::data::{Position, hash, mix, two};
use crate::harness::{Case, Entry, Kind, Workload, case_with_reset};
use crate::near::*;

pub const ENTRIES: &[Entry] = &[
    (Kind::Near, "", |w| near(w, |_, schedule| _ = schedule.add_system(flock))),
    (Kind::Near, "for_each", |w| near(w, |_, schedule| _ = schedule.add_system(flock_each))),
    (Kind::Near, "fixed_cell", |w| {
        near(w, |world, schedule| {
            world.set_space::<Place>(Space::new(RADIUS)).unwrap();
            schedule.add_system(flock);
        })
    }),
    (Kind::Sort(0), "", sort),
    (Kind::Sort(1), "", sort),
    (Kind::Sort(100), "", sort),
];

#[derive(Component, Clone, Copy)]
struct Place(Point);

impl Spatial for Place {
    type Point = Point;

    fn point(&self) -> Point {
        self.0
    }
}

#[derive(Component, Clone, Copy)]
struct Speed(Point);

system!(
    fn flock(at: &Place, result: &mut Flock, near: Near<Place, Speed>) {
        let mut flock = Flock::default();
        for other in near.within(at.0, RADIUS) {
            flock.add(1.0, other.offset, other.data.0);
        }
        *result = flock;
    }

    fn flock_each(at: &Place, result: &mut Flock, near: Near<Place, Speed>) {
        let mut flock = Flock::default();
        near.within(at.0, RADIUS).for_each(|other| flock.add(1.0, other.offset, other.data.0));
        *result = flock;
    }
);

fn near(w: &Workload, configure: fn(&mut EntityManager, &mut Schedule)) -> Case {
    let (mut world, mut schedule, mut ticks) = (EntityManager::new(), Schedule::new(), 0..);
    world.spawn_batch(points(w).into_iter().map(|(at, speed)| (Place(at), Speed(speed), Flock::default()))).unwrap();
    configure(&mut world, &mut schedule);
    case_with_reset(
        world,
        move |world| {
            let tick = ticks.next().unwrap();
            world.query_mut::<(&mut Place, &Speed)>().unwrap().for_each(|(at, speed)| drift(&mut at.0, &speed.0, tick));
        },
        move |world| _ = schedule.run(world).unwrap(),
        |world| world.query::<(&Place, &Flock)>().iter().map(|(at, flock)| flock.hash(at.0)).sum(),
    )
}

/// Before each step, untimed, a share of the rows get a new random key.
fn sort(&Workload { n, kind, .. }: &Workload) -> Case {
    let Kind::Sort(percent) = kind else { unreachable!("it is listed for no other kind") };
    let (mut world, mut draws) = (EntityManager::new(), (0..).map(mix));
    world.spawn_batch((0..n).map(two)).unwrap();
    case_with_reset(
        world,
        move |world| {
            for (at, draw) in world.query_mut::<&mut Position>().unwrap().iter_mut().zip(&mut draws) {
                if draw % 100 < percent {
                    at.x = (draw / 100 % n as u64) as f32;
                }
            }
        },
        |world| world.sort_by_key(|at: &Position| at.x as u32).unwrap(),
        |world| {
            let keys = world.query::<&Position>();
            assert!(keys.iter().is_sorted_by_key(|at| at.x));
            keys.iter().map(|at| hash(&[at.x])).sum()
        },
    )
}
