//! Frames of an app, each with one fixed step.

use std::time::Duration;

use ::ecs::app::prelude::*;

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload, case};

pub const ENTRIES: &[Entry] = &[(Kind::Frame, "", frames)];

const STEP: Duration = Duration::from_millis(16);

system!(
    fn count<const N: usize>(counter: &mut Counter<N>) {
        counter.0 += 1.0;
    }
);

fn add_systems(app: &mut App) {
    #[inline(never)]
    fn add<const N: usize>(app: &mut App) {
        (0..ENTITIES_PER_SYSTEM).for_each(|_| _ = app.world_mut().spawn(Counter::<N>(N as f32)).unwrap());
        match N % 5 {
            0 => app.add_system(PreUpdate, count::<N>),
            1 => app.add_system(FixedUpdate, count::<N>),
            2 => app.add_system(Update, count::<N>),
            3 => app.add_system(PostUpdate, count::<N>),
            _ => app.add_system(Render, count::<N>),
        };
    }
    repeat_100!(N => add::<N>(app));
}

fn frames(w: &Workload) -> Case {
    #[inline(never)]
    fn sum<const N: usize>(world: &EntityManager) -> u64 {
        world.query::<&Counter<N>>().iter().map(|counter| hash(&[counter.0])).sum()
    }
    let (mut app, is_empty) = (App::new(), w.n == 0);
    app.set_fixed_step(STEP);
    if !is_empty {
        add_systems(&mut app);
    }
    case(
        app,
        |app| _ = app.update(STEP).unwrap(),
        move |app| {
            if is_empty {
                add_systems(app);
                app.update(STEP).unwrap();
            }
            let mut total = 0;
            repeat_100!(N => total += sum::<N>(app.world()));
            total
        },
    )
}
