//! `to_dot` on large and generated schedules.

mod common;

use std::collections::BTreeSet;

use common::{Dice, size};
use ecs::prelude::*;

#[derive(Component)]
struct Value<const N: usize>;

system!(
    fn read<const N: usize>(_: &Value<N>) {}

    fn write<const N: usize>(_: &mut Value<N>) {}

    fn copy<const FROM: usize, const TO: usize>(_: &Value<FROM>, _: &mut Value<TO>) {}
);

fn arrows(schedule: &Schedule) -> BTreeSet<(usize, usize)> {
    let node = |word: &str| word.trim().trim_start_matches('s').parse().unwrap();
    let dot = schedule.to_dot();
    let ends = dot.lines().filter_map(|line| line.split(" [").next()?.split_once("->"));
    ends.map(|(from, to)| (node(from), node(to))).collect()
}

#[test]
fn the_arrows_are_the_conflicts_that_no_path_implies() {
    for seed in 0..size(12, 1) {
        let (mut dice, mut schedule) = (Dice(seed as u64), Schedule::new());
        // For each step, the bits of what it reads and writes, and the steps that it waits for.
        let mut steps = Vec::<(u8, u8, BTreeSet<usize>)>::new();
        let mut expected = BTreeSet::new();
        for later in 0..size(300, 20) {
            let (_, reads, writes) = match dice.below(7 + usize::from(seed % 2 == 0 && later % 4 == 0)) {
                0 => (schedule.add_system(read::<0>), 9, 0),
                1 => (schedule.add_system(read::<1>), 10, 0),
                2 => (schedule.add_system(write::<0>), 8, 1),
                3 => (schedule.add_system(write::<2>), 8, 4),
                4 => (schedule.add_system(copy::<0, 1>), 9, 2),
                5 => (schedule.add_system(copy::<1, 2>), 10, 4),
                6 => (schedule.add_system(copy::<2, 0>), 12, 1),
                // As if it wrote something that every system reads.
                _ => (schedule.flush(), 0, 8),
            };
            let mut waits = BTreeSet::new();
            for (earlier, (its_reads, its_writes, its_waits)) in steps.iter().enumerate().rev() {
                if (its_writes & (reads | writes)) | (its_reads & writes) != 0 && waits.insert(earlier) {
                    waits.extend(its_waits);
                    expected.insert((earlier, later));
                }
            }
            steps.push((reads, writes, waits));
        }
        assert_eq!(arrows(&schedule), expected, "seed {seed}");
    }
}

#[test]
fn many_ordered_against_many_meet_in_a_point() {
    for (count, expected) in [(2, 4), (size(500, 5), 2 * size(500, 5))] {
        let mut schedule = Schedule::new();
        for _ in 0..count {
            schedule.add_system((read::<0>.after(read::<1>), read::<1>));
        }
        assert_eq!(arrows(&schedule).len(), expected);
        assert_eq!(schedule.to_dot().contains("shape=point"), count > 2);
    }
}
