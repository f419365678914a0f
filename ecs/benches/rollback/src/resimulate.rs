//! Rolling back 8 steps and running them again, with a snapshot after each, as a GGRS session asks.

use ecs::app::prelude::*;

use crate::harness::best;
use crate::scene::{self, ENTITIES, Health, Position, Velocity};

pub const STEPS: usize = 8;

/// What a step does to each entity, in either library.
#[inline]
pub fn fly(at: &mut Position, speed: &mut Velocity) {
    speed.y -= 0.25;
    (at.x, at.y, at.z) = (at.x + speed.x, at.y + speed.y, at.z + speed.z);
}

#[inline]
pub fn heal(health: &mut Health) {
    health.0 = (health.0 + 1).min(1_000);
}

/// A sum that does not depend on the order of the entities.
pub fn sum<'a>(rows: impl Iterator<Item = (&'a Position, &'a Health)>) -> u64 {
    rows.map(|(at, health)| [at.x.to_bits(), at.y.to_bits(), at.z.to_bits(), health.0].map(u64::from))
        .map(|[x, y, z, health]| x + 3 * y + 5 * z + 7 * health)
        .sum()
}

system!(
    fn fly_all(at: &mut Position, speed: &mut Velocity) {
        fly(at, speed);
    }

    fn heal_all(health: &mut Health) {
        heal(health);
    }
);

pub fn run() -> ecs::Result<()> {
    let mut app = App::new();
    app.add_system(FixedUpdate, (fly_all, heal_all)).run_phase(Startup)?;
    app.world_mut().spawn_batch((0..ENTITIES).map(scene::body))?;
    let start = app.world().snapshot()?;
    let mut history: [Snapshot; STEPS] = Default::default();
    let again = |app: &mut App| {
        app.world_mut().restore(&start).unwrap();
        for snapshot in &mut history {
            app.step().unwrap();
            app.world().snapshot_into(snapshot).unwrap();
        }
    };
    let time = best(&mut app, |_| {}, again);
    let result = sum(app.world().query::<(&Position, &Health)>().iter());

    let mut bodies = Vec::from_iter((0..ENTITIES).map(scene::body));
    for _ in 0..STEPS {
        bodies.iter_mut().for_each(|(at, speed, health)| _ = (fly(at, speed), heal(health)));
    }
    assert_eq!(result, sum(bodies.iter().map(|(at, _, health)| (at, health))));

    #[cfg(not(feature = "bevy"))]
    crate::harness::row("resimulate_8_steps", time);
    #[cfg(feature = "bevy")]
    {
        let (peer_time, peer_result) = crate::bevy_ggrs::resimulate();
        assert_eq!(peer_result, result);
        crate::harness::row_beside("resimulate_8_steps", time, "bevy_ggrs", peer_time);
    }
    Ok(())
}
