//! Generated schedules against a slow, plain statement of the rules for order and flushes.

mod common;
#[path = "schedules_order/sets.rs"]
mod sets;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use common::{Dice, size};
use ecs::prelude::*;
use ecs::{Error, Result, SystemConfig};

/// The entry that queued the entity's spawn.
#[derive(Component)]
struct Mark(usize);

type Marks = BTreeSet<usize>;

#[derive(Default)]
struct Runs {
    /// Each entry that ran, and the marks that it saw.
    systems: Vec<(usize, Marks)>,
    /// The same for conditions, by the first entry that they guard.
    conditions: Vec<(usize, Marks)>,
}

#[derive(Resource, Default)]
struct Trace {
    runs: Mutex<Runs>,
    /// Where systems are used more than once, each use has a condition that says which it is.
    repeats: bool,
    slow: bool,
    entry_of: BTreeMap<usize, usize>,
}

impl Trace {
    fn note<'a>(&self, system: usize, marks: impl IntoIterator<Item = &'a Mark>) -> usize {
        if self.slow {
            std::thread::sleep(Duration::from_micros(100));
        }
        let mut runs = self.runs.lock().unwrap();
        let entry = if self.repeats { runs.conditions.last().unwrap().0 } else { self.entry_of[&system] };
        runs.systems.push((entry, marks.into_iter().map(|mark| mark.0).collect()));
        entry
    }
}

system!(
    fn produce<const N: usize>(marks: Query<&Mark>, trace: Res<Trace>, mut commands: Commands) {
        commands.spawn(Mark(trace.note(N, &marks)));
    }

    fn watch<const N: usize>(marks: Query<&Mark>, trace: Res<Trace>) {
        trace.note(N, &marks);
    }

    fn alone(world: &mut EntityManager) {
        world.get_resource::<Trace>().unwrap().note(ALONE, world.query::<&Mark>());
    }

    fn look<const ENTRY: usize>(marks: Query<&Mark>, trace: Res<Trace>) -> bool {
        trace.runs.lock().unwrap().conditions.push((ENTRY, marks.iter().map(|mark| mark.0).collect()));
        true
    }
);

/// Systems below this number queue commands.
const PRODUCERS: usize = 5;
const ALONE: usize = 9;
const MAX_ENTRIES: usize = 12;

fn config(system: usize) -> SystemConfig {
    match system {
        0 => produce::<0>.into_config(),
        1 => produce::<1>.into_config(),
        2 => produce::<2>.into_config(),
        3 => produce::<3>.into_config(),
        4 => produce::<4>.into_config(),
        5 => watch::<5>.into_config(),
        6 => watch::<6>.into_config(),
        7 => watch::<7>.into_config(),
        8 => watch::<8>.into_config(),
        _ => alone.into_config(),
    }
}

fn guarded(systems: SystemConfig, entry: usize) -> SystemConfig {
    match entry {
        0 => systems.run_if(look::<0>),
        1 => systems.run_if(look::<1>),
        2 => systems.run_if(look::<2>),
        3 => systems.run_if(look::<3>),
        4 => systems.run_if(look::<4>),
        5 => systems.run_if(look::<5>),
        6 => systems.run_if(look::<6>),
        7 => systems.run_if(look::<7>),
        8 => systems.run_if(look::<8>),
        9 => systems.run_if(look::<9>),
        10 => systems.run_if(look::<10>),
        _ => systems.run_if(look::<11>),
    }
}

/// `holds[a][b]`, for entries `a` and `b`.
type Relation = [[bool; MAX_ENTRIES]; MAX_ENTRIES];

fn closure(mut holds: Relation) -> Relation {
    for via in 0..MAX_ENTRIES {
        for (a, b) in pairs(MAX_ENTRIES) {
            holds[a][b] |= holds[a][via] && holds[via][b];
        }
    }
    holds
}

fn has_loop(holds: Relation) -> bool {
    closure(holds).iter().enumerate().any(|(entry, row)| row[entry])
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |a| (0..count).map(move |b| (a, b)))
}

