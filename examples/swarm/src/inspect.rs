//! A run that a browser can watch.

use std::thread;
use std::time::{Duration, Instant};

use ecs::BoxError;
use ecs::prelude::*;
use ecs_inspect::Inspector;

use crate::sim::Clock;

/// A small swarm would otherwise be too fast to follow.
const SHORTEST_TICK: Duration = Duration::from_micros(1_000_000 / 60);

/// Runs until the swarm is `ticks` older, however often the page pauses it or goes back.
pub fn simulate(
    world: &mut EntityManager,
    schedule: &mut Schedule,
    ticks: u64,
    port: u16,
) -> Result<Duration, BoxError> {
    let mut inspector = Inspector::new().port(port).serve()?;
    let (start, end) = (Instant::now(), world.get_resource::<Clock>()?.tick.saturating_add(ticks));
    let mut was_failing = false;
    // An edit can take away what the systems need. The run goes on, so that the page can put it back.
    while world.get_resource::<Clock>().map_or(true, |clock| clock.tick < end) {
        let began = Instant::now();
        let error = inspector.run(schedule, world).err();
        if let Some(error) = error.as_ref().filter(|_| !was_failing) {
            eprintln!("swarm: {error}");
        }
        was_failing = error.is_some();
        if !inspector.is_paused() {
            thread::sleep(SHORTEST_TICK.saturating_sub(began.elapsed()));
        }
    }
    Ok(start.elapsed())
}
