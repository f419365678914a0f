//! How building and describing a schedule grow with its systems. A workload is a shape of schedule,
//! and a route is what is asked of it.

use std::hint::black_box;

use ::ecs::prelude::*;
use ::ecs::{BoxError, SystemConfig};

use crate::harness::{Case, Entry, Kind, Workload, fresh_case};

pub const ENTRIES: &[Entry] = &[
    (Kind::ScheduleIndependent, "build", build),
    (Kind::ScheduleIndependent, "display", display),
    (Kind::ScheduleIndependent, "to_dot", to_dot),
    (Kind::ScheduleChain, "build", build),
    (Kind::ScheduleChain, "display", display),
    (Kind::ScheduleChain, "to_dot", to_dot),
    (Kind::ScheduleWriters, "build", build),
    (Kind::ScheduleWriters, "display", display),
    (Kind::ScheduleWriters, "to_dot", to_dot),
    (Kind::ScheduleFlushes, "build", build),
    (Kind::ScheduleFlushes, "display", display),
    (Kind::ScheduleFlushes, "to_dot", to_dot),
];

#[derive(Component)]
struct Value;

system!(
    fn read(_: &Value) {}

    fn write(_: &mut Value) {}

    fn queue(_: Commands) {}
);

/// `after` names a type, so each system of a chain needs its own. The parameters are decimal digits.
struct Link<const A: u8, const B: u8, const C: u8>;

impl<const A: u8, const B: u8, const C: u8> System for Link<A, B, C> {
    fn run(&mut self, _: &mut EntityManager) -> Result<(), BoxError> {
        Ok(())
    }
}

/// An array of `$value`, with the constant `$digit` from 0 to 9.
macro_rules! each_digit {
    ($digit:ident => $value:expr) => { each_digit!($digit => $value; 0 1 2 3 4 5 6 7 8 9) };
    ($digit:ident => $value:expr; $($n:literal)*) => { [$({ const $digit: u8 = $n; $value }),*] };
}

fn link(n: usize) -> SystemConfig {
    type MakeLink = fn() -> SystemConfig;
    static LINKS: [[[MakeLink; 10]; 10]; 10] =
        each_digit!(A => each_digit!(B => each_digit!(C => || Link::<A, B, C>.into_config())));
    LINKS[n / 100][n / 10 % 10][n % 10]()
}

fn schedule(kind: Kind, systems: usize) -> Schedule {
    let mut schedule = Schedule::new();
    for n in 0..systems {
        match kind {
            // Each follows the next to be added, so the whole order is reversed.
            Kind::ScheduleChain if n + 1 < systems => schedule.add_system(link(n).after(link(n + 1))),
            Kind::ScheduleChain => schedule.add_system(link(n)),
            Kind::ScheduleWriters => schedule.add_system(write),
            Kind::ScheduleFlushes => schedule.add_system(queue).flush(),
            _ => schedule.add_system(read),
        };
    }
    schedule
}

/// Adds the systems, and runs the first tick with threads: that orders, keys and binds them, and makes waves.
fn build(w: &Workload) -> Case {
    let (kind, systems) = (w.kind, w.n);
    fresh_case(
        || (EntityManager::new(), Schedule::new()),
        move |(world, built)| {
            *built = schedule(kind, systems);
            built.threads(2).run(world).unwrap();
        },
        |(_, built)| built.to_string().lines().count() as u64,
    )
}

/// `steps` counts the steps in what `describe` returns.
fn described(w: &Workload, describe: fn(&Schedule) -> String, steps: fn(&str) -> usize) -> Case {
    let (kind, systems) = (w.kind, w.n);
    fresh_case(
        move || (schedule(kind, systems), String::new()),
        move |(schedule, text)| *text = describe(black_box(schedule)),
        move |(_, text)| steps(text) as u64,
    )
}

fn display(w: &Workload) -> Case {
    described(w, Schedule::to_string, |text| text.lines().count())
}

fn to_dot(w: &Workload) -> Case {
    described(w, Schedule::to_dot, |text| text.matches("[label=").count() - text.matches("->").count())
}