#[derive(Debug, Default)]
struct Case {
    /// The system of each entry, or `None` for a flush.
    entries: Vec<Option<usize>>,
    /// An entry, and a system that it names.
    before: Vec<(usize, usize)>,
    after: Vec<(usize, usize)>,
    /// For the first entry of each guarded tuple, how many entries the tuple has.
    guards: BTreeMap<usize, usize>,
}

impl Case {
    fn generate(dice: &mut Dice, repeats: bool) -> (Self, Schedule) {
        let (mut case, mut unused) = (Self::default(), Vec::from_iter(0..=ALONE));
        for _ in 0..4 + dice.below(MAX_ENTRIES - 3) {
            case.entries.push((dice.below(4) > 0 && !unused.is_empty()).then(|| {
                let pick = dice.below(unused.len());
                if repeats { pick } else { unused.swap_remove(pick) }
            }));
        }
        let used = Vec::from_iter(case.entries.iter().flatten().copied());
        let (mut schedule, mut entry) = (Schedule::new(), 0);
        while let Some(&first) = case.entries.get(entry) {
            let Some(first) = first else {
                schedule.flush();
                entry += 1;
                continue;
            };
            let second =
                case.entries.get(entry + 1).and_then(|&next| next.filter(|_| !repeats && dice.below(4) == 0));
            let mut systems =
                second.map_or(config(first), |next| (config(first), config(next)).into_config());
            let members = entry..entry + 1 + usize::from(second.is_some());
            while dice.below(3) == 0 {
                let other = used[dice.below(used.len())];
                let named = members.clone().map(|member| (member, other));
                if dice.below(2) == 0 {
                    case.before.extend(named);
                    systems = systems.before(config(other));
                } else {
                    case.after.extend(named);
                    systems = systems.after(config(other));
                }
            }
            if repeats || dice.below(3) == 0 {
                case.guards.insert(entry, members.len());
                systems = guarded(systems, entry);
            }
            schedule.add_system(systems);
            entry = members.end;
        }
        (case, schedule)
    }

    /// The pairs that a `before`, or else an `after`, orders directly.
    fn asks(&self, by_before: bool, a: usize, b: usize) -> bool {
        let (list, entry, other) = if by_before { (&self.before, a, b) } else { (&self.after, b, a) };
        let uses = self.entries.iter().filter(|&&system| system == self.entries[other]).count();
        self.entries[other].is_some_and(|system| list.contains(&(entry, system))) && (a != b || uses == 1)
    }

    fn constraints(&self) -> Relation {
        let mut holds = Relation::default();
        pairs(self.entries.len())
            .for_each(|(a, b)| holds[a][b] = self.asks(true, a, b) || self.asks(false, a, b));
        holds
    }

    /// Whether `a` queues commands, and `b` is a system that was added after a later flush.
    fn flush_parts(&self, a: usize, b: usize) -> bool {
        self.entries[a].is_some_and(|system| system < PRODUCERS)
            && self.entries[b].is_some()
            && (a..b).any(|between| self.entries[between].is_none())
    }

    /// The order that `before` and `after` give when no commands are at stake, flushes included.
    fn plain_order(&self) -> Vec<usize> {
        let (count, direct) = (self.entries.len(), self.constraints());
        // A condition takes up a place after what it guards.
        let added_at =
            |entry| entry + self.guards.iter().filter(|&(first, len)| first + len <= entry).count();
        let mut rank = Vec::from_iter((0..count).map(added_at));
        let move_up = |rank: &mut [usize], mut moving: Vec<usize>, place: usize| {
            while let Some(entry) = moving.pop() {
                if rank[entry] > place {
                    rank[entry] = place;
                    moving.extend((0..count).filter(|&earlier| direct[earlier][entry]));
                }
            }
        };
        for target in 0..count {
            let place = rank[target];
            move_up(&mut rank, (0..count).filter(|&a| self.asks(true, a, target)).collect(), place);
        }
        for flush in (1..count).filter(|&entry| self.entries[entry].is_none()).map(added_at) {
            let needed =
                pairs(count).filter(|&(a, b)| direct[a][b] && rank[b] < flush).map(|pair| pair.0).collect();
            move_up(&mut rank, needed, flush - 1);
        }
        let mut order = Vec::new();
        while let Some(next) = (0..count)
            .filter(|&b| !order.contains(&b) && (0..count).all(|a| !direct[a][b] || order.contains(&a)))
            .min_by_key(|&entry| rank[entry])
        {
            order.push(next);
        }
        order
    }

