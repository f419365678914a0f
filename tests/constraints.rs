//! `requires` and `excludes`, on every route.

mod common;

use common::{Census, Token, assert_blows_up, assert_fails, assert_mentions, blow_up, dump};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Debug, Default, PartialEq)]
struct Position(u32);

#[derive(Component, Debug, Default)]
#[component(sparse, requires(Position))]
struct Body;

#[derive(Component, Debug, Default)]
#[component(requires(Body), excludes(Enemy))]
struct Player;

#[derive(Component, Debug, Default)]
struct Enemy;

#[derive(Component, Debug, Default)]
#[component(sparse, excludes(Position))]
struct Nowhere;

/// Each way in which a `T` comes onto an entity that exists.
fn routes<T: Component + Default>() -> [fn(&mut EntityManager, Entity) -> Result<()>; 5] {
    system!(
        fn by_command<T: Component + Default>(entity: Entity, mut commands: Commands) {
            commands.add_component(entity, T::default());
        }
    );
    [
        |world, entity| world.add_component(entity, T::default()).map(drop),
        |world, entity| world.add_components(entity, (T::default(),)),
        |world, entity| world.add_boxed(entity, BoxedComponent::new(T::default())).map(drop),
        |world, entity| world.meta(entity)?.add(T::default()).map(drop),
        |world, _| world.run(by_command::<T>).map(drop),
    ]
}

#[test]
fn what_is_required_is_added_from_default_transitively() -> Result<()> {
    for route in routes::<Player>() {
        let mut world = EntityManager::new();
        let entity = world.create_entity()?;
        route(&mut world, entity)?;
        assert_eq!(dump(&world), ["0v1 [Body, Player, Position(0)]"]);
    }
    let mut world = EntityManager::new();
    world.spawn(Player)?;
    world.spawn(Player)?;
    world.spawn_batch([Player, Player])?;
    assert_eq!(world.query::<(&Player, &Body, &Position)>().count(), 4);
    Ok(())
}

#[test]
fn a_value_that_is_given_or_present_beats_the_default() -> Result<()> {
    let mut world = EntityManager::new();
    let (given, present) = (world.spawn((Player, Position(1)))?, world.spawn(Position(2))?);
    world.add_component(present, Player)?;
    assert_eq!((world.get_component(given)?, world.get_component(present)?), (&Position(1), &Position(2)));
    assert_eq!(world.add_component(given, Position(3))?, Some(Position(1)));
    Ok(())
}

#[test]
fn what_is_required_leaves_only_with_or_after_what_requires_it() -> Result<()> {
    let mut world = EntityManager::new();
    // Removing it from an entity that may lose it must not open a way for one that may not.
    let free = world.spawn(Position(0))?;
    world.remove_component::<Position>(free)?;
    world.kill_entity(free)?;
    let entity = world.spawn(Body)?;
    assert_fails!(world.remove_component::<Position>(entity), Error::Required { .. });
    world.add_component(entity, Player)?;
    let before = dump(&world);
    let message = assert_fails!(world.remove_component::<Body>(entity), Error::Required { .. });
    assert_mentions(&message, &["Body", "Player", &entity.to_string()]);
    assert_fails!(world.remove_component_by_name(entity, "Position"), Error::Required { .. });
    assert_fails!(world.remove_components::<(Player, Position)>(entity), Error::Required { .. });
    assert_eq!(dump(&world), before);
    world.remove_components::<(Body, Player)>(entity)?;
    assert_eq!(world.remove_component::<Position>(entity)?, Position(0));
    Ok(())
}

#[test]
fn components_can_require_each_other() -> Result<()> {
    #[derive(Component, Default)]
    #[component(requires(Egg))]
    struct Hen;
    #[derive(Component, Default)]
    #[component(requires(Hen))]
    struct Egg;
    let mut world = EntityManager::new();
    let entity = world.spawn(Egg)?;
    assert_eq!(dump(&world), ["0v1 [Egg, Hen]"]);
    assert_fails!(world.remove_component::<Egg>(entity), Error::Required { .. });
    world.remove_components::<(Hen, Egg)>(entity)?;
    assert_eq!(dump(&world), ["0v1 []"]);
    Ok(())
}

fn assert_refused<Present: Component + Default, Arriving: Component + Default>(names: [&str; 2]) {
    for route in routes::<Arriving>() {
        let mut world = EntityManager::new();
        // A legal use comes first, in case the manager remembers it as a shortcut.
        let other = world.create_entity().unwrap();
        route(&mut world, other).unwrap();
        world.kill_entity(other).unwrap();
        let entity = world.spawn(Present::default()).unwrap();
        let before = dump(&world);
        assert_mentions(
            &route(&mut world, entity).unwrap_err().to_string(),
            &[names[0], names[1], "excludes"],
        );
        assert_eq!(dump(&world), before);
    }
}

#[test]
fn excludes_holds_in_both_directions_and_through_requires() {
    assert_refused::<Player, Enemy>(["Player", "Enemy"]);
    assert_refused::<Enemy, Player>(["Player", "Enemy"]);
    assert_refused::<Nowhere, Position>(["Nowhere", "Position"]);
    assert_refused::<Position, Nowhere>(["Nowhere", "Position"]);
    assert_refused::<Nowhere, Player>(["Nowhere", "Position"]);
}

#[test]
fn excludes_holds_within_one_spawn() {
    let mut world = EntityManager::new();
    let both = [BoxedComponent::new(Enemy), BoxedComponent::new(Player)];
    assert_fails!(world.spawn_boxed(both), Error::Excluded { .. });
    assert!(world.is_empty());
}

#[test]
fn excludes_keeps_two_mutable_queries_apart() -> Result<()> {
    system!(
        fn chase(
            mut players: Query<&mut Position, With<Player>>,
            mut enemies: Query<&mut Position, With<Enemy>>,
        ) {
            std::mem::swap(players.single_mut().unwrap(), enemies.single_mut().unwrap());
        }
    );
    let mut world = EntityManager::new();
    let (player, enemy) = (world.spawn((Player, Position(1)))?, world.spawn((Enemy, Position(2)))?);
    world.run(chase)?;
    assert_eq!((world.get_component(player)?, world.get_component(enemy)?), (&Position(2), &Position(1)));
    Ok(())
}

#[test]
fn a_default_that_panics_leaves_the_entity_unchanged() -> Result<()> {
    #[derive(Component)]
    struct Fuse;
    impl Default for Fuse {
        fn default() -> Self {
            blow_up()
        }
    }
    #[derive(Component)]
    #[component(requires(Position, Fuse))]
    struct Rocket(#[expect(dead_code, reason = "it counts by existing")] Token);
    let (mut world, census) = (EntityManager::new(), Census::default());
    let entity = world.spawn(Enemy)?;
    assert_blows_up(|| world.add_component(entity, Rocket(census.token())));
    assert_blows_up(|| world.spawn(Rocket(census.token())));
    assert_eq!((dump(&world), census.alive()), (vec!["0v1 [Enemy]".into()], 0));
    assert_eq!(world.spawn((Rocket(census.token()), Fuse))?.to_string(), "1v1");
    Ok(())
}
