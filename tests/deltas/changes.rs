//! What a delta holds, and how large it is.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ecs::prelude::*;
use ecs::{Error, Mirror, Result, Selection};
use serde::{Deserialize, Serialize, Serializer};

use crate::Pair;
use crate::game::*;

#[test]
fn entities_and_components_of_every_storage_come_change_and_go() -> Result<()> {
    let mut pair = Pair::new();
    let hero = pair.sender.spawn((Name::new("hero"), Speed(1.0), Burning(1), Seat(1), Tagged(1_u8)))?;
    let [rock, bare] = [pair.sender.spawn((Wall, Highlight))?, pair.sender.create_entity()?];
    pair.sync();
    assert_eq!((pair.mirror.len(), pair.client.len()), (3, 6));
    assert!(!pair.client.has_component::<Highlight>(pair.local(rock)), "it is `no_save`");

    pair.sender.get_component_mut::<Position>(hero)?.y = 4.0;
    pair.sender.get_component_mut::<Burning>(hero)?.0 = 200;
    pair.sender.add_components(hero, (Seat(2), Tagged(9_u8)))?;
    pair.sender.add_component(bare, Health { now: 1, most: 2 })?;
    pair.sender.disable(rock)?;
    pair.sync();
    assert!(pair.client.find(&Seat(2)).eq([pair.local(hero)]));
    assert!(pair.client.is_disabled(pair.local(rock)));

    pair.sender.remove_components::<(Speed, Position, Burning, Seat)>(hero)?;
    pair.sender.add_component(hero, Wall)?;
    let old = pair.local(bare);
    pair.sender.kill_entity(bare)?;
    let successor = pair.sender.spawn(Health { now: 1, most: 2 })?;
    pair.sync();
    assert_eq!(
        (successor.index(), pair.mirror.local(bare), pair.mirror.remote(old)),
        (bare.index(), None, None)
    );
    assert!(!pair.client.is_alive(old));
    assert!(pair.mirror.iter().map(|ids| ids.0).eq([hero, rock, successor]));

    pair.mirror.clear(&mut pair.client)?;
    assert_eq!((pair.client.len(), pair.mirror.is_empty(), pair.mirror.latest()), (3, true, None));
    Ok(())
}

#[test]
fn links_keep_their_values_and_their_order() -> Result<()> {
    let mut pair = Pair::new();
    let all = pair.sender.spawn_batch([(); 5])?;
    for child in [3, 1, 2] {
        pair.sender.relate(all[child], ChildOf, all[0])?;
        pair.sender.relate(all[4], Likes(child as f32), all[child])?;
    }
    pair.sync();
    pair.sender.relate_at(all[2], ChildOf, all[0], 0)?;
    pair.sender.get_relation_mut::<Likes>(all[4], all[1])?.0 = 0.5;
    let again = pair.sender.unrelate::<Likes>(all[4], all[3])?;
    pair.sender.relate(all[4], again, all[3])?;
    pair.sync();
    let children = pair.client.sources::<ChildOf>(pair.local(all[0])).map(|(child, _)| child);
    assert!(children.eq([2, 3, 1].map(|child| pair.local(all[child]))));
    pair.sender.shrink_to_fit();
    pair.sync();
    Ok(())
}