    fn tick(&self, schedule: &mut Schedule, repeats: bool, slow: bool) -> Result<Runs> {
        let entry_of =
            self.entries.iter().zip(0..).filter_map(|(&system, entry)| Some((system?, entry))).collect();
        let mut world = EntityManager::new();
        world.insert_resource(Trace { runs: Mutex::default(), repeats, slow, entry_of });
        schedule.run(&mut world)?;
        Ok(std::mem::take(&mut world.get_resource::<Trace>()?.runs.lock().unwrap()))
    }
}

#[test]
fn what_is_added_after_a_flush_sees_the_commands_before_it_unless_forced_ahead() -> Result<()> {
    let (mut unchanged, mut changed, mut contradictory) = (0, 0, 0);
    for seed in 0..size(4_000, 6) {
        let repeats = seed % 3 == 0;
        let (case, mut schedule) = Case::generate(&mut Dice(seed as u64), repeats);
        let (count, forced) = (case.entries.len(), closure(case.constraints()));
        let result = case.tick(&mut schedule, repeats, false);
        assert_eq!(matches!(result, Err(Error::ScheduleCycle { .. })), has_loop(forced), "{case:?}");
        if has_loop(forced) {
            continue;
        }
        let runs = result?;
        let order = Vec::from_iter(runs.systems.iter().map(|run| run.0));
        let seen = BTreeMap::from_iter(runs.systems);
        assert_eq!(order.len(), case.entries.iter().flatten().count(), "{case:?}");
        let at = |order: &[usize], entry| order.iter().position(|&other| other == entry).unwrap();
        assert!(pairs(count).all(|(a, b)| !forced[a][b] || at(&order, a) < at(&order, b)), "{case:?}");

        let promised = Vec::from_iter(pairs(count).filter(|&(a, b)| case.flush_parts(a, b) && !forced[b][a]));
        let mut wanted = forced;
        promised.iter().for_each(|&(a, b)| wanted[a][b] = true);
        // Where no order keeps every promise, only what an earlier producer has to follow is excused.
        let is_contradictory = has_loop(wanted);
        let is_excused = |b| is_contradictory && (0..count).any(|a| case.flush_parts(a, b) && forced[b][a]);
        for &(a, b) in &promised {
            let may_miss = is_excused(b) && at(&order, b) < at(&order, a);
            assert!(seen[&b].contains(&a) || may_miss, "{b} misses {a} in {order:?} of {case:?}");
        }
        for (first, marks) in &runs.conditions {
            let members = *first..first + case.guards[first];
            let leader = members.min_by_key(|&member| at(&order, member)).unwrap();
            let mut due = promised.iter().filter(|&&(a, b)| b == leader && at(&order, a) < at(&order, b));
            assert!(due.all(|(a, _)| marks.contains(a)), "the condition of {first} in {case:?}");
        }

        let mut plain = case.plain_order();
        let is_barrier = |&entry: &usize| case.entries[entry].is_none_or(|system| system == ALONE);
        let sees = |a, b| (at(&plain, a) + 1..=at(&plain, b)).any(|position| is_barrier(&plain[position]));
        if promised.iter().all(|&(a, b)| sees(a, b)) {
            for (&b, marks) in &seen {
                let producers =
                    (0..count).filter(|&a| case.entries[a].is_some_and(|system| system < PRODUCERS));
                assert_eq!(
                    *marks,
                    producers.filter(|&a| sees(a, b)).collect(),
                    "a flush is added in {case:?}"
                );
            }
            plain.retain(|&entry| case.entries[entry].is_some());
            assert_eq!(order, plain, "{case:?}");
            unchanged += 1;
        } else if is_contradictory {
            contradictory += 1;
        } else {
            changed += 1;
        }

        if seed % 30 == 1 {
            // The first tick times the systems, and the second runs them side by side.
            schedule.threads(3).profiled();
            for _ in 0..2 {
                assert_eq!(
                    BTreeMap::from_iter(case.tick(&mut schedule, repeats, true)?.systems),
                    seen,
                    "{case:?}"
                );
            }
            assert_eq!(schedule.profile().unwrap().timings().len(), order.len() + case.guards.len() + 1);
        }
    }
    let kinds = [unchanged, changed, contradictory];
    assert!(cfg!(miri) || kinds.iter().all(|&cases| cases > 30), "{kinds:?}");
    Ok(())
}

