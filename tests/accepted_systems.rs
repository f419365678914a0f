//! Systems that look as if they conflict, or have an unusual shape, compile and run.
#![deny(warnings)]

use std::marker::PhantomData;

use ecs::prelude::*;

#[derive(Component, Debug, Default, Clone, PartialEq)]
#[component(track)]
struct A(u32);

#[derive(Component, Default)]
struct B;

#[derive(Component)]
struct C;

#[derive(Component)]
#[component(excludes(C))]
struct NeverC;

#[derive(Component)]
#[component(requires(B))]
struct AlwaysB;

#[derive(Component)]
struct Wrapper<T>(T);

/// Runs `system` on four entities, and returns their `A`s: one is alone, and the others have a
/// `B` and an `AlwaysB`, a `C`, and a `NeverC`.
fn after<M>(system: impl IntoSystem<M>) -> [u32; 4] {
    let mut world = EntityManager::new();
    let entities = [
        world.spawn(A(0)),
        world.spawn((A(0), AlwaysB)),
        world.spawn((A(0), C)),
        world.spawn((A(0), NeverC)),
    ];
    world.run(system).unwrap();
    entities.map(|entity| world.get_component::<A>(entity.unwrap()).unwrap().0)
}

/// Asserts what comes of setting `A` to 1 under the first filter and to 2 under the second.
macro_rules! assert_apart {
    ($first:ty, $second:ty, $expected:expr) => {{
        system!(
            fn both(mut first: Query<&mut A, $first>, mut second: Query<&mut A, $second>) {
                first.for_each(|a| a.0 += 1);
                second.for_each(|a| a.0 += 2);
            }
        );
        assert_eq!(after(both), $expected);
    }};
}

#[test]
fn a_component_can_be_read_any_number_of_times() {
    system!(
        fn read(entity: Entity, a: &A, again: &A, all: Query<(&A, Option<&A>)>, mut commands: Commands) {
            commands.add_component(entity, A(a.0 + again.0 + all.count() as u32));
        }
    );
    assert_eq!(after(read), [4; 4]);
}

#[test]
fn with_and_without_keep_writers_apart() {
    assert_apart!(With<B>, Without<B>, [2, 1, 2, 2]);
}

#[test]
fn data_implies_with() {
    system!(
        fn both(a: &mut A, _: &B, others: Query<&A, Without<B>>) {
            a.0 = others.count() as u32;
        }
    );
    assert_eq!(after(both), [0, 3, 0, 0]);
}

#[test]
fn an_or_is_apart_from_what_rules_out_every_branch() {
    assert_apart!(Or<(With<B>, With<C>)>, (Without<B>, Without<C>), [2, 1, 1, 2]);
}

#[test]
fn excludes_and_requires_keep_writers_apart() {
    assert_apart!(With<NeverC>, With<C>, [0, 0, 2, 1]);
    assert_apart!(With<C>, With<NeverC>, [0, 0, 1, 2]);
    assert_apart!(With<AlwaysB>, Without<B>, [2, 1, 2, 2]);
}

#[test]
fn an_option_borrows_only_where_all_of_it_matches() {
    system!(
        fn both(mut some: Query<Option<(&mut A, &B)>>, rest: Query<&A, Without<B>>) {
            some.iter_mut().flatten().for_each(|(a, _)| a.0 = rest.count() as u32);
        }
    );
    assert_eq!(after(both), [0, 3, 0, 0]);
}

#[test]
fn a_query_can_filter_on_what_it_writes() {
    system!(
        fn own(a: &mut A, _: Changed<A>, _: With<A>, has: Has<A>) {
            a.0 += u32::from(*has);
        }
        fn others(mut all: Query<(&mut A, Has<A>), (Changed<A>, With<A>)>, have: Query<Has<A>, With<A>>) {
            all.for_each(|(a, _)| a.0 += have.count() as u32);
        }
    );
    assert_eq!(after((own, others)), [5; 4]);
}

#[test]
fn a_query_set_lends_overlapping_queries() {
    system!(
        fn both(mut set: QuerySet<(Query<&mut A, With<B>>, Query<&mut A>)>) {
            set.q0().for_each(|a| a.0 += 1);
            set.q1().for_each(|a| a.0 += 2);
        }
    );
    assert_eq!(after(both), [2, 3, 2, 2]);
}

