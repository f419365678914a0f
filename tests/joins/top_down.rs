//! `#[top_down]`.

use ecs::Format;

use super::*;

system!(
    #[top_down(ChildOf)]
    fn propagate(local: &Offset, global: &mut Global, parent: Option<Via<ChildOf, &Global>>) {
        global.0 = parent.map_or(0, |parent| parent.0) + local.0;
    }
);

fn order(world: &mut EntityManager) -> Vec<Entity> {
    collect!(
        world,
        #[top_down(ChildOf)]
        |e: Entity, _own: &Offset| e
    )
}

/// A tree whose parents are in every table and on both sides of their children.
fn tangle(world: &mut EntityManager) -> ecs::Result<Vec<Entity>> {
    let spawned = world.spawn_batch((0..200).map(|n| (Offset(n), Global(0))))?;
    let nodes = Vec::from_iter((0..200).map(|n| spawned[n * 77 % 200]));
    for n in (1..200).filter(|n| n % 31 != 0) {
        world.relate(nodes[n], ChildOf, nodes[n * 5 / 7])?;
    }
    nodes.iter().step_by(3).try_for_each(|&node| world.add_component(node, Marked).map(drop))?;
    Ok(nodes)
}

fn assert_propagated(world: &mut EntityManager) {
    world.run(propagate).unwrap();
    for (entity, global) in world.query::<(Entity, &Global)>().iter() {
        let path = world.ancestors::<ChildOf>(entity).chain([entity]);
        assert_eq!(global.0, path.map(|e| world.get_component::<Offset>(e).unwrap().0).sum::<i64>());
    }
}

#[test]
fn one_run_reaches_every_depth_while_the_tree_changes() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    offsets(&mut world, [5]);
    assert_propagated(&mut world);
    let nodes = tangle(&mut world)?;
    assert_propagated(&mut world);
    world.relate(nodes[1], ChildOf, nodes[62])?;
    assert_propagated(&mut world);
    world.add_component(nodes[2], Marked)?;
    world.get_component_mut::<Offset>(nodes[0])?.0 = -1000;
    assert_propagated(&mut world);
    offsets(&mut world, [6]);
    assert_propagated(&mut world);
    world.kill_entity(nodes[40])?;
    world.disable(nodes[50])?;
    assert_propagated(&mut world);
    assert_eq!(order(&mut world).len(), world.query::<&Offset>().count());
    Ok(())
}

#[test]
fn the_order_is_the_same_after_a_restore_and_a_load() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let nodes = tangle(&mut world)?;
    order(&mut world);
    world.relate(nodes[3], ChildOf, nodes[31])?;
    world.remove_component::<Marked>(nodes[6])?;
    let (expected, snapshot, mut saved) = (order(&mut world), world.snapshot()?, Vec::new());
    world.save(&mut saved, Format::Binary)?;
    world.kill_entity(nodes[1])?;
    assert_ne!(order(&mut world), expected);
    world.restore(&snapshot)?;
    assert_eq!(order(&mut world), expected);
    world = EntityManager::load(&saved[..])?;
    assert_eq!(order(&mut world), expected);
    Ok(())
}

#[test]
fn the_order_holds_across_ancestors_that_do_not_match() -> ecs::Result<()> {
    system!(
        #[top_down(ChildOf)]
        fn skip(team: &Team, global: &mut Global, above: Option<Above<ChildOf, &Global>>) {
            global.0 = above.map_or(0, |above| above.0) + i64::from(team.0);
        }
    );
    let mut world = EntityManager::new();
    let [leaf, middle, root] = world.spawn_batch([1, 2, 4].map(|team| (Team(team), Global(0))))?[..] else {
        panic!()
    };
    for (child, parent) in [(leaf, middle), (middle, root)] {
        let between = world.spawn_child(parent, ())?;
        world.relate(child, ChildOf, between)?;
    }
    world.run(skip)?;
    assert_eq!([leaf, middle, root].map(|e| global(&world, e)), [7, 6, 4]);
    Ok(())
}

#[test]
fn a_change_spreads_down_in_one_run_through_a_filter() -> ecs::Result<()> {
    system!(
        #[top_down(ChildOf)]
        fn spread(global: &mut Global, _: Linked<ChildOf, Changed<Global>>) {
            global.0 += 1;
        }
    );
    let mut world = EntityManager::new();
    let [leaf, lower, upper, root] = offsets(&mut world, [0; 4]);
    for (child, parent) in [(leaf, lower), (lower, upper), (upper, root)] {
        world.relate(child, ChildOf, parent)?;
    }
    world.run(spread)?;
    world.run(spread)?;
    world.get_component_mut::<Global>(upper)?.0 += 10;
    world.run(spread)?;
    assert_eq!([leaf, lower, upper, root].map(|e| global(&world, e)), [2, 2, 11, 0]);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn a_chain_of_a_million_in_the_worst_order_does_not_recurse() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let chain = world.spawn_batch((0..1_000_000).map(|_| (Offset(1), Global(0))))?;
    chain.windows(2).try_for_each(|pair| world.relate(pair[0], ChildOf, pair[1]).map(drop))?;
    world.run(propagate)?;
    assert_eq!(global(&world, chain[0]), 1_000_000);
    Ok(())
}
