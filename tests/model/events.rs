//! Random sends, reads, ticks and restores, on a manager and on a plain list of events.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex};

use ecs::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::setting;

const KEEP: usize = 5;
const KEPT_UNREAD: usize = 16_384;
const POLLED_TICKS: usize = 16;
const PATIENCE: usize = 1_024;

/// An event that its readers change, so that sharing it wrongly with a snapshot would show.
#[derive(Event)]
#[event(keep = 5)]
struct Note {
    /// No two sends have the same, also across restores.
    serial: usize,
    reads: AtomicU32,
    alive: Arc<AtomicUsize>,
}

impl Note {
    fn new(serial: usize, reads: u32, alive: &Arc<AtomicUsize>) -> Self {
        alive.fetch_add(1, Relaxed);
        Self { serial, reads: reads.into(), alive: alive.clone() }
    }

    fn read(&self) -> (usize, u32) {
        (self.serial, self.reads.fetch_add(1, Relaxed))
    }
}

impl Clone for Note {
    fn clone(&self) -> Self {
        Self::new(self.serial, self.reads.load(Relaxed), &self.alive)
    }
}

impl Drop for Note {
    fn drop(&mut self) {
        self.alive.fetch_sub(1, Relaxed);
    }
}

/// What a reader found: how many it missed, how many were unread, and those that it read.
type Seen = (u64, usize, Vec<(usize, u32)>);

#[derive(Resource, Default)]
#[resource(transient)]
struct Desk {
    /// How many events a reader takes. With 0 it only peeks.
    take: usize,
    seen: Mutex<Seen>,
}

system!(
    fn look<const READER: usize>(mut notes: EventReader<Note>, desk: Res<Desk>) {
        let mut seen = (notes.missed(), notes.len(), Vec::new());
        if desk.take > 0 && !notes.is_empty() {
            seen.2.extend(notes.read().take(desk.take).map(Note::read));
        }
        *desk.seen.lock().unwrap() = seen;
    }

    fn clear_later(mut commands: Commands) {
        commands.clear_events::<Note>();
    }
);

#[derive(Clone, Debug)]
enum Step {
    Send(usize),
    /// Runs the schedule of one reader, which takes this many events.
    Run(usize, usize),
    /// Reads this many events with one cursor.
    Poll(usize, usize),
    /// Runs a schedule with no reader this often.
    Idle(usize),
    Clear,
    ClearByCommand,
    Snapshot(usize),
    Restore(usize),
    Shrink,
}

fn step() -> impl Strategy<Value = Step> {
    let take = || prop_oneof![Just(0), 1..80_usize, Just(usize::MAX)];
    prop_oneof![
        8 => prop_oneof![1..4_usize, 50..200_usize].prop_map(Step::Send),
        8 => (0..2_usize, take()).prop_map(|(reader, take)| Step::Run(reader, take)),
        4 => (0..2_usize, take()).prop_map(|(cursor, take)| Step::Poll(cursor, take)),
        4 => prop_oneof![1..20_usize, 500..1_100_usize].prop_map(Step::Idle),
        1 => prop_oneof![Just(Step::Clear), Just(Step::ClearByCommand)],
        3 => (0..3_usize).prop_map(Step::Snapshot),
        3 => (0..3_usize).prop_map(Step::Restore),
        1 => Just(Step::Shrink),
    ]
}

#[derive(Clone, Default)]
struct Model {
    /// The serial of each event of this history, and how often it was read.
    sent: Vec<(usize, u32)>,
    dropped: usize,
    cleared: usize,
    furthest: usize,
    polled: bool,
    /// How many had been sent at the end of each tick.
    ticks: Vec<usize>,
    /// The position of each system, and the tick of its last run.
    readers: [Option<(usize, usize)>; 2],
}

impl Model {
    fn read(&mut self, position: &mut usize, take: usize) -> Seen {
        let missed = self.dropped.saturating_sub(self.cleared.max(*position)) as u64;
        *position = self.dropped.max(*position);
        let unread = &mut self.sent[*position..];
        let seen = (missed, unread.len(), Vec::from_iter(unread.iter().copied().take(take)));
        unread.iter_mut().take(take).for_each(|event| event.1 += 1);
        if !seen.2.is_empty() {
            *position += seen.2.len();
            self.furthest = self.furthest.max(*position);
        }
        seen
    }

