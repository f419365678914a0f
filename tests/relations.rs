//! Links between entities.

mod common;

use common::{Census, Token, assert_blows_up, assert_fails, assert_mentions, size, sorted};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Relation, Debug, PartialEq)]
struct Likes(u32);

#[derive(Relation, Debug, PartialEq)]
#[relation(single)]
struct Aims(u32);

#[derive(Relation)]
#[relation(acyclic)]
struct Needs;

#[derive(Relation)]
#[relation(cascade)]
struct BoundTo;

#[derive(Component)]
struct Tag;

fn world_of<const N: usize>() -> (EntityManager, [Entity; N]) {
    let mut world = EntityManager::new();
    let entities = std::array::from_fn(|_| world.create_entity().unwrap());
    (world, entities)
}

fn link<R: Relation>(world: &mut EntityManager, value: fn() -> R, pairs: &[(Entity, Entity)]) {
    pairs.iter().for_each(|&(source, target)| _ = world.relate(source, value(), target).unwrap());
}

#[test]
fn links_are_many_to_many_carry_data_and_come_oldest_first() -> Result<()> {
    let (mut world, [a, b, c]) = world_of();
    world.relate(b, Likes(1), c)?;
    world.relate(a, Likes(2), c)?;
    world.relate(a, Likes(3), b)?;
    world.relate(a, Likes(4), a)?;
    assert_eq!(world.relate(b, Likes(5), c)?, Some(Likes(1)));
    world.get_relation_mut::<Likes>(a, b)?.0 += 10;
    assert_eq!(Vec::from_iter(world.targets(a)), [(c, &Likes(2)), (b, &Likes(13)), (a, &Likes(4))]);
    assert_eq!(Vec::from_iter(world.sources(c)), [(b, &Likes(5)), (a, &Likes(2))]);
    assert_eq!((world.targets::<Likes>(c).count(), world.targets::<Aims>(a).count()), (0, 0));

    assert_eq!(world.unrelate::<Likes>(a, c)?, Likes(2));
    let message = assert_fails!(world.unrelate::<Likes>(a, c), Error::MissingRelation { .. });
    assert_mentions(&message, &["Likes", "0v1", "2v1"]);
    assert_fails!(world.get_relation_mut::<Likes>(b, a), Error::MissingRelation { .. });
    world.relate(a, Likes(6), c)?;
    assert_eq!(Vec::from_iter(world.targets::<Likes>(a).map(|link| link.0)), [b, a, c]);
    Ok(())
}

#[test]
fn the_links_of_an_entity_are_listed_by_name_and_then_by_age() -> Result<()> {
    let (mut world, [a, b, c]) = world_of();
    link(&mut world, || Likes(0), &[(a, c), (a, b), (b, a)]);
    world.relate(a, Aims(0), b)?;
    assert_eq!(
        Vec::from_iter(world.get_all_relations_on_entity(a)?),
        [("Aims", b), ("Likes", c), ("Likes", b)]
    );
    Ok(())
}

#[test]
fn every_link_of_a_relation_can_be_listed() -> Result<()> {
    let (mut world, [a, b, c]) = world_of();
    assert_eq!(world.relations::<Likes>().iter().count(), 0);
    for (source, n, target) in [(b, 1, a), (a, 2, c), (a, 3, b)] {
        world.relate(source, Likes(n), target)?;
    }
    world.kill_entity(c)?;
    let links = world.relations::<Likes>().iter().map(|(source, likes, target)| (source, likes.0, target));
    assert_eq!(Vec::from_iter(links), [(b, 1, a), (a, 3, b)]);
    assert_eq!(world.meta_ref(b)?.target::<Likes>(), Some(a));
    Ok(())
}

#[test]
fn all_links_are_listed_oldest_first() -> Result<()> {
    let mut world = EntityManager::new();
    let (a, b) = (world.create_entity()?, world.create_entity()?);
    assert_eq!(world.relations::<Likes>().iter().count(), 0);
    world.relate(a, Likes(1), a)?;
    world.relate(b, Likes(2), a)?;
    world.unrelate::<Likes>(a, a)?;
    world.relate(a, Likes(3), b)?;
    assert!(world.relations().iter().eq([(b, &Likes(2), a), (a, &Likes(3), b)]));
    assert_eq!(world.meta_ref(a)?.target::<Likes>(), Some(b));
    assert_eq!(world.meta(b)?.target::<Likes>(), Some(a));
    Ok(())
}

