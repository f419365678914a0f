//! Spaces, and the order of neighbours, across restores and loads.

use ecs::app::prelude::*;
use ecs::{Error, Format};

use crate::systems::drift;
use crate::{Position, scattered};

const TORUS: Space = Space::new(2.0).wrapping([30.0, f32::INFINITY]);

fn go_on(world: &mut EntityManager) -> ecs::Result<u64> {
    for _ in 0..3 {
        world.run(drift)?;
        world.sort_by_space::<Position>()?;
    }
    world.checksum()
}

fn saved(world: &EntityManager, format: Format) -> ecs::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    world.save(&mut bytes, format)?;
    Ok(bytes)
}

#[test]
fn a_restored_or_loaded_manager_goes_on_as_the_original() -> ecs::Result<()> {
    for space in [Space::default(), TORUS] {
        let mut world = scattered(600, 30.0);
        world.set_space::<Position>(space)?;
        go_on(&mut world)?;
        let snapshot = world.snapshot()?;
        let saves = [saved(&world, Format::Json)?, saved(&world, Format::Binary)?];
        let expected = go_on(&mut world)?;

        world.set_space::<Position>(Space::new(9.0))?;
        go_on(&mut world)?;
        world.restore(&snapshot)?;
        assert_eq!((world.space::<Position>(), go_on(&mut world)?), (space, expected));
        for save in saves {
            let mut loaded = EntityManager::load(&save[..])?;
            assert_eq!((loaded.space::<Position>(), go_on(&mut loaded)?), (space, expected));
        }
    }
    Ok(())
}

#[test]
fn searching_and_the_default_space_leave_no_trace_in_a_save() -> ecs::Result<()> {
    let mut world = scattered(5, 1.0);
    let before = saved(&world, Format::Json)?;
    assert_eq!(world.near::<Position, (), ()>().len(), 5);
    world.set_space::<Position>(TORUS)?;
    assert_ne!(saved(&world, Format::Json)?, before);
    world.set_space::<Position>(Space::default())?;
    assert_eq!(saved(&world, Format::Json)?, before);
    Ok(())
}

#[test]
fn a_bad_length_is_refused_by_name_and_changes_nothing() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.set_space::<Position>(TORUS)?;
    let spaces =
        [0.0, -1.0, f32::NAN, f32::NEG_INFINITY].map(|bad| [Space::new(bad), TORUS.wrapping([1.0, bad])]);
    for space in spaces.into_iter().flatten().chain([Space::new(f32::INFINITY)]) {
        let error = world.set_space::<Position>(space).unwrap_err();
        assert!(matches!(error, Error::InvalidSpace { component: "Position", .. }), "{error}");
        assert_eq!(world.space::<Position>(), TORUS);
    }
    Ok(())
}

#[test]
fn a_space_is_read_from_a_save_as_it_is_documented() -> ecs::Result<()> {
    let load = |space: &str| {
        let text =
            format!(r#"{{ "entities": [], "resources": {{ "ecs::Spaces": {{ "Position": {space} }} }} }}"#);
        EntityManager::load(text.as_bytes()).map(|world| world.space::<Position>())
    };
    assert_eq!(load(r#"{ "cell": 2, "wrapping": [30, null] }"#)?, TORUS);
    assert_eq!(load(r#"{ "cell": 0.5 }"#)?, Space::new(0.5));
    let error = load(r#"{ "wrapping": [30, -1] }"#).unwrap_err().to_string();
    assert!(error.contains("above zero, not -1"), "{error}");
    Ok(())
}

#[test]
fn two_components_of_one_name_have_their_own_spaces() -> ecs::Result<()> {
    macro_rules! spot {
        ($module:ident) => {
            mod $module {
                #[derive(ecs::Component)]
                pub struct Spot;

                impl ecs::spatial::Spatial for Spot {
                    type Point = [f32; 2];

                    fn point(&self) -> [f32; 2] {
                        [0.0; 2]
                    }
                }
            }
        };
    }
    spot!(map);
    spot!(screen);
    let mut world = EntityManager::new();
    world.set_space::<map::Spot>(TORUS)?;
    assert_eq!((world.space::<map::Spot>(), world.space::<screen::Spot>()), (TORUS, Space::default()));
    Ok(())
}

#[test]
fn instances_of_a_generic_component_with_one_short_name_have_their_own_spaces() -> ecs::Result<()> {
    mod sea {
        pub struct Layer;
    }
    mod sky {
        pub struct Layer;
    }
    #[derive(Component)]
    struct On<L: Send + Sync + 'static>(std::marker::PhantomData<L>);

    impl<L: Send + Sync + 'static> Spatial for On<L> {
        type Point = [f32; 2];

        fn point(&self) -> [f32; 2] {
            [0.0; 2]
        }
    }

    let mut world = EntityManager::new();
    world.set_space::<On<sea::Layer>>(TORUS)?;
    assert_eq!(world.space::<On<sky::Layer>>(), Space::default());
    world.set_space::<On<sky::Layer>>(Space::new(3.0))?;
    assert_eq!(world.space::<On<sea::Layer>>(), TORUS);
    Ok(())
}
