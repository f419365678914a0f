//! Writing the values of links, and ordering siblings.

use ecs::{Error, Format};

use super::*;

fn children(world: &EntityManager, parent: Entity) -> Vec<Entity> {
    world.sources::<ChildOf>(parent).map(|(child, _)| child).collect()
}

#[test]
fn a_system_writes_the_values_of_links_unless_the_manager_is_frozen() -> ecs::Result<()> {
    system!(
        fn grow(e: Entity, mut likes: RelationsMut<Likes>) {
            likes.sources_mut(e).for_each(|(_, likes)| likes.0 *= 2);
            if let Some(first) = likes.read_only().target(e) {
                likes.get_mut(e, first).unwrap().0 += 1;
            }
            assert!(matches!(likes.get_mut(e, e), Err(Error::MissingRelation { .. })));
        }
    );
    let mut world = EntityManager::new();
    let [a, b, c] = offsets(&mut world, [0; 3]);
    world.run(grow)?;
    world.relate(a, Likes(10), b)?;
    world.relate(a, Likes(20), c)?;
    world.run(grow)?;
    world.freeze();
    _ = world.run(grow);
    assert_eq!(Vec::from_iter(world.targets::<Likes>(a).map(|(_, likes)| likes.0)), [22, 40]);
    Ok(())
}

#[test]
fn a_child_keeps_the_place_that_it_was_given() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let [parent, a, b, c] = offsets(&mut world, [0; 4]);
    world.relate_at(a, ChildOf, parent, 5)?;
    world.relate_at(b, ChildOf, parent, 0)?;
    world.relate_at(c, ChildOf, parent, 1)?;
    assert_eq!(children(&world, parent), [b, c, a]);
    world.run(system!(move |mut commands: Commands| commands.relate_at(b, ChildOf, parent, usize::MAX)))?;
    assert!(matches!(world.relate_at(parent, ChildOf, a, 0), Err(Error::RelationCycle { .. })));
    assert_eq!(children(&world, parent), [c, a, b]);
    world.check_invariants().unwrap();

    for format in [Format::Json, Format::Binary] {
        let mut saved = Vec::new();
        world.save(&mut saved, format)?;
        world = EntityManager::load(&saved[..])?;
        assert_eq!(children(&world, parent), [c, a, b]);
    }
    world.relate_at(a, ChildOf, parent, 0)?;
    world.add_component(a, Marked)?;
    world.shrink_to_fit();
    assert_eq!(children(&world, parent), [a, c, b]);
    let copy = world.clone_tree(parent)?;
    assert!(world.has_component::<Marked>(children(&world, copy)[0]));
    Ok(())
}

#[test]
fn links_can_be_read_inside_catch_unwind() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let parent = world.create_entity()?;
    let child = world.spawn_child(parent, ())?;
    let links = world.relations::<ChildOf>();
    assert_eq!(std::panic::catch_unwind(|| links.target(child)).unwrap(), Some(parent));
    Ok(())
}
