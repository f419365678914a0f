//! A small world that churns for ever takes the same memory and work in every stretch of ticks.
//!
//! Work is counted, not timed: allocations, and calls of the components' own code. For a long run:
//! `ECS_SOAK_TICKS=1000000 cargo test --release --test soak -- --nocapture`.

mod common;
#[path = "common/counting.rs"]
mod counting;

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use common::Dice;
use counting::cost;
use ecs::Result;
use ecs::prelude::*;

const ENTITIES: usize = 200;
const STRETCHES: usize = 8;
/// Long enough for the queues of events and removals to reach their limit.
const WARM_UP_TICKS: usize = 1000;

thread_local! {
    static CLONES_AND_HASHES: Cell<usize> = const { Cell::new(0) };
}

/// A number that counts what is done with it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Counted(usize);

impl Clone for Counted {
    fn clone(&self) -> Self {
        CLONES_AND_HASHES.set(CLONES_AND_HASHES.get() + 1);
        Self(self.0)
    }
}

impl Hash for Counted {
    fn hash<H: Hasher>(&self, state: &mut H) {
        CLONES_AND_HASHES.set(CLONES_AND_HASHES.get() + 1);
        self.0.hash(state);
    }
}

#[derive(Component, Clone, Copy)]
#[component(clone)]
struct Part<const N: usize>(u32);

#[derive(Component, Clone, Copy)]
#[component(track)]
struct Health(u32);

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Burning;

#[derive(Component)]
#[component(transient)]
struct Sprite;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Serial(Counted);

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[component(index(ordered))]
struct Deadline(Counted);

#[derive(Relation, Clone)]
#[relation(acyclic)]
struct Follows(#[expect(dead_code, reason = "it counts its clones")] Counted);

#[derive(Event, Clone)]
struct Hit(Counted);

/// Nobody reads it.
#[derive(Event, Clone)]
#[event(keep = 100)]
struct Noise;

system!(
    fn wear<const N: usize>(part: &mut Part<N>, _: With<Health>) {
        part.0 = part.0.wrapping_add(1);
    }

    fn heal(health: &mut Health, _: Changed<Health>, _: Without<Part<3>>) {
        health.0 += 1;
    }

    fn react(mut hits: EventReader<Hit>, mut gone: Removed<Health>, mut total: Local<usize>) {
        if hits.is_empty() {
            return;
        }
        *total += hits.read().map(|hit| hit.0.0 % 2).sum::<usize>() + gone.read().count();
    }

    fn douse(entity: Entity, _: With<Burning>, mut commands: Commands) {
        commands.remove_component::<Burning>(entity);
    }
);

fn toggle<const N: usize>(world: &mut EntityManager, entity: Entity) -> Result<()> {
    world
        .remove_component::<Part<N>>(entity)
        .map(drop)
        .or_else(|_| world.add_component(entity, Part::<N>(0)).map(drop))
}

type Toggle = fn(&mut EntityManager, Entity) -> Result<()>;

macro_rules! toggles {
    ($($n:literal)*) => { [$(toggle::<$n>),*] };
}
const TOGGLES: [Toggle; 20] = toggles!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);

struct Game {
    world: EntityManager,
    schedule: Schedule,
    history: [Snapshot; 2],
    dice: Dice,
    tick: usize,
}

impl Game {
    fn new() -> Result<Self> {
        let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
        world.spawn_batch((0..ENTITIES).map(|_| Health(0)))?;
        schedule.add_system((wear::<0>, wear::<1>, wear::<2>, wear::<5>, wear::<9>, wear::<13>, wear::<19>));
        schedule.add_system((heal, react, douse));
        Ok(Self { world, schedule, history: Default::default(), dice: Dice(12), tick: 0 })
    }

    fn tick(&mut self) -> Result<()> {
        let Self { world, dice, tick, .. } = self;
        *tick += 1;
        let entities = Vec::from_iter(world.entities());
        let mut any = || entities[dice.below(ENTITIES)];
        let ([a, b, c, dying], toggled) = ([(); 4].map(|()| any()), [(); 20].map(|()| any()));
        for entity in toggled {
            TOGGLES[dice.below(TOGGLES.len())](world, entity)?;
            world
                .remove_component::<Health>(entity)
                .and_then(|health| world.add_component(entity, health))?;
            world.send(Hit(Counted(*tick)));
            world.send(Noise);
        }
        world.add_components(a, (Serial(Counted(*tick)), Deadline(Counted(*tick)), Burning, Sprite))?;
        // A link that would close a loop is refused, which is as good a move as any.
        _ = (world.relate(a, Follows(Counted(*tick)), b), world.relate(b, Follows(Counted(*tick)), c));
        world.kill_entity(dying)?;
        world.spawn(Health(0))?;
        self.schedule.run(world)?;
        match *tick % 50 {
            0 | 25 => world.snapshot_into(&mut self.history[*tick % 2]),
            30 => world.restore(&self.history[1]),
            _ => Ok(()),
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "runs thousands of ticks")]
fn memory_and_work_stay_flat() -> Result<()> {
    let ticks = std::env::var("ECS_SOAK_TICKS").map_or(1200, |text| text.parse().expect("a number of ticks"));
    let (ticks, mut game) = (ticks / STRETCHES, Game::new()?);
    let (_, mut held) = cost(|| (0..WARM_UP_TICKS).try_for_each(|_| game.tick()));
    let mut stretches = Vec::new();
    for _ in 0..STRETCHES {
        let (mut allocations, mut peak) = (0, 0);
        CLONES_AND_HASHES.set(0);
        for _ in 0..ticks {
            let (calls, bytes) = cost(|| game.tick());
            (allocations, held) = (allocations + calls, held + bytes);
            peak = peak.max(held as usize);
        }
        let calls = CLONES_AND_HASHES.get();
        println!(
            "tick {}: {peak} bytes; {} allocations and {} calls a tick",
            game.tick,
            allocations / ticks,
            calls / ticks
        );
        stretches.push([peak, allocations, calls]);
    }
    assert_eq!(game.world.check_invariants(), Ok(()));
    let most = |half: &[[usize; 3]], figure: usize| half.iter().map(|stretch| stretch[figure]).max().unwrap();
    let (early, late) = stretches.split_at(STRETCHES / 2);
    let is_flat = (0..3).all(|figure| most(late, figure) * 10 <= most(early, figure) * 11);
    assert!(is_flat, "bytes, allocations or calls grew: {stretches:?}");
    Ok(())
}