#[test]
fn links_do_not_split_tables() -> Result<()> {
    let mut world = EntityManager::new();
    let entities = world.spawn_batch([Tag, Tag, Tag])?;
    link(&mut world, || ChildOf, &[(entities[0], entities[1]), (entities[1], entities[2])]);
    assert_eq!(Vec::from_iter(world.query::<Entity>().slices()), [&entities[..]]);
    Ok(())
}

#[test]
fn killing_either_end_removes_the_link() -> Result<()> {
    let (mut world, [a, b, c]) = world_of();
    link(&mut world, || Likes(0), &[(a, b), (b, c), (b, b), (a, c)]);
    world.kill_entity(b)?;
    let heir = world.create_entity()?;
    assert_eq!(Vec::from_iter(world.targets::<Likes>(a).chain(world.sources(c)).map(|link| link.0)), [c, a]);
    assert_eq!(world.targets::<Likes>(heir).chain(world.sources(heir)).count(), 0);
    world.relate(heir, Likes(1), a)?;
    assert_eq!((world.targets::<Likes>(b).count(), world.ancestors::<Likes>(b).count()), (0, 0));
    assert!(!world.has_relation::<Likes>(b, a));
    Ok(())
}

#[test]
fn a_single_relation_replaces_its_target() -> Result<()> {
    let (mut world, [a, b, c]) = world_of();
    world.relate(a, Aims(1), b)?;
    assert_eq!(world.relate(a, Aims(2), c)?, Some(Aims(1)));
    assert_eq!(Vec::from_iter(world.targets(a)), [(c, &Aims(2))]);
    assert_eq!(world.sources::<Aims>(b).count(), 0);
    Ok(())
}

#[test]
fn an_entity_cannot_be_its_own_parent_or_its_grandchilds_child() -> Result<()> {
    let (mut world, [root, parent, child, grandchild]) = world_of();
    link(&mut world, || ChildOf, &[(parent, root), (child, parent), (grandchild, child)]);
    assert_fails!(world.relate(parent, ChildOf, parent), Error::RelationCycle { .. });
    assert_fails!(world.relate(parent, ChildOf, grandchild), Error::RelationCycle { .. });
    assert_eq!(Vec::from_iter(world.ancestors::<ChildOf>(grandchild)), [child, parent, root]);
    world.relate(grandchild, ChildOf, root)?;
    world.relate(parent, ChildOf, grandchild)?;
    assert_eq!(Vec::from_iter(world.descendants::<ChildOf>(root)), [grandchild, parent, child]);
    Ok(())
}

#[test]
fn an_acyclic_relation_allows_diamonds_and_no_loops() {
    let (mut world, [top, left, right, bottom, aside]) = world_of();
    link(&mut world, || Needs, &[(top, aside), (top, left), (top, right), (left, bottom), (right, bottom)]);
    assert_fails!(world.relate(bottom, Needs, top), Error::RelationCycle { .. });
    assert_eq!(Vec::from_iter(world.ancestors::<Needs>(top)), [aside, left, right, bottom]);
    assert_eq!(Vec::from_iter(world.descendants::<Needs>(bottom)), [left, right, top]);
}

#[test]
fn a_walk_through_a_loop_visits_each_entity_once() {
    let (mut world, [a, b, c]) = world_of();
    link(&mut world, || Aims(0), &[(a, b), (b, c), (c, b)]);
    link(&mut world, || Likes(0), &[(a, b), (b, c), (c, a), (c, c)]);
    assert_eq!(Vec::from_iter(world.ancestors::<Aims>(a)), [b, c]);
    assert_eq!(Vec::from_iter(world.descendants::<Aims>(b)), [a, c]);
    assert_eq!(Vec::from_iter(world.ancestors::<Likes>(a)), [b, c]);
    assert_eq!(Vec::from_iter(world.descendants::<Likes>(a)), [c, b]);
}

#[test]
fn killing_a_target_cascades_to_its_sources_across_relations_and_loops() -> Result<()> {
    let (mut world, [root, parent, child, bound, twin, fan, freed]) = world_of();
    link(&mut world, || ChildOf, &[(parent, root), (child, parent), (freed, parent)]);
    link(&mut world, || BoundTo, &[(bound, child), (twin, bound), (bound, twin), (parent, twin)]);
    world.relate(fan, Likes(0), parent)?;
    world.unrelate::<ChildOf>(freed, parent)?;
    world.add_component(parent, Tag)?;
    world.add_component(child, Tag)?;
    assert_eq!(world.kill_all::<With<Tag>>()?, 4);
    assert_eq!(sorted(world.entities()), [root, fan, freed]);
    assert_eq!(world.sources::<ChildOf>(root).count(), 0);
    Ok(())
}

