//! A derived struct does what the tuple of its fields does, and parameters of both kinds mix.

use ecs::prelude::*;
use ecs::{QueryItem, SliceData};

#[derive(Component)]
#[component(track)]
struct Position(u32);

#[derive(Component)]
struct Speed(u32);

#[derive(Resource)]
struct Scale(u32);

#[derive(Resource, Default)]
struct Seen(usize);

#[derive(QueryData)]
struct Mover<'a> {
    entity: Entity,
    position: &'a mut Position,
    speed: &'a Speed,
}

system!(
    fn watch(changed: Query<Entity, Changed<Position>>, mut seen: ResMut<Seen>) {
        seen.0 = changed.count();
    }
);

/// Enough entities for the widest loop, and for several batches of marks.
fn world() -> EntityManager {
    let mut world = EntityManager::new();
    for n in 0..600 {
        world.spawn((Position(0), Speed(n))).unwrap();
    }
    world.insert_resource(Seen::default());
    assert_eq!(changes(&mut world), 600);
    world
}

fn changes(world: &mut EntityManager) -> usize {
    world.run(watch).unwrap();
    world.get_resource::<Seen>().unwrap().0
}

#[test]
fn a_struct_beside_other_parameters_gets_each_row_once() -> ecs::Result<()> {
    system!(
        fn advance(id: Entity, mover: Mover, scale: Res<Scale>, mut calls: Local<u32>) {
            assert_eq!((id, *calls), (mover.entity, mover.speed.0));
            mover.position.0 += mover.speed.0 * scale.0;
            *calls += 1;
        }
    );
    let mut world = world();
    world.insert_resource(Scale(3));
    world.run(advance)?;
    assert!(world.query::<(&Position, &Speed)>().iter().all(|(position, speed)| position.0 == speed.0 * 3));
    assert_eq!(changes(&mut world), 600);
    Ok(())
}

#[test]
fn a_struct_marks_exactly_the_rows_that_it_yields() -> ecs::Result<()> {
    let mut world = world();
    for mover in world.query_mut::<Mover>()?.iter_mut().take(300) {
        mover.position.0 = 1;
    }
    assert_eq!(changes(&mut world), 300);
    world.query_mut::<Mover>()?.for_each(|mover| mover.position.0 = 2);
    assert_eq!(changes(&mut world), 600);
    Ok(())
}

#[test]
fn an_option_whose_resource_is_missing_marks_nothing() -> ecs::Result<()> {
    system!(
        fn scale(_: With<Speed>, both: Option<(&mut Position, Res<Scale>)>) {
            if let Some((position, scale)) = both {
                position.0 = scale.0;
            }
        }
    );
    let mut world = world();
    world.run(scale)?;
    assert_eq!(changes(&mut world), 0);
    world.insert_resource(Scale(7));
    world.run(scale)?;
    assert_eq!(changes(&mut world), 600);
    assert!(world.query::<&Position>().iter().all(|position| position.0 == 7));
    Ok(())
}

#[test]
fn generic_code_can_name_items_and_slices() -> ecs::Result<()> {
    fn first<D: QueryData>(query: ecs::QueryMut<'_, D>) -> Option<QueryItem<'_, D::ReadOnly>> {
        query.iter().next()
    }
    fn tables<'w, D: SliceData>(query: ecs::QueryMut<'w, D>) -> Vec<D::Lane<'w>> {
        query.slices_mut().collect()
    }
    let mut world = world();
    assert_eq!(first(world.query_mut::<&mut Speed>()?).map(|speed| speed.0), Some(0));
    assert_eq!(tables(world.query_mut::<&mut Speed>()?)[0].len(), 600);
    Ok(())
}