    fn end_tick(&mut self) {
        let young = if self.polled { POLLED_TICKS } else { 1 };
        let aged = self.ticks.len().checked_sub(young).map_or(0, |tick| self.ticks[tick]);
        self.ticks.push(self.sent.len());
        let surplus = self.furthest.saturating_sub(KEEP).max(self.sent.len().saturating_sub(KEPT_UNREAD));
        let waiting = self.readers.iter().flatten().filter(|reader| self.ticks.len() - reader.1 <= PATIENCE);
        self.dropped = waiting.map(|reader| reader.0).fold(aged.min(surplus), usize::min).max(self.dropped);
    }

    fn clear(&mut self) {
        (self.dropped, self.cleared) = (self.sent.len(), self.sent.len());
    }
}

/// Returns how many events the systems missed, and how often a cursor met another history.
fn check(steps: &[Step]) -> ecs::Result<(u64, usize)> {
    let (mut world, mut model) = (EntityManager::new(), Model::default());
    world.insert_resource(Desk::default());
    // It makes the queue, so that it counts every tick.
    world.clear_events::<Note>();
    let (alive, mut serials, mut reached) = (Arc::default(), 0.., (0, 0));
    let [mut first, mut second, mut idle] = [(); 3].map(|()| Schedule::new());
    first.add_system(look::<0>);
    second.add_system(look::<1>);
    let mut schedules = [first, second];
    // Each with the serials of the events that it has passed.
    let mut cursors = [(); 2].map(|()| (EventCursor::<Note>::new(), Vec::new()));
    let mut snapshots = [(); 3].map(|()| (world.snapshot().unwrap(), Model::default()));

    for step in steps {
        match *step {
            Step::Send(count) => serials.by_ref().take(count).for_each(|serial| {
                world.send(Note::new(serial, 0, &alive));
                model.sent.push((serial, 0));
            }),
            Step::Run(reader, take) => {
                world.get_resource_mut::<Desk>()?.take = take;
                let report = schedules[reader].run(&mut world)?;
                let mut position = model.readers[reader].map_or(0, |reader| reader.0);
                let expected = model.read(&mut position, take);
                model.readers[reader] = Some((position, model.ticks.len()));
                model.end_tick();
                assert_eq!(*world.get_resource::<Desk>()?.seen.lock().unwrap(), expected);
                assert_eq!(report.missed().iter().map(ecs::MissedEvents::count).sum::<u64>(), expected.0);
                reached.0 += expected.0;
            }
            Step::Poll(cursor, take) => {
                let (cursor, passed) = &mut cursors[cursor];
                let mut position = passed.iter().zip(&model.sent).take_while(|(a, b)| **a == b.0).count();
                reached.1 += usize::from(position < passed.len().min(model.sent.len()));
                let expected = model.read(&mut position, take);
                *passed = model.sent[..position].iter().map(|event| event.0).collect();
                model.polled = true;
                let read = Vec::from_iter(world.read_events(cursor).take(take).map(Note::read));
                assert_eq!((cursor.missed(), read), (expected.0, expected.2));
            }
            Step::Idle(ticks) => {
                for _ in 0..ticks {
                    assert!(idle.run(&mut world)?.missed().is_empty());
                    model.end_tick();
                }
            }
            Step::Clear => {
                world.clear_events::<Note>();
                model.clear();
            }
            Step::ClearByCommand => {
                world.run(clear_later)?;
                model.clear();
                model.end_tick();
            }
            Step::Snapshot(slot) => {
                world.snapshot_into(&mut snapshots[slot].0)?;
                snapshots[slot].1 = model.clone();
            }
            Step::Restore(slot) => {
                world.restore(&snapshots[slot].0)?;
                model = snapshots[slot].1.clone();
            }
            Step::Shrink => world.shrink_to_fit(),
        }
    }
    drop(snapshots);
    world.shrink_to_fit();
    assert_eq!(alive.load(Relaxed), model.sent.len() - model.dropped, "only kept events are alive");
    drop(world);
    assert_eq!(alive.load(Relaxed), 0);
    Ok(reached)
}

#[test]
fn events_agree_with_the_model() {
    let cases = setting("ECS_MODEL_CASES", if cfg!(miri) { 1 } else { 96 });
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(setting("ECS_MODEL_SEED", 1)),
        failure_persistence: None,
        ..Config::default()
    });
    let reached = std::cell::Cell::new((0, 0));
    let outcome = runner.run(&prop::collection::vec(step(), 1..if cfg!(miri) { 10 } else { 120 }), |steps| {
        let (missed, diverged) = check(&steps).unwrap();
        reached.set((reached.get().0 + missed, reached.get().1 + diverged));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let (missed, diverged) = reached.get();
    assert!(cases < 64 || (missed > 0 && diverged > 0), "the sequences reach losses and diverged histories");
}