#[test]
fn only_the_end_has_to_keep_the_rules() -> Result<()> {
    let mut pair = Pair::new();
    let [a, b, c] = [1, 2, 3].map(|seat| pair.sender.spawn(Seat(seat)).unwrap());
    pair.sender.relate(a, ChildOf, b)?;
    pair.sender.relate(b, ChildOf, c)?;
    pair.sync();

    // Two swap their unique values and their places, and outlive their parent, whose value a third takes.
    for (entity, seat) in [(a, 0), (b, 1), (a, 2)] {
        pair.sender.add_component(entity, Seat(seat))?;
    }
    pair.sender.unrelate::<ChildOf>(a, b)?;
    pair.sender.relate(b, ChildOf, a)?;
    pair.sender.kill_entity(c)?;
    pair.sender.spawn(Seat(3))?;
    pair.sync();
    Ok(())
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Threats(BTreeMap<Entity, u8>);

#[test]
fn ids_in_values_are_remapped_and_absent_ones_stay_distinct_and_dead() -> Result<()> {
    let mut pair = Pair::new();
    let [ghost, spirit, hero] = [(); 3].map(|()| pair.sender.create_entity().unwrap());
    let threats = Threats([(ghost, 1), (spirit, 2), (hero, 3), (Entity::DEAD, 4)].into());
    let orc = pair.sender.spawn((threats, Follows(hero)))?;
    [ghost, spirit].into_iter().try_for_each(|entity| pair.sender.kill_entity(entity))?;
    pair.sync();
    let (orc, local_hero) = (pair.local(orc), pair.local(hero));
    let threats = &pair.client.get_component::<Threats>(orc)?.0;
    assert_eq!((threats.len(), threats[&local_hero], threats[&Entity::DEAD]), (4, 3, 4));
    assert_eq!(threats.keys().filter(|&&id| pair.client.is_alive(id)).count(), 1);

    // An entity that dies keeps its id, in the values that have it and in those that get it later.
    pair.sender.kill_entity(hero)?;
    pair.sync();
    let mourner = pair.sender.spawn(Follows(hero))?;
    pair.sync();
    for entity in [orc, pair.local(mourner)] {
        assert_eq!(pair.client.get_component::<Follows>(entity)?.0, local_hero);
    }
    Ok(())
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Body {
    position: [f64; 3],
    velocity: [f64; 3],
    mass: f32,
}

#[test]
fn one_changed_float_takes_at_most_sixteen_bytes() -> Result<()> {
    let mut pair = Pair::new();
    let body = Body { position: [0.1; 3], velocity: [0.2; 3], mass: 0.3 };
    let all = pair.sender.spawn_batch((0..10_000).map(|_| (body, Position::default())))?;
    pair.send()?;
    let idle = pair.send()?;
    assert!(idle <= 40 && pair.delta()?.is_empty());
    for &entity in all.iter().step_by(100) {
        pair.sender.get_component_mut::<Body>(entity)?.velocity[1] = -f64::from(entity.index()).sqrt();
    }
    assert!(!pair.delta()?.is_empty());
    let size = pair.send()?;
    assert!(size <= 16 * 100, "{size}");
    assert_eq!(pair.client.get_component::<Body>(pair.local(all[900]))?.velocity, [0.2, -30.0, 0.2]);
    Ok(())
}

thread_local!(static WRITTEN: Cell<usize> = const { Cell::new(0) });

#[derive(Component, Clone, Copy, Deserialize)]
struct Counted(u8);

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WRITTEN.set(WRITTEN.get() + 1);
        serializer.serialize_newtype_struct("Counted", &self.0)
    }
}

#[test]
fn a_column_that_nothing_wrote_is_not_read() -> Result<()> {
    let mut pair = Pair::new();
    let all = pair.sender.spawn_batch((0..100).map(|n| (Counted(n), Position::default())))?;
    pair.send()?;
    pair.sender.get_component_mut::<Position>(all[7])?.x = 1.0;
    WRITTEN.set(0);
    pair.send()?;
    assert_eq!(WRITTEN.get(), 0);
    pair.sender.query_mut::<&mut Counted>()?.for_each(|counted| counted.0 /= 2);
    pair.sync();
    Ok(())
}

#[test]
fn nor_are_links_and_values_that_own_memory() -> Result<()> {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Tally(Vec<Counted>);
    #[derive(Relation, Clone, Serialize, Deserialize)]
    struct Rope(Counted);

    for selection in [Selection::new(), Selection::new().filter::<Without<Wall>>()] {
        let mut pair = Pair { selection, ..Pair::new() };
        let all = pair.sender.spawn_batch((0..3).map(|n| (Tally(vec![Counted(n)]), Position::default())))?;
        pair.sender.relate(all[0], Rope(Counted(1)), all[1])?;
        pair.send()?;
        pair.sender.get_component_mut::<Position>(all[2])?.x = 1.0;
        WRITTEN.set(0);
        pair.send()?;
        assert_eq!(WRITTEN.get(), 0);

        pair.sender.get_relation_mut::<Rope>(all[0], all[1])?.0 = Counted(2);
        pair.sender.get_component_mut::<Tally>(all[2])?.0.clear();
        pair.sync();
        assert_eq!(pair.client.get_relation::<Rope>(pair.local(all[0]), pair.local(all[1]))?.0.0, 2);

        // The links are as they were, but a filter now leaves out an end.
        pair.sender.add_component(all[1], Wall)?;
        pair.send()?;
        let ropes = pair.client.relations::<Rope>().iter().count();
        assert_eq!(ropes, usize::from(pair.mirror.local(all[1]).is_some()));
        pair.send()?;
    }
    Ok(())
}

