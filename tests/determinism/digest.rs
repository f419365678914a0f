//! What a digest covers, and what it leaves out.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use ecs::prelude::*;
use ecs::{Digest, Error, Result};
use serde::{Deserialize, Serialize, Serializer};

use crate::common::{assert_fails, assert_mentions};
use crate::{Burning, Enemy, Health, Owes, Position, Score, reloaded, scene};

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Whole(u32),
    Real(f32),
    Left { left: u8 },
    Right { right: u8 },
}

#[derive(Component, Clone, Serialize, Deserialize)]
enum Shape {
    Empty,
    Other,
    Real(f32),
    Double(f64),
    Texts(String, String),
    Lists(Vec<Vec<u8>>),
    Maybe(Option<Option<()>>),
    Map(HashMap<u8, String>),
    Loose(Vec<Loose>),
    Nested(Box<Shape>),
    Sparing {
        #[serde(skip_serializing_if = "Option::is_none")]
        first: Option<u8>,
        #[serde(skip_serializing_if = "Option::is_none")]
        second: Option<u8>,
    },
}

fn nested(depth: usize, core: Shape) -> Shape {
    (0..depth).fold(core, |shape, _| Shape::Nested(Box::new(shape)))
}

/// No two have the same checksum, but many have the same scalars.
fn shapes() -> Vec<Shape> {
    let long = |last| Shape::Lists(vec![[vec![7; 5_000], vec![last]].concat()]);
    vec![
        Shape::Empty,
        Shape::Other,
        Shape::Real(0.0),
        Shape::Real(-0.0),
        Shape::Real(f32::NAN),
        Shape::Double(0.0),
        Shape::Texts("ab".into(), "c".into()),
        Shape::Texts("a".into(), "bc".into()),
        Shape::Lists(vec![]),
        Shape::Lists(vec![vec![]]),
        Shape::Lists(vec![vec![], vec![]]),
        Shape::Lists(vec![vec![1], vec![2, 3]]),
        Shape::Lists(vec![vec![1, 2], vec![3]]),
        long(0),
        long(1),
        Shape::Maybe(None),
        Shape::Maybe(Some(None)),
        Shape::Maybe(Some(Some(()))),
        Shape::Map([(1, "a".into())].into()),
        Shape::Map([(1, "b".into())].into()),
        Shape::Loose(vec![Loose::Whole(0), Loose::Real(0.0)]),
        Shape::Loose(vec![Loose::Real(0.0), Loose::Whole(0)]),
        Shape::Loose(vec![Loose::Left { left: 1 }]),
        Shape::Loose(vec![Loose::Right { right: 1 }]),
        nested(40, Shape::Empty),
        nested(40, Shape::Other),
        Shape::Sparing { first: Some(1), second: None },
        Shape::Sparing { first: None, second: Some(1) },
    ]
}

fn holding(shapes: impl IntoIterator<Item = Shape>) -> EntityManager {
    let mut world = EntityManager::new();
    world.spawn_batch(shapes).unwrap();
    world
}

#[test]
fn the_value_is_pinned() -> Result<()> {
    let (mut world, _) = scene()?;
    world.spawn_batch(shapes())?;
    let digest = world.digest()?;
    assert_eq!(digest.to_string(), "efb9d196ea3dcc78");
    assert_eq!(format!("{:016x}", digest.value()), digest.to_string());
    Ok(())
}

#[test]
fn values_that_a_checksum_tells_apart_have_different_digests_and_a_difference() -> Result<()> {
    let worlds = Vec::from_iter(shapes().into_iter().map(|shape| holding([shape])));
    assert_eq!(BTreeSet::from_iter(worlds.iter().map(|world| world.checksum().unwrap())).len(), worlds.len());
    for (at, world) in worlds.iter().enumerate() {
        for other in &worlds[..at] {
            assert_eq!(world.digest()?.differing(&other.digest()?), ["Shape"], "shape {at}");
            assert_ne!(world.diff(other)?, [], "shape {at}");
        }
    }
    Ok(())
}

#[test]
fn each_row_of_a_long_column_counts() -> Result<()> {
    let column =
        || shapes().into_iter().filter(|shape| !matches!(shape, Shape::Lists(_))).cycle().take(2_100);
    let mut seen = BTreeSet::from([holding(column()).digest()?.value()]);
    for row in [0, 1, 1_023, 1_024, 1_025, 2_047, 2_048, 2_099] {
        let changed =
            column().enumerate().map(|(at, shape)| if at == row { Shape::Real(9.0) } else { shape });
        assert!(seen.insert(holding(changed).digest()?.value()), "row {row}");
    }
    Ok(())
}

#[test]
fn nans_and_the_order_of_a_map_do_not_count() -> Result<()> {
    let with = |bits: u32, keys: [u8; 40]| {
        let (nan, map) = (f32::from_bits(bits), keys.map(|key| (key, key.to_string())));
        holding([Shape::Real(nan), Shape::Double(nan.into()), Shape::Map(map.into())]).digest()
    };
    let (up, down) = (std::array::from_fn(|at| at as u8), std::array::from_fn(|at| 39 - at as u8));
    assert_eq!(with(0x7fc0_0000, up)?, with(0xffc0_0123, down)?);
    Ok(())
}

