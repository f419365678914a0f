//! One blow in a dungeon, with tracking, events, hooks, constraints, indexes and relations together.

use ecs::Error;
use ecs::prelude::*;

/// An index: a tile finds its occupant, and has at most one.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Tile(i32, i32);

/// Tracking: systems can ask for only those that changed.
#[derive(Component, Debug)]
#[component(track)]
struct Health(u32);

impl Default for Health {
    fn default() -> Self {
        Self(10)
    }
}

/// Constraints: a monster always has health, and is never the hero.
#[derive(Component)]
#[component(requires(Health), excludes(Hero), on_remove = leave_bones)]
struct Monster;

#[derive(Component)]
#[component(requires(Health))]
struct Hero;

/// A relation: killing a summoner kills what it has summoned.
#[derive(Relation)]
#[relation(single, cascade)]
struct SummonedBy;

/// An event: its sender need not know who reacts.
#[derive(Event)]
struct Blow {
    at: Tile,
    damage: u32,
}

#[derive(Component)]
struct Bones;

/// A hook: it runs however the monster dies.
fn leave_bones(_: &Monster, hook: &mut Hook) {
    if hook.cause() == Cause::Killed {
        hook.commands().spawn(Bones);
    }
}

system!(
    fn land_blows(
        mut blows: EventReader<Blow>,
        tiles: Lookup<Tile>,
        mut victims: Query<&mut Health>,
    ) -> ecs::Result<()> {
        for blow in blows.read() {
            for victim in tiles.find(&blow.at) {
                let health = victims.get_mut(victim)?;
                health.0 = health.0.saturating_sub(blow.damage);
            }
        }
        Ok(())
    }

    /// Visits the wounded, and costs nothing for the others.
    fn bury(entity: Entity, health: &Health, _: Changed<Health>, mut commands: Commands) {
        if health.0 == 0 {
            commands.kill_entity(entity);
        }
    }
);

fn main() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let hero = world.spawn((Name::new("hero"), Hero, Tile(0, 0)))?;
    let witch = world.spawn((Name::new("witch"), Monster, Tile(1, 0)))?;
    let imp = world.spawn((Name::new("imp"), Monster, Tile(2, 0)))?;
    world.relate(imp, SummonedBy, witch)?;
    assert_eq!(world.get_component::<Health>(witch)?.0, 10);

    // A change that would break a rule is refused, and leaves all as it was.
    let crowded = world.add_component(hero, Tile(1, 0)).unwrap_err();
    let turncoat = world.add_components(hero, Monster).unwrap_err();
    assert!(matches!((&crowded, &turncoat), (Error::NotUnique { .. }, Error::Excluded { .. })));
    println!("Refused: {crowded}\nRefused: {turncoat}");

    world.send(Blow { at: Tile(1, 0), damage: 12 });
    world.run((land_blows, bury))?;

    // The imp went with the witch, both left bones, and their tiles are free.
    assert!(!world.is_alive(witch) && !world.is_alive(imp));
    assert_eq!(world.query::<&Bones>().count(), 2);
    world.add_component(hero, Tile(1, 0))?;
    assert!(world.find(&Tile(1, 0)).eq([hero]));
    println!("Left standing: {}", world.meta_ref(hero)?);
    Ok(())
}
