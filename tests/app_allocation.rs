//! A frame allocates nothing, by a counting allocator.

#[path = "common/counting.rs"]
mod counting;

use std::time::Duration;

use ecs::app::prelude::*;

#[derive(States, Clone, Debug, PartialEq)]
struct Playing(bool);

#[derive(Resource)]
struct Runs(u32);

#[derive(Event)]
#[event(expires)]
struct Click;

system!(
    fn count(mut runs: ResMut<Runs>, mut clicks: EventReader<Click>) {
        runs.0 += clicks.read().count() as u32;
    }
);

#[test]
fn frame_with_states_conditions_and_expiring_events_allocates_nothing() -> ecs::Result<()> {
    const FRAME: Duration = Duration::from_millis(20);
    let mut app = App::new();
    app.add_state(Playing(true)).insert_resource(Runs(0)).add_system(FixedUpdate, count);
    app.add_system(Update, count.run_if(in_state(Playing(true))))
        .add_system(Render, count.run_if(every(FRAME)));
    let mut frame = || {
        app.world_mut().send(Click);
        app.update(FRAME).map(drop)
    };
    frame()?;
    assert_eq!(counting::cost(|| (0..500).try_for_each(|_| frame())), (0, 0));
    assert_eq!(app.world().get_resource::<Runs>()?.0, 3 * 501);
    Ok(())
}
