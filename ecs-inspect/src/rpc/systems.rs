//! What the page shows of schedules.

use ecs::reflect::SystemRef;
use ecs::{EntityManager, Timing};
use serde::Serialize;

use super::entities::One;
use super::work::{Nothing, When};
use super::{Id, Result};
use crate::scene::Scene;

/// As in Bevy.
#[derive(Serialize)]
pub struct Labels {
    schedule_labels: Vec<String>,
    unavailable_schedule_labels: [String; 0],
    empty_schedule_labels: [String; 0],
}

pub fn list(scene: &mut Scene<'_>, _: Nothing) -> Result<Labels> {
    let schedule_labels = scene.game.schedules().into_iter().map(|(name, _)| name).collect();
    Ok(Labels { schedule_labels, unavailable_schedule_labels: [], empty_schedule_labels: [] })
}

#[derive(Serialize)]
struct Matches {
    query: Option<&'static str>,
    count: usize,
    exact: bool,
}

/// Its times are totals since the first request for them, from which a client takes differences.
#[derive(Default, Serialize)]
struct System {
    name: String,
    is_condition: bool,
    condition: Option<String>,
    reads: Vec<String>,
    writes: Vec<String>,
    matches: Vec<Matches>,
    runs: u64,
    total_micros: f64,
    longest_micros: f64,
    version: Option<String>,
}

impl System {
    /// `system` is `None` for the commands.
    fn new(timing: &Timing, system: Option<SystemRef<'_>>, world: &EntityManager) -> Self {
        let timed = Self {
            name: timing.name().into(),
            runs: timing.runs(),
            total_micros: timing.total().as_secs_f64() * 1e6,
            longest_micros: timing.longest().as_secs_f64() * 1e6,
            version: timing.version().map(|version| version.to_string()),
            ..Self::default()
        };
        let Some(system) = system else { return timed };
        let counts = system.matches(world).into_iter();
        Self {
            is_condition: system.is_condition(),
            condition: system.condition().map(String::from),
            reads: system.reads().iter().map(ToString::to_string).collect(),
            writes: system.writes().iter().map(ToString::to_string).collect(),
            matches: counts
                .map(|found| Matches { query: found.query, count: found.count, exact: found.is_exact })
                .collect(),
            ..timed
        }
    }
}

#[derive(Serialize)]
pub struct Schedule {
    name: String,
    /// In order, and last `(commands)`.
    systems: Vec<System>,
}

pub fn all(scene: &mut Scene<'_>, when: When) -> Result<Vec<Schedule>> {
    scene.game.start_profile();
    let world = when.world(scene)?;
    let describe = |(name, schedule): (String, &ecs::Schedule)| {
        let (profile, mut systems) = (schedule.profile()?, schedule.systems());
        Some(Schedule {
            name,
            systems: profile
                .timings()
                .iter()
                .map(|timing| System::new(timing, systems.next(), world))
                .collect(),
        })
    };
    Ok(scene.game.schedules().into_iter().filter_map(describe).collect())
}

#[derive(Serialize)]
pub struct Verdict {
    schedule: String,
    system: String,
    query: Option<String>,
    /// Why the entity does not match, or `None` if it does.
    mismatch: Option<String>,
}

pub fn explain(scene: &mut Scene<'_>, One { when, entity: Id(entity) }: One) -> Result<Vec<Verdict>> {
    let (world, mut verdicts) = (when.world(scene)?, Vec::new());
    for (name, schedule) in scene.game.schedules() {
        verdicts.extend(schedule.explain(world, entity)?.verdicts().iter().map(|verdict| Verdict {
            schedule: name.clone(),
            system: verdict.system().into(),
            query: verdict.query().map(String::from),
            mismatch: verdict.mismatch().map(|mismatch| mismatch.to_string()),
        }));
    }
    Ok(verdicts)
}
