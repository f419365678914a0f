#![deny(dead_code)]

use ecs::{QueryFilter, QueryItem, ReadOnlyData, Single};

use super::*;

type Fire<'a> = Option<&'a mut Burning>;

#[derive(QueryData)]
struct Mover<'a> {
    id: Entity,
    position: &'a mut Position,
    fire: Fire<'a>,
}

#[derive(QueryData)]
struct Nested<'a>(Mover<'a>, Has<Player>);

#[derive(QueryData)]
struct Generic<'a, T: Component> {
    own: Mut<'a, T>,
    speed: Option<&'a mut Speed>,
}

#[derive(QueryData)]
struct View<'a>(&'a Position);

#[derive(QueryData)]
struct NestedView<'a>(View<'a>);

#[test]
fn data_that_writes_is_read_through_its_twin_and_marks_nothing() -> ecs::Result<()> {
    system!(
        fn read(
            mut set: QuerySet<(Query<Mover>, Query<Nested>, Query<Generic<Position>>)>,
            mut seen: ResMut<Seen>,
        ) {
            let movers = set.q0();
            let (one, again) = (movers.single().unwrap(), movers.iter().next().unwrap());
            let fire: Option<&Burning> = movers.get(one.id).unwrap().fire;
            seen.0.extend([one.position.0, again.position.0, fire.unwrap().0]);
            for nested in &set.q1() {
                seen.0.push(nested.0.position.0 + u32::from(*nested.1));
            }
            seen.0.extend(set.q2().iter().map(|both| both.own.0 + both.speed.map_or(0, |speed| speed.0)));
        }
        fn write(mut set: QuerySet<(Query<Nested>, Query<Generic<Position>>)>) {
            for Nested(mover, is_player) in set.q0().iter_sorted_by_key_mut(|nested| nested.0.id) {
                mover.position.0 +=
                    mover.fire.unwrap().0 + u32::from(*is_player) + u32::from(mover.id == Entity::DEAD);
            }
            set.q1().for_each(|mut both| both.own.0 += both.speed.unwrap().0);
        }
    );
    let mut world = new_world();
    world.spawn((Position(1), Burning(7), Speed(10), Player))?;
    changed(&mut world);
    world.run(read)?;
    assert_eq!(take_seen(&mut world), [1, 1, 7, 2, 11]);
    assert!(changed(&mut world).is_empty());
    world.run(write)?;
    assert_eq!(changed(&mut world), [19]);
    Ok(())
}

#[test]
fn what_yielded_the_struct_itself_still_does() -> ecs::Result<()> {
    fn first<'a, D: QueryData<ReadOnly: ReadOnlyData>>(
        query: &'a Query<D>,
    ) -> Option<QueryItem<'a, D::ReadOnly>> {
        query.iter().next()
    }
    let mut world = new_world();
    world.spawn(Position(1))?;
    let mover: Mover = world.query_mut::<Mover>()?.single()?;
    mover.position.0 = 2;
    let query = world.query::<NestedView>().narrow::<NestedView>();
    let NestedView(View(position)) = first(&query).unwrap();
    assert_eq!(position.0, 2);
    Ok(())
}

#[derive(QueryFilter)]
struct Stirring<T: Component> {
    kind: With<T>,
    moved: Moved,
}

#[derive(QueryFilter)]
struct Moved(Changed<Position>, Without<Burning>);

#[test]
fn a_derived_filter_passes_what_all_its_fields_do_and_keeps_queries_apart() -> ecs::Result<()> {
    system!(
        fn look(
            position: &Position,
            _: Stirring<Player>,
            _: Query<&mut Position, With<Burning>>,
            mut seen: ResMut<Seen>,
        ) {
            seen.0.push(position.0);
        }
        fn count(query: Query<Entity, Or<(Moved, With<Speed>)>>, mut seen: ResMut<Seen>) {
            seen.0.push(query.count() as u32);
        }
    );
    let mut world = new_world();
    world.spawn((Position(7), Player))?;
    world.spawn((Position(8), Player, Burning(0)))?;
    world.spawn((Position(9), Speed(0)))?;
    world.run((look, count))?;
    world.run((look, count))?;
    assert_eq!(take_seen(&mut world), [7, 2, 1]);
    Ok(())
}

#[derive(SystemParam)]
struct Logged<'w, P: SystemParam> {
    inner: P,
    seen: ResMut<'w, Seen>,
}

#[derive(SystemParam)]
struct Pair<A, B>(A, Option<B>)
where
    B: SystemParam;

#[derive(SystemParam)]
struct Outer<'w> {
    logged: Logged<'w, Pair<Local<'w, u32>, Single<'w, &'w Position>>>,
}

#[test]
fn a_parameter_struct_can_be_generic_over_a_parameter() -> ecs::Result<()> {
    system!(
        fn direct(mut logged: Logged<Query<&Position>>) {
            logged.seen.0.push(logged.inner.count() as u32);
        }
        fn nested(outer: Outer) {
            let Logged { inner: Pair(mut runs, position), mut seen } = outer.logged;
            *runs += 1;
            seen.0.push(*runs + position.unwrap().0);
        }
    );
    let mut world = new_world();
    world.spawn(Position(10))?;
    world.run((direct, nested))?;
    let snapshot = world.snapshot()?;
    world.run(nested)?;
    world.restore(&snapshot)?;
    world.run(nested)?;
    assert_eq!(take_seen(&mut world), [1, 11, 12]);
    Ok(())
}
