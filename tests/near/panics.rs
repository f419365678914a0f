//! A panic in `point`, `Clone` or `Drop` during a rebuild.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use ecs::app::prelude::*;

thread_local!(static FUSE: Cell<Option<usize>> = const { Cell::new(None) });

fn burn() {
    if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
        resume_unwind(Box::new("the fuse has burnt down"));
    }
}

#[derive(Component)]
struct Fragile(f32, Arc<()>);

impl Spatial for Fragile {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        burn();
        [self.0, 0.0]
    }
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        burn();
        Self(self.0, self.1.clone())
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        burn();
    }
}

#[test]
fn after_a_panic_in_any_call_the_next_run_is_right_and_each_copy_is_dropped_once() -> ecs::Result<()> {
    const COUNT: usize = 12;
    system!(
        fn look(near: Near<Fragile, Fragile>) {
            assert_eq!(
                near.within([0.0; 2], 99.0).filter(|found| found.point[0] == found.data.0).count(),
                COUNT
            );
        }
    );
    // Each entity's old copy is dropped, its point is taken, and it is cloned.
    for calls in 0..=3 * COUNT {
        let (mut world, alive) = (EntityManager::new(), Arc::new(()));
        world.set_space::<Fragile>(Space::new(1.0))?;
        world.spawn_batch((0..COUNT).map(|n| Fragile((n * 5 % COUNT) as f32, alive.clone())))?;
        world.run(look)?;
        FUSE.set(Some(calls));
        let panicked = catch_unwind(AssertUnwindSafe(|| world.run(look).unwrap())).is_err();
        FUSE.set(None);
        assert_eq!(panicked, calls < 3 * COUNT);
        world.run(look)?;
        assert_eq!(Arc::strong_count(&alive), 1 + 2 * COUNT);
        drop(world);
        assert_eq!(Arc::strong_count(&alive), 1);
    }
    Ok(())
}