#[test]
fn types_of_one_name_are_told_apart() -> ecs::Result<()> {
    mod left {
        #[derive(ecs::Component)]
        pub struct Position(pub u16);
    }
    mod right {
        #[derive(ecs::Component)]
        pub struct Position(pub u16);
    }
    #[derive(Component)]
    struct Slot<const N: usize>(u16);
    system!(
        fn modules(to: &mut left::Position, from: &right::Position) {
            to.0 += from.0;
        }
        fn types(to: &mut Wrapper<u16>, from: &Wrapper<u8>, _: Without<Wrapper<u32>>) {
            to.0 += u16::from(from.0);
        }
        fn constants(to: &mut Slot<0>, from: &Slot<1>) {
            to.0 += from.0;
        }
    );
    let mut world = EntityManager::new();
    let positions = (left::Position(1), right::Position(2));
    world.spawn((positions, Wrapper(3_u8), Wrapper(4_u16), Slot::<0>(5), Slot::<1>(6)))?;
    world.run((modules, types, constants))?;
    let sums = world.query::<(&left::Position, &Wrapper<u16>, &Slot<0>)>().single()?;
    assert_eq!((sums.0.0, sums.1.0, sums.2.0), (3, 7, 11));
    Ok(())
}

#[test]
fn each_instance_of_a_generic_component_has_its_own_rules() {
    #[derive(Component)]
    #[component(excludes(T))]
    struct Not<T>(PhantomData<T>);
    assert_apart!((Without<Not<B>>, With<C>), With<Not<C>>, [0, 0, 1, 0]);
}

