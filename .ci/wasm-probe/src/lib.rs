//! Each export is one check, which panics if it fails. run.mjs calls them.
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod host;
#[cfg(feature = "std")]
#[path = "../../../tests/determinism/portable.rs"]
mod portable;

use core::time::Duration;

use ecs::app::prelude::*;
use parts::Position;

#[derive(Component)]
struct Moving;

#[derive(States, Clone, Debug, PartialEq)]
enum Mode {
    Menu,
    Playing,
}

system!(
    #[parallel]
    fn advance(position: &mut Position, _: With<Moving>) {
        position.0 += 0.5;
    }
);

/// Types are known by name before any manager has seen them.
#[unsafe(no_mangle)]
pub extern "C" fn by_name() {
    host::check(|| {
        let own = ecs::registry::components().filter(|info| !info.module_path().ends_with("portable"));
        assert!(own.map(ComponentInfo::name).eq(["Haunted", "Moving", "Name", "Position", "Scoped<Mode>"]));
        let mut world = EntityManager::new();
        let ball = world.spawn(Position(1.0))?;
        assert_eq!(world.get_component_by_name(ball, "Position")?.downcast(), Some(&Position(1.0)));
        assert!(!world.has_component_by_name(ball, "Haunted")?);
        Ok(())
    });
}

/// A schedule runs where there are neither threads nor a clock.
#[unsafe(no_mangle)]
pub extern "C" fn systems() {
    host::check(|| {
        let mut world = EntityManager::new();
        world.spawn_batch((0..1_000).map(|_| (Position(1.0), Moving)))?;
        Schedule::new().add_system(advance).threads(2).profiled().run(&mut world)?;
        assert_eq!(world.query::<&Position>().iter().map(|position| position.0).sum::<f32>(), 1_500.0);
        Ok(())
    });
}

/// Snapshots need no `std`.
#[unsafe(no_mangle)]
pub extern "C" fn rollback() {
    host::check(|| {
        let mut world = EntityManager::new();
        let ball = world.spawn((Position(1.0), Moving))?;
        let snapshot = world.snapshot()?;
        world.kill_entity(ball)?;
        world.restore(&snapshot)?;
        assert_eq!(world.get_component::<Position>(ball)?, &Position(1.0));
        Ok(())
    });
}

/// An app needs no `std`, since its caller has the clock.
#[unsafe(no_mangle)]
pub extern "C" fn app() {
    host::check(|| {
        let mut app = App::new();
        app.add_state(Mode::Playing).add_system(FixedUpdate, advance.run_if(in_state(Mode::Playing)));
        let ball = app.world_mut().spawn((Position(1.0), Moving, Scoped(Mode::Playing)))?;
        app.update(Duration::from_millis(40))?;
        assert_eq!(app.world().get_component::<Position>(ball)?, &Position(2.0));
        app.world_mut().set_state(Mode::Menu)?;
        app.step()?;
        assert!(app.world().is_empty());
        Ok(())
    });
}

/// A level loads by its components' names, and survives both formats.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn saves() {
    host::check(|| {
        let level =
            r#"{ "entities": [{ "components": { "Name": "rock", "Position": 2.5, "Haunted": null } }] }"#;
        let world = EntityManager::load(level.as_bytes())?;
        for format in [ecs::Format::Json, ecs::Format::Binary] {
            let mut bytes = Vec::new();
            world.save(&mut bytes, format)?;
            let loaded = EntityManager::load(&bytes[..])?;
            let (rock, position) = loaded.query::<(Entity, &Position)>().single()?;
            assert_eq!(position, &Position(2.5));
            assert!(loaded.has_component_by_name(rock, "Haunted")?);
            assert_eq!(loaded.checksum()?, world.checksum()?);
        }
        Ok(())
    });
}

/// A run ends in the digest that it has on other platforms.
#[cfg(feature = "std")]
#[unsafe(no_mangle)]
pub extern "C" fn digest() {
    host::check(portable::a_run_with_rollback_ends_in_the_same_digest_everywhere);
}