/// What each system saw, in the order in which they ran.
fn sightings(schedule: &mut Schedule) -> Result<Vec<(usize, Vec<usize>)>> {
    let case = Case { entries: (0..=ALONE).map(Some).collect(), ..Case::default() };
    let runs = case.tick(schedule, false, false)?.systems;
    Ok(runs.into_iter().map(|(system, marks)| (system, Vec::from_iter(marks))).collect())
}

#[test]
fn a_system_that_moves_up_takes_the_commands_before_its_flush_along() -> Result<()> {
    let (render, spawn, see) = (watch::<5>, produce::<0>, watch::<6>);
    let mut schedule = Schedule::new();
    schedule.add_system((render, spawn)).flush().add_system(see.before(render));
    assert_eq!(sightings(&mut schedule)?, [(0, vec![]), (6, vec![0]), (5, vec![0])]);
    assert_eq!(schedule.to_string().lines().nth(1), Some("  2. flush"));
    Ok(())
}

#[test]
fn a_flush_applies_at_two_points_where_one_cannot_serve_all() -> Result<()> {
    let mut schedule = Schedule::new();
    schedule.add_system((produce::<0>, produce::<1>)).flush();
    schedule.add_system((watch::<5>.before(produce::<0>), watch::<6>));
    assert_eq!(sightings(&mut schedule)?, [(1, vec![]), (5, vec![1]), (0, vec![1]), (6, vec![0, 1])]);
    Ok(())
}

#[test]
fn of_two_promises_that_exclude_each_other_the_earlier_producer_runs_first() -> Result<()> {
    let mut schedule = Schedule::new();
    schedule.add_system((produce::<0>, produce::<1>)).flush();
    schedule.add_system((watch::<6>.before(produce::<1>), watch::<5>.before(produce::<0>)));
    assert_eq!(sightings(&mut schedule)?, [(5, vec![]), (0, vec![]), (6, vec![0]), (1, vec![0])]);
    Ok(())
}

#[test]
fn hundreds_of_producers_can_be_forced_behind_a_later_system() -> Result<()> {
    let (mut schedule, count) = (Schedule::new(), 300);
    for _ in 0..count {
        schedule.add_system(produce::<0>).flush();
    }
    schedule.add_system(produce::<1>).flush().add_system((watch::<5>.before(produce::<0>), watch::<6>));
    let order = Vec::from_iter(sightings(&mut schedule)?.into_iter().map(|run| run.0));
    assert_eq!(order, [vec![5], vec![0; count], vec![1, 6]].concat());

    let mut schedule = Schedule::new();
    (0..count).for_each(|_| _ = schedule.add_system(produce::<0>));
    schedule.add_system(produce::<1>).flush().add_system(watch::<5>.before(produce::<0>));
    assert_eq!(sightings(&mut schedule)?[..2], [(1, vec![]), (5, vec![1])]);
    Ok(())
}
