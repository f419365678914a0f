//! A large value is copied on the stack only a few times, in a debug build too.

use std::sync::Arc;

use ecs::prelude::*;

const SIZE: usize = 64 << 10;
/// It counts the two or three that a test makes while it builds the value.
const COPIES: usize = 9;

#[derive(Component, Resource)]
struct Large([u8; SIZE], #[expect(dead_code, reason = "it counts drops")] Arc<()>);

#[derive(Component)]
struct Small(u8);

#[derive(Bundle)]
struct Parts(Small, Large);

#[derive(Resource)]
struct Source(Arc<()>);

fn large(counter: &Arc<()>) -> Large {
    Large([7; SIZE], counter.clone())
}

/// Runs `route` on a manager with one `Small` entity, on a stack with room for [`COPIES`] values.
/// It must leave `stored` values in the manager.
fn check(stored: usize, route: impl FnOnce(&mut EntityManager, Entity, &Arc<()>) + Send) {
    let (mut world, counter) = (EntityManager::new(), Arc::new(()));
    let entity = world.spawn(Small(1)).unwrap();
    world.insert_resource(Source(counter.clone()));
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name(name).stack_size((COPIES + 1) * SIZE);
        thread.spawn_scoped(scope, || route(&mut world, entity, &counter)).unwrap();
    });
    assert_eq!(Arc::strong_count(&counter), 2 + stored);
    assert!(world.query::<&Large>().iter().all(|value| value.0 == [7; SIZE]));
    assert!(world.query::<&Small>().iter().all(|value| value.0 == 1));
    drop(world);
    assert_eq!(Arc::strong_count(&counter), 1);
}

/// The same for a route through commands.
fn check_queued(stored: usize, route: fn(&mut Commands, Entity, &Arc<()>)) {
    #[derive(Resource)]
    struct Route(fn(&mut Commands, Entity, &Arc<()>));
    system!(
        fn queue(entity: Entity, _: &Small, route: Res<Route>, source: Res<Source>, mut commands: Commands) {
            route.0(&mut commands, entity, &source.0);
        }
    );
    check(stored, move |world, _, _| {
        world.insert_resource(Route(route));
        world.run(queue).unwrap();
    });
}

#[test]
fn spawn() {
    check(1, |world, _, counter| _ = world.spawn(large(counter)).unwrap());
}

#[test]
fn spawn_nested_bundles() {
    check(1, |world, _, counter| _ = world.spawn(((Parts(Small(1), large(counter)),),)).unwrap());
}

#[test]
fn spawn_batch() {
    check(3, |world, _, counter| _ = world.spawn_batch((0..3).map(|_| large(counter))).unwrap());
}

#[test]
fn add() {
    check(1, |world, entity, counter| assert!(world.add_component(entity, large(counter)).is_ok()));
}

#[test]
fn add_several() {
    check(1, |world, entity, counter| world.add_components(entity, (Small(1), large(counter))).unwrap());
}

#[test]
fn add_through_meta() {
    check(1, |world, entity, counter| _ = world.meta(entity).unwrap().add(large(counter)).unwrap());
}

#[test]
fn add_and_remove() {
    check(0, |world, entity, counter| {
        world.add_components(entity, large(counter)).unwrap();
        assert!(world.remove_component::<Large>(entity).is_ok());
    });
}

#[test]
fn a_refused_value_is_dropped_once() {
    check(0, |world, _, counter| {
        world.freeze();
        assert!(world.spawn(large(counter)).is_err());
    });
}

#[test]
fn resource() {
    check(1, |world, _, counter| assert!(world.insert_resource(large(counter)).is_none()));
}

#[test]
fn queued_spawn() {
    check_queued(1, |commands, _, counter| _ = commands.spawn(large(counter)));
}

#[test]
fn queued_batch() {
    check_queued(1, |commands, _, counter| commands.spawn_batch(vec![large(counter)]));
}

#[test]
fn queued_add() {
    check_queued(1, |commands, entity, counter| commands.add_component(entity, large(counter)));
}

#[test]
fn queued_add_and_remove() {
    check_queued(0, |commands, entity, counter| {
        commands.add_components(entity, large(counter));
        commands.remove_component::<Large>(entity);
    });
}

#[test]
fn queued_resource() {
    check_queued(1, |commands, _, counter| commands.insert_resource(large(counter)));
}
