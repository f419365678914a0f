//! An error says what went wrong in this call, and advises only what would help.

use ecs::Error;
use ecs::prelude::*;

#[test]
fn copying_a_transient_component_asks_for_clone_alone() {
    #[derive(Component)]
    #[component(transient)]
    struct Handle(#[expect(dead_code)] u32);

    let mut world = EntityManager::new();
    let entity = world.spawn(Handle(1)).unwrap();
    let message = world.clone_components(entity).unwrap_err().to_string();
    assert!(message.contains("`Handle` cannot be cloned; derive `Clone`"), "{message}");
    assert!(!message.contains("snapshot") && !message.contains("transient"), "{message}");
}

#[test]
fn reserve_refuses_a_bundle_with_a_component_twice() {
    #[derive(Component)]
    struct Hp;
    #[derive(Component)]
    struct Ammo;

    let mut world = EntityManager::new();
    let error = world.reserve::<(Hp, Ammo, Hp)>(10).unwrap_err();
    assert!(matches!(error, Error::Conflict { .. }) && error.to_string().contains("`Hp` twice"), "{error}");
    world.reserve::<(Hp, Ammo)>(10).unwrap();
}