#[test]
fn the_parts_that_differ_are_named() -> Result<()> {
    type Change = fn(&mut EntityManager, [Entity; 3]) -> Result<()>;
    let changes: [(Change, &[&str]); 9] = [
        (|world, [hero, ..]| world.get_component_mut::<Position>(hero).map(|at| at.y = 0.0), &["Position"]),
        (|world, [hero, ..]| world.add_component(hero, Health(9)).map(drop), &["Health"]),
        (|world, [hero, ..]| world.add_component(hero, Burning(1)).map(drop), &["Burning"]),
        (|world, [hero, orc, _]| world.relate(orc, Owes(6), hero).map(drop), &["Owes"]),
        (|world, [hero, orc, _]| world.relate(orc, ChildOf, hero).map(drop), &["ChildOf"]),
        (|world, _| world.get_resource_mut::<Score>().map(|score| score.0 += 1), &["Score"]),
        (|world, _| world.create_entity().map(drop), &[Digest::ENTITIES]),
        (
            |world, _| world.create_entity().and_then(|new| world.kill_entity(new)).map(drop),
            &[Digest::ENTITIES],
        ),
        (
            |world, [_, orc, _]| world.remove_component::<Enemy>(orc).map(drop),
            &[Digest::ENTITIES, "Enemy", "Health", "Position"],
        ),
    ];
    for (change, names) in changes {
        let (mut world, entities) = scene()?;
        let (before, snapshot) = (world.digest()?, world.snapshot()?);
        change(&mut world, entities)?;
        let after = world.digest()?;
        assert_eq!([before.differing(&after), after.differing(&before)], [names, names]);
        assert_ne!(before.value(), after.value());
        assert_eq!(after, reloaded(&world)?.digest()?);
        world.restore(&snapshot)?;
        assert_eq!(world.digest()?, before);
    }
    Ok(())
}

#[test]
fn what_no_save_holds_does_not_count() -> Result<()> {
    #[derive(Component)]
    #[component(transient)]
    struct Sprite;

    #[derive(Event, Clone)]
    struct Ping;

    let (mut world, [hero, ..]) = scene()?;
    let before = world.digest()?;
    world.add_component(hero, Sprite)?;
    world.register::<Shape>();
    world.send(Ping);
    world.shrink_to_fit();
    world.freeze();
    assert_eq!(world.digest()?, before);
    Ok(())
}

#[test]
fn a_digest_can_be_sent() -> Result<()> {
    let digest = scene()?.0.digest()?;
    let received: Digest = serde_json::from_str(&serde_json::to_string(&digest).unwrap()).unwrap();
    assert_eq!((&received, received.value()), (&digest, digest.value()));
    let names = ["(entities)", "Burning", "Enemy", "Health", "Name", "Owes", "Position", "Score"];
    assert!(received.parts().map(|part| part.0).eq(names));
    Ok(())
}

#[test]
fn unwritten_columns_are_not_read_again_unless_they_can_change_through_a_shared_borrow() -> Result<()> {
    static READS: AtomicUsize = AtomicUsize::new(0);

    fn count<S: Serializer>(value: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        READS.fetch_add(1, Relaxed);
        serializer.serialize_u8(*value)
    }

    #[derive(Component, Serialize, Deserialize)]
    struct Counted(#[serde(serialize_with = "count")] u8);

    #[derive(Component, Serialize, Deserialize)]
    struct Shared(AtomicU32);

    let mut world = EntityManager::new();
    let entity = world.spawn((Counted(1), Shared(1.into())))?;
    let (first, reads) = (world.digest()?, READS.load(Relaxed));
    world.get_component::<Shared>(entity)?.0.store(2, Relaxed);
    assert_eq!(world.digest()?.differing(&first), ["Shared"]);
    assert_eq!(READS.load(Relaxed), reads);
    world.get_component_mut::<Counted>(entity)?.0 = 2;
    assert_eq!(world.digest()?.differing(&first), ["Counted", "Shared"]);
    Ok(())
}

#[test]
fn what_a_checksum_refuses_a_digest_refuses_in_the_same_words() -> Result<()> {
    #[derive(Component)]
    struct Opaque(#[expect(dead_code)] u8);

    let mut world = holding([Shape::Empty, nested(200, Shape::Empty)]);
    let message = assert_fails!(world.digest(), Error::Save { .. });
    assert_mentions(&message, &["1v1", "Shape", "levels deep"]);
    assert_eq!(message, world.checksum().unwrap_err().to_string());
    world.spawn(Opaque(1))?;
    assert_fails!(world.digest(), Error::NotSaveable { name: "Opaque", .. });
    assert_fails!(EntityManager::new().diff(&world), Error::NotSaveable { name: "Opaque", .. });

    let (mut world, _) = scene()?;
    world.with_resource(|world, _: &mut Score| assert_fails!(world.digest(), Error::ResourceLent { .. }))?;
    Ok(())
}
