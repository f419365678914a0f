//! Each attribute of a system applies where it would on a plain function.
#![deny(warnings)]

use std::cell::RefCell;

use ecs::prelude::*;
use wrappers::traced;

#[derive(Component)]
struct Count(u32);

thread_local!(static ENTERED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) });

fn entered(name: &'static str) {
    ENTERED.with_borrow_mut(|names| names.push(name));
}

#[test]
fn an_attribute_macro_wraps_each_call_of_the_body_under_the_systems_name() -> ecs::Result<()> {
    system!(
        /// Documented.
        #[traced]
        fn grow<const BY: u32>(count: &mut Count) {
            let _handle = grow::<BY>.into_config();
            count.0 += BY;
        }

        #[cfg_attr(true, wrappers::traced, inline, expect(unused_variables))]
        #[cfg_attr(false, missing_macro)]
        #[rustfmt::skip]
        fn ready(unused: Query<&Count>) -> bool { true }
    );
    let mut world = EntityManager::new();
    let entities = world.spawn_batch([Count(0), Count(1)])?;
    let system = grow::<2>.run_if(ready);
    assert!(ENTERED.take().is_empty());
    world.run(system)?;
    assert_eq!(ENTERED.take(), ["ready", "grow", "grow"]);
    assert_eq!(world.get_component::<Count>(entities[1])?.0, 3);
    Ok(())
}

#[test]
fn cfg_attr_chooses_whether_a_system_is_parallel() -> ecs::Result<()> {
    // Each kind of commands compiles only in its own kind of system.
    system!(
        #[cfg_attr(true, cfg_attr(not(false), parallel), doc = "Split.")]
        fn split(_: &Count, mut commands: ParCommands) {
            commands.spawn(());
        }

        #[cfg_attr(true, cfg_attr(false, parallel))]
        #[deprecated]
        fn serial(_: &Count, mut commands: Commands) {
            commands.spawn(());
        }
    );
    let mut world = EntityManager::new();
    world.spawn(Count(0))?;
    #[expect(deprecated)]
    world.run((split, serial))?;
    assert_eq!(world.len(), 3);
    Ok(())
}