#[test]
fn a_type_can_be_a_component_a_resource_and_an_event_at_once() -> ecs::Result<()> {
    #[derive(Component, Resource, Event, Clone)]
    struct Score(u32);
    system!(
        fn add(own: &mut Score, mut total: ResMut<Score>, mut sent: EventWriter<Score>) {
            total.0 += own.0;
            sent.send(own.clone());
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(Score(1));
    world.spawn(Score(2))?;
    world.run(add)?;
    assert_eq!(world.get_resource::<Score>()?.0, 3);
    Ok(())
}

#[test]
fn run_unless_runs_only_on_an_answer_of_false() {
    #[derive(Resource)]
    struct Absent;
    system!(
        fn add(a: &mut A) {
            a.0 += 1;
        }
        fn answer<const IS: bool>() -> bool {
            IS
        }
        fn unanswerable(_: Res<Absent>) -> bool {
            false
        }
    );
    assert_eq!(after(add.run_unless(answer::<false>)), [1; 4]);
    assert_eq!(after(add.run_unless(answer::<true>)), [0; 4]);
    assert_eq!(after(add.run_unless(EntityManager::is_empty)), [1; 4]);
    assert_eq!(after(add.run_unless(|world: &EntityManager| world.len() == 4)), [0; 4]);

    let mut world = EntityManager::new();
    let entity = world.spawn(A(0)).unwrap();
    assert!(world.run(add.run_unless(unanswerable)).is_err());
    assert_eq!(world.get_component::<A>(entity).unwrap(), &A(0));
}

#[test]
fn a_system_takes_sixteen_parameters() {
    system!(
        #[rustfmt::skip]
        fn wide(
            a: &mut A, _: &B, _: &B, _: &B, _: &B, _: &B, _: &B, _: &B,
            _: Entity, _: With<B>, _: Without<C>, _: Option<&C>, _: Commands, _: Local<u8>, _: Has<C>, b: Query<&B>,
        ) {
            a.0 = b.count() as u32;
        }
    );
    assert_eq!(after(wide), [0, 1, 0, 0]);
}

#[test]
fn parameters_can_be_aliases_and_patterns() {
    type Pair<'a> = (&'a mut A, &'a B);
    type Others<'w> = Query<'w, &'static A, Without<B>>;
    type Tied<'w> = Query<'w, &'w A, Without<B>>;
    type Outcome = Result<(), ecs::BoxError>;
    system!(
        fn aliased((A(a), _): Pair, others: Others, tied: Tied) -> Outcome {
            *a = (others.count() + tied.count()).try_into()?;
            Ok(())
        }
    );
    assert_eq!(after(aliased), [0, 6, 0, 0]);
}

#[test]
fn a_system_can_name_its_lifetimes() {
    system!(
        fn named<'a, 'w>(a: &'a mut A, _: &'a B, others: Query<'w, &'w A, Without<B>>) {
            a.0 = others.count() as u32;
        }
        fn bounded<'a, 'b: 'a, 'c, T>(a: &'a mut A, _: &'b T, _: Option<&'c B>)
        where
            T: Component + 'b,
            'c: 'a,
        {
            a.0 += 1;
        }
    );
    assert_eq!(after((named, bounded::<C>)), [0, 3, 1, 0]);
}

#[test]
fn a_system_can_be_generic_over_components_filters_and_constants() {
    trait Step {
        const SIZE: u32;
    }
    impl Step for B {
        const SIZE: u32 = 10;
    }
    system!(
        fn by_component<T: Component + Step>(a: &mut A, _: With<T>) {
            a.0 += T::SIZE;
        }
        fn by_filter<F: QueryFilter + 'static, const N: u32>(mut all: Query<&mut A, F>) {
            all.for_each(|a| a.0 += N);
        }
        fn by_data<D: QueryData + 'static>(all: Query<D>) -> bool {
            !all.is_empty()
        }
        fn unbounded<T: Step>(a: &mut A) {
            a.0 += T::SIZE * 10;
        }
    );
    let systems = (by_component::<B>, by_filter::<With<C>, 3>.run_if(by_data::<&C>), unbounded::<B>);
    assert_eq!(after(systems), [100, 110, 103, 100]);
}

#[test]
fn derives_take_bounds_defaults_constants_and_where_clauses() -> ecs::Result<()> {
    #[derive(Component)]
    struct Stack<T: Copy = u8, const N: usize = 2, const ON: bool = true>([T; N])
    where
        T: Into<u32>;
    #[derive(Bundle)]
    struct Parts<T: Component, U = B>
    where
        U: Default,
    {
        first: T,
        second: U,
    }
    #[derive(QueryData)]
    struct Data<'a, T: Component = Stack>
    where
        T: Send,
    {
        a: &'a mut A,
        other: &'a T,
    }
    #[derive(QueryData)]
    struct Id(Entity);
    #[derive(SystemParam)]
    struct Group<'w, 's, T: Component, F = ()> {
        data: Query<'w, (Data<'w, T>, Id), F>,
        runs: Local<'s, u32>,
    }
    system!(
        fn sum(mut group: Group<Stack>) {
            *group.runs += 1;
            for (data, id) in &mut group.data {
                data.a.0 =
                    data.other.0.iter().map(|&n| u32::from(n)).sum::<u32>() + *group.runs + id.0.index();
            }
        }
    );
    let mut world = EntityManager::new();
    let entity = world.spawn((A(0), Parts { first: <Stack>::from_pair(), second: B }))?;
    impl Stack {
        fn from_pair() -> Self {
            Self([2, 3])
        }
    }
    world.run(sum)?;
    assert_eq!(world.get_component::<A>(entity)?.0, 6 + entity.index());
    Ok(())
}

#[test]
fn a_generic_system_can_take_generic_structs() {
    #[derive(QueryData)]
    struct Other<'a, T>(&'a T, Has<A>);
    #[derive(SystemParam)]
    struct Others<'w, T>(Query<'w, Other<'w, T>>);
    system!(
        fn count<T: Component>(a: &mut A, own: Other<T>, others: Others<T>) {
            let same = others.0.iter().filter(|other| *other.1 && std::ptr::eq(other.0, own.0));
            a.0 = same.count() as u32;
        }
    );
    assert_eq!(after(count::<C>), [0, 0, 1, 0]);
}

#[test]
fn components_can_require_each_other() -> ecs::Result<()> {
    #[derive(Component, Default)]
    #[component(requires(Egg))]
    struct Hen;
    #[derive(Component, Default)]
    #[component(requires(Hen, Self))]
    struct Egg;
    assert_apart!(With<Hen>, Without<Egg>, [2; 4]);
    let mut world = EntityManager::new();
    let hen = world.spawn(Hen)?;
    assert!(world.has_component::<Egg>(hen));
    Ok(())
}