#[test]
fn systems_and_meta_entities_see_the_same_links() -> Result<()> {
    #[derive(Component)]
    struct Family([usize; 4]);
    system!(
        fn survey(entity: Entity, family: &mut Family, tree: Relations<ChildOf>) {
            family.0[0] = tree.targets(entity).count();
            family.0[1] = tree.sources(entity).count();
            family.0[2] = tree.ancestors(entity).count();
            family.0[3] = tree.descendants(entity).count();
        }
    );
    let (mut world, [root, middle, a, b, leaf]) = world_of();
    world.add_component(middle, Family([9; 4]))?;
    world.run(survey)?;
    assert_eq!(world.get_component::<Family>(middle)?.0, [0; 4]);
    link(&mut world, || ChildOf, &[(a, middle), (b, middle), (leaf, a)]);
    world.meta(middle)?.relate(ChildOf, root)?;
    world.run(survey)?;
    assert_eq!(world.get_component::<Family>(middle)?.0, [1, 2, 1, 3]);
    assert_eq!(Vec::from_iter(world.meta_ref(middle)?.descendants::<ChildOf>()), [a, b, leaf]);
    Ok(())
}

#[test]
fn the_value_of_a_link_is_dropped_once_even_if_that_panics() -> Result<()> {
    #[derive(Relation)]
    struct Holds(#[expect(dead_code, reason = "it counts by existing")] Token);
    let ((mut world, [a, b, c]), census) = (world_of(), Census::default());
    world.relate(a, Holds(census.bomb()), b)?;
    world.relate(c, Holds(census.token()), a)?;
    world.relate(b, Holds(census.token()), c)?;
    assert_blows_up(|| world.kill_entity(a));
    assert_eq!((world.len(), world.sources::<Holds>(b).count(), census.alive()), (2, 0, 1));
    drop(world);
    assert_eq!(census.alive(), 0);
    Ok(())
}

// At the sizes below, recursion would overflow the stack and quadratic work would take hours.

#[test]
fn killing_the_root_of_a_very_deep_chain_kills_all_of_it() -> Result<()> {
    let mut world = EntityManager::new();
    let chain = world.spawn_batch(vec![(); size(1_000_000, 50)])?;
    chain.windows(2).try_for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).map(drop))?;
    world.kill_entity(chain[0])?;
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_long_chain_is_built_in_any_order_and_walked_both_ways() -> Result<()> {
    let length = size(50_000, 20);
    let upwards = Vec::from_iter((1..length).rev());
    let pairs_first = Vec::from_iter((1..length).step_by(2).chain((2..length).step_by(2)));
    for order in [upwards, pairs_first] {
        let mut world = EntityManager::new();
        let chain = world.spawn_batch(vec![(); length])?;
        order.into_iter().try_for_each(|n| world.relate(chain[n], ChildOf, chain[n - 1]).map(drop))?;
        assert_fails!(world.relate(chain[0], ChildOf, chain[length - 1]), Error::RelationCycle { .. });
        assert!(world.descendants::<ChildOf>(chain[0]).eq(chain[1..].iter().copied()));
        assert_eq!(world.ancestors::<ChildOf>(chain[length - 1]).count(), length - 1);
    }
    Ok(())
}

#[test]
fn a_very_wide_family_is_built_and_taken_apart() -> Result<()> {
    let (mut world, [hub]) = world_of();
    let others = world.spawn_batch(vec![(); size(50_000, 20)])?;
    for &other in &others {
        world.relate(other, ChildOf, hub)?;
        world.relate(hub, Likes(0), other)?;
    }
    let (older, younger) = others.split_at(others.len() / 2);
    younger.iter().rev().try_for_each(|&other| world.unrelate::<Likes>(hub, other).map(drop))?;
    older.iter().try_for_each(|&other| world.kill_entity(other))?;
    assert!(world.sources::<ChildOf>(hub).map(|link| link.0).eq(younger.iter().copied()));
    assert_eq!(world.targets::<Likes>(hub).count(), 0);
    Ok(())
}
