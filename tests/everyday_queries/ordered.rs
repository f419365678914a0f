use super::*;

#[test]
fn a_list_of_any_length_yields_its_matches_in_order() -> ecs::Result<()> {
    let mut world = new_world();
    let mut ids = Vec::new();
    for n in 0..200 {
        // A long stretch without a match, so that whole batches are empty.
        ids.push(if (40..130).contains(&n) {
            world.spawn(Speed(n))?
        } else {
            world.spawn((Position(n), Burning(n)))?
        });
    }
    world.kill_entity(ids[3])?;
    world.disable(ids[5])?;
    ids.extend([ids[0], Entity::DEAD, ids[0]]);
    ids.reverse();
    let query = world.query::<(Entity, &Position, Option<&Burning>)>();
    for len in 0..=ids.len() {
        let expected = ids[..len].iter().filter_map(|&id| query.get(id).ok());
        assert!(query.iter_many(&ids[..len]).eq(expected));
    }
    assert_eq!(query.iter_many(ids).count(), 110);
    Ok(())
}

#[test]
fn a_repeated_id_is_written_again_and_the_writes_roll_back() -> ecs::Result<()> {
    let mut world = new_world();
    let [a, b, _] = [10, 20, 30].map(|n| world.spawn(Position(n)).unwrap());
    changed(&mut world);
    let snapshot = world.snapshot()?;
    assert_eq!(world.query_mut::<&mut Position>()?.iter_many([a, a]).count(), 2);
    assert!(changed(&mut world).is_empty());
    world.query_mut::<&mut Position>()?.for_each_many_mut([a, b, a], |position| position.0 += 1);
    assert_eq!(changed(&mut world), [12, 21]);
    world.restore(&snapshot)?;
    assert_eq!(world.get_component::<Position>(a)?.0, 10);
    Ok(())
}

#[test]
fn sorting_is_stable_and_marks_only_what_is_yielded() -> ecs::Result<()> {
    let mut world = new_world();
    world.spawn_batch((0..100).map(|n| (Position(n), Speed(n % 3))))?;
    changed(&mut world);
    let expected: Vec<_> = (0..3).flat_map(|rest| (rest..100).step_by(3)).collect();
    let sorted = world.query::<(&Position, &Speed)>().iter_sorted_by_key(|&(_, speed)| &speed.0);
    assert!(sorted.map(|(position, _)| position.0).eq(expected.iter().copied()));
    let mut sorted =
        world.query_mut::<(&mut Position, &Speed)>()?.iter_sorted_by_key_mut(|(_, speed)| speed.0);
    let (first, last) = (sorted.next().unwrap().0, sorted.next_back().unwrap().0);
    assert_eq!((first.0, last.0, sorted.len()), (0, 98, 98));
    std::mem::swap(first, last);
    drop(sorted);
    assert_eq!(changed(&mut world), [0, 98]);
    Ok(())
}

#[test]
fn a_key_that_panics_changes_nothing() -> ecs::Result<()> {
    let mut world = new_world();
    world.spawn_batch((0..9).map(Position))?;
    changed(&mut world);
    let sort = std::panic::AssertUnwindSafe(|| {
        let key =
            |position: &&Position| if position.0 < 5 { position.0.to_string() } else { panic!("no key") };
        world.query_mut::<&mut Position>().unwrap().iter_sorted_by_key_mut(key).count()
    });
    assert!(std::panic::catch_unwind(sort).is_err());
    assert!(changed(&mut world).is_empty());
    Ok(())
}