#[derive(Component, Serialize, Deserialize)]
struct Hits(AtomicU32);

impl Clone for Hits {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
struct Shared(Arc<AtomicU32>);

impl From<u32> for Shared {
    fn from(number: u32) -> Self {
        Self(Arc::new(number.into()))
    }
}

impl From<Shared> for u32 {
    fn from(shared: Shared) -> Self {
        shared.0.load(Relaxed)
    }
}

#[test]
fn a_change_through_a_shared_borrow_is_sent_unless_the_snapshot_shares_it() -> Result<()> {
    let mut pair = Pair::new();
    let orc = pair.sender.spawn((Hits(0.into()), Shared::from(0)))?;
    pair.sync();
    pair.sender.get_component::<Hits>(orc)?.0.store(5, Relaxed);
    pair.sync();
    pair.sender.get_component::<Shared>(orc)?.0.store(5, Relaxed);
    assert!(matches!(pair.send(), Err(Error::UnknownBase { .. })), "the base is no longer what was sent");
    Ok(())
}

#[test]
fn what_would_not_arrive_is_refused_by_the_sender() -> Result<()> {
    #[derive(Component)]
    struct Socket(#[expect(dead_code, reason = "it only keeps the struct from being a unit")] u8);
    #[derive(Component, Serialize, Deserialize)]
    struct Maybe(Option<Option<u8>>);

    let mut world = EntityManager::new();
    let entity = world.spawn(Socket(1))?;
    assert!(matches!(
        world.delta_since(&Snapshot::default()),
        Err(Error::NotSaveable { name: "Socket", .. })
    ));
    world.remove_component::<Socket>(entity)?;
    world.add_component(entity, Maybe(Some(None)))?;
    let error = world.delta_since(&Snapshot::default()).unwrap_err().to_string();
    assert!(error.contains("`Maybe` of entity 0v1"), "{error}");
    Ok(())
}

#[test]
fn types_that_share_a_name_are_told_apart() -> Result<()> {
    let (mut sender, mut client, mut mirror) =
        (EntityManager::with_tag(3), EntityManager::new(), Mirror::new());
    let tiles = sender.spawn((map::Tile(1), rack::Tile('a')))?;
    mirror.apply(&mut client, &sender.delta_since(&Snapshot::default())?)?;
    let found = client.query::<(Entity, &map::Tile, &rack::Tile)>().single()?;
    assert_eq!(found, (mirror.local(tiles).unwrap(), &map::Tile(1), &rack::Tile('a')));
    Ok(())
}

system!(
    #[parallel]
    fn drift(position: &mut Position, speed: &Speed) {
        position.x += speed.0 as f32;
    }
);

#[test]
fn numbered_deltas_have_the_same_bytes_on_any_number_of_threads() -> Result<()> {
    let run = |threads| {
        let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
        schedule.add_system(drift).threads(threads);
        world.spawn_batch((0..3_000).map(|n| Speed(f64::from(n % 3)))).unwrap();
        let base = world.snapshot().unwrap();
        schedule.run(&mut world).unwrap();
        let make = || world.delta_since(&base).unwrap().numbered(1).to_bytes();
        std::thread::scope(|scope| [scope.spawn(make), scope.spawn(make)].map(|made| made.join().unwrap()))
    };
    let [first, second] = run(1);
    assert!(first.len() > 2_000 && first == second && run(4) == [first, second]);
    Ok(())
}
