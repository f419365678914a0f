//! The same with sets, chains and automatic flushes.

use ecs::{ConfigureSystems, SystemSet};

use super::*;

#[derive(SystemSet, Clone, Copy)]
enum Set {
    A,
    B,
    C,
    D,
}

const SETS: [Set; 4] = [Set::A, Set::B, Set::C, Set::D];

/// The nodes are the entries, and then the start and the end of each set.
const fn start(set: usize) -> usize {
    MAX_ENTRIES + 2 * set
}

const fn end(set: usize) -> usize {
    start(set) + 1
}

/// Whether the edges lead from `from` to `to`.
fn leads(edges: &[(usize, usize)], from: usize, to: usize) -> bool {
    let (mut open, mut reached) = (vec![from], BTreeSet::new());
    while let Some(node) = open.pop() {
        open.extend(edges.iter().filter(|&&(a, b)| a == node && reached.insert(b)).map(|edge| edge.1));
    }
    reached.contains(&to)
}

/// Returns the case, what it demands as edges, and its schedule.
fn generate(dice: &mut Dice, flushes: bool) -> (Case, Vec<(usize, usize)>, Schedule) {
    let (mut case, mut schedule, mut unused) = (Case::default(), Schedule::new(), Vec::from_iter(0..=ALONE));
    let mut edges = Vec::from_iter((0..SETS.len()).map(|set| (start(set), end(set))));
    for _ in 0..dice.below(3) {
        let [a, b] = [(); 2].map(|()| dice.below(SETS.len()));
        if a != b {
            schedule.order_sets((SETS[a], SETS[b]));
            edges.push((end(a), start(b)));
        }
    }
    while unused.len() >= 4 && case.entries.len() + 5 <= MAX_ENTRIES {
        let (first, len) = (case.entries.len(), [1, 1, 2, 4][dice.below(4)]);
        let mut parts = Vec::new();
        for entry in first..first + len {
            let system = unused.swap_remove(dice.below(unused.len()));
            let (mut part, set) = (config(system), dice.below(SETS.len()));
            case.entries.push(Some(system));
            match dice.below(9) {
                0..3 => {
                    edges.extend([(start(set), entry), (entry, end(set))]);
                    part = part.in_set(SETS[set]);
                }
                3 => {
                    edges.push((entry, start(set)));
                    part = part.before(SETS[set]);
                }
                4 => {
                    edges.push((end(set), entry));
                    part = part.after(SETS[set]);
                }
                5 if entry > 0 => {
                    let other = dice.below(entry);
                    if let Some(system) = case.entries[other] {
                        edges.push((entry, other));
                        part = part.before(config(system));
                    }
                }
                _ => {}
            }
            parts.push(part);
        }
        let mut next = || parts.remove(0);
        let (mut group, links): (_, &[_]) = match len {
            1 => (next().chain(), &[]),
            2 => ((next(), next()).chain(), &[(0, 1)]),
            _ => ((next(), (next(), next()), next()).chain(), &[(0, 1), (0, 2), (1, 3), (2, 3)]),
        };
        edges.extend(links.iter().map(|(a, b)| (first + a, first + b)));
        if dice.below(3) == 0 {
            case.guards.insert(first, len);
            group = guarded(group, first);
        }
        schedule.add_system(group);
        if flushes && dice.below(3) == 0 {
            case.entries.push(None);
            schedule.flush();
        }
    }
    (case, edges, schedule)
}

#[test]
fn a_system_follows_what_it_is_ordered_after_and_sees_its_commands_on_request() -> Result<()> {
    let (mut loops, mut flushed, mut unflushed) = (0, 0, 0);
    for seed in 0..size(2_000, 6) {
        let flushes = seed % 2 == 0;
        let (case, edges, mut schedule) = generate(&mut Dice(seed as u64), flushes);
        let about = format!("{case:?} with {edges:?}");
        let has_loop = edges.iter().any(|&(node, _)| leads(&edges, node, node));
        assert_eq!(matches!(schedule.check(), Err(Error::ScheduleCycle { .. })), has_loop, "{about}");
        if has_loop {
            loops += 1;
            continue;
        }
        let order_of = |runs: &Runs| Vec::from_iter(runs.systems.iter().map(|run| run.0));
        let order = order_of(&case.tick(&mut schedule, false, false)?);
        assert_eq!(order.len(), case.entries.iter().flatten().count(), "{about}");
        let at = |entry| order.iter().position(|&other| other == entry).unwrap();
        let forced = Vec::from_iter(pairs(case.entries.len()).filter(|&(a, b)| leads(&edges, a, b)));
        assert!(forced.iter().all(|&(a, b)| at(a) < at(b)), "{order:?} of {about}");

        let runs = case.tick(schedule.auto_flush(), false, false)?;
        assert_eq!(order_of(&runs), order, "{about}");
        let seen = BTreeMap::from_iter(runs.systems);
        let is_producer = |entry: usize| case.entries[entry].is_some_and(|system| system < PRODUCERS);
        let promised = Vec::from_iter(forced.iter().copied().filter(|&(a, _)| is_producer(a)));
        assert!(promised.iter().all(|(a, b)| seen[b].contains(a)), "{about}");
        for (first, marks) in &runs.conditions {
            let leader = (*first..first + case.guards[first]).min_by_key(|&member| at(member)).unwrap();
            assert!(promised.iter().all(|(a, b)| *b != leader || marks.contains(a)), "{about}");
        }
        let mut written = pairs(case.entries.len()).filter(|&(a, b)| case.flush_parts(a, b) && at(a) < at(b));
        assert!(written.all(|(a, b)| seen[&b].contains(&a)), "{about}");

        let count = schedule.to_string().lines().filter(|line| line.ends_with("flush")).count();
        if !flushes {
            // Try every choice of places: bit `n` is a flush before the system at position `n`.
            let alone = case.entries.iter().position(|&system| system == Some(ALONE));
            let free = alone.map_or(0, |entry| 1_u32 << at(entry));
            let spans = Vec::from_iter(promised.iter().map(|&(a, b)| (2_u32 << at(b)) - (2 << at(a))));
            let enough =
                (0..1 << order.len()).filter(|places| spans.iter().all(|span| span & (places | free) != 0));
            let fewest = enough.map(u32::count_ones).min().unwrap() as usize;
            // A condition that is evaluated before `alone` does not gain from that system's flush.
            let spare = usize::from(alone.is_some() && !case.guards.is_empty());
            assert!((fewest..=fewest + spare).contains(&count), "{count} flushes in {about}");
            *if count > 0 { &mut flushed } else { &mut unflushed } += 1;
        }
        assert!(schedule.to_dot().matches("shape=oval").count() == count, "{about}");

        if seed % 30 < 2 {
            // The first tick times the systems, and the second runs them side by side.
            schedule.threads(3);
            for _ in 0..2 {
                let runs = case.tick(&mut schedule, false, true)?;
                let ran = order_of(&runs);
                let at = |entry| ran.iter().position(|&other| other == entry);
                assert!(forced.iter().all(|&(a, b)| at(a) < at(b)), "{ran:?} of {about}");
                assert_eq!(BTreeMap::from_iter(runs.systems), seen, "{about}");
            }
        }
    }
    let kinds = [loops, flushed, unflushed];
    assert!(cfg!(miri) || kinds.iter().all(|&cases| cases > 20), "{kinds:?}");
    Ok(())
}
