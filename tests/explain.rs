//! Why an entity does not match: `Schedule::explain`, and the term in `NoMatch`.

mod common;
#[path = "common/counting.rs"]
mod counting;

use common::{Dice, size};
use ecs::prelude::*;
use ecs::{Disabled, Error, Mismatch, MismatchKind, Result};

#[derive(Component, Clone)]
struct A;

#[derive(Component, Clone)]
#[component(track)]
struct B(u32);

#[derive(Component, Clone)]
#[component(sparse, track)]
struct S(u32);

#[derive(QueryData)]
struct Both<'a> {
    _a: &'a A,
    _b: &'a mut B,
}

fn mismatch<T>(result: Result<T>) -> Option<Mismatch> {
    match result {
        Ok(_) => None,
        Err(Error::NoMatch { mismatch, .. }) => Some(mismatch),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn no_match_names_the_first_term_that_fails() -> Result<()> {
    let mut world = EntityManager::new();
    let (plain, hidden) = (world.spawn(A)?, world.spawn((A, Disabled))?);
    let error = world.query::<(&A, &B)>().get(plain).err().unwrap();
    assert_eq!(
        error.to_string(),
        format!("entity {plain} does not match `(&A, &B)`; it fails `&B`: it has no `B`")
    );

    let found = [
        mismatch(world.query_mut::<Both>()?.get_mut(plain)),
        mismatch(world.query::<&S>().filter::<Without<A>>().get(plain)),
        mismatch(world.query::<Option<&S>>().filter::<Without<A>>().get(plain)),
        mismatch(world.query::<&A>().filter::<Or<(With<B>, (With<A>, With<S>))>>().get(plain)),
        mismatch(world.query::<&A>().get(hidden)),
        mismatch(world.query::<Entity>().get(hidden)),
        mismatch(world.query::<(&B, Has<Disabled>)>().get(hidden)),
    ]
    .map(Option::unwrap);
    assert_eq!(
        found.map(|found| (found.kind(), found.component())),
        [
            (MismatchKind::Missing, Some("B")),
            (MismatchKind::Missing, Some("S")),
            (MismatchKind::Excluded, Some("A")),
            (MismatchKind::NoAlternative, None),
            (MismatchKind::Disabled, Some("Disabled")),
            (MismatchKind::Disabled, Some("Disabled")),
            (MismatchKind::Missing, Some("B")),
        ]
    );
    assert_eq!(found[0].to_string(), "it fails `&mut B`: it has no `B`");
    assert_eq!(found[3].to_string(), "it fails every filter of `Or<(With<B>, (With<A>, With<S>))>`");
    Ok(())
}

#[test]
fn a_miss_allocates_nothing() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(A)?;
    let query = world.query::<&A>().filter::<Or<(With<B>, With<S>)>>();
    let miss = || {
        assert!(mismatch(query.get(entity)).is_some());
        Ok(())
    };
    assert_eq!(counting::cost(miss), (0, 0));
    Ok(())
}

#[derive(SystemParam)]
struct Nested<'w> {
    _count: Local<'w, u32>,
    _found: Query<'w, &'w A>,
}

system!(
    fn each(_a: &A, _b: &mut B, _others: Query<Entity, With<A>>) {}
    fn in_turn(_both: QuerySet<(Query<&A>, Query<&mut S>)>, _nested: Nested) {}
    fn idle() {}
    fn any(_found: Query<&A, Without<S>>) -> bool {
        true
    }
);

#[test]
fn each_system_and_query_has_a_line_in_the_order_of_the_schedule() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(A)?;
    let mut schedule = Schedule::new();
    schedule.add_system((in_turn.run_if(any), idle)).flush().add_system(each.before(in_turn));
    assert_eq!(
        Vec::from_iter(schedule.explain(&world, entity)?.to_string().lines()),
        [
            "each: it fails `&mut B`: it has no `B`",
            "each, query `_others`: it matches",
            "any, query `_found`: it matches",
            "in_turn, query 1 of `_both`: it matches",
            "in_turn, query 2 of `_both`: it fails `&mut S`: it has no `S`",
            "in_turn, query `_nested`: it matches",
        ]
    );
    world.kill_entity(entity)?;
    assert!(matches!(schedule.explain(&world, entity), Err(Error::NoSuchEntity { .. })));
    Ok(())
}

/// The entity to ask about, and what the systems found: whether it was visited, and what `get` said.
#[derive(Resource, Clone)]
struct Probe(Entity, bool, Vec<Option<Mismatch>>);

system!(
    fn visit(entity: Entity, _: &A, _: Changed<B>, _: Without<S>, mut probe: ResMut<Probe>) {
        probe.1 |= entity == probe.0;
    }

    fn ask(
        plain: Query<(&A, Option<&S>), Without<B>>,
        added: Query<&B, Added<S>>,
        either: Query<Entity, Or<(Changed<S>, (With<A>, Added<B>))>>,
        all: Query<(Has<Disabled>, &S), Changed<B>>,
        mut probe: ResMut<Probe>,
    ) {
        let e = probe.0;
        probe.2 = vec![
            mismatch(plain.get(e)),
            mismatch(added.get(e)),
            mismatch(either.get(e)),
            mismatch(all.get(e)),
        ];
    }
);

#[test]
fn explain_foretells_the_next_run_and_agrees_with_get() -> Result<()> {
    let (mut world, mut dice, mut kinds) = (EntityManager::new(), Dice(7), Vec::new());
    let entity = world.spawn(A)?;
    let mut schedule = Schedule::new();
    schedule.state_scope("asked").threads(2).add_system((visit, ask));
    let mut snapshot = world.snapshot()?;
    for _ in 0..size(2_000, 30) {
        match dice.below(12) {
            0 | 1 => _ = world.add_component(entity, A)?,
            2 | 3 => _ = world.add_component(entity, B(0))?,
            4 => _ = world.add_component(entity, S(0))?,
            5 => _ = world.remove_component::<A>(entity),
            6 => _ = world.remove_component::<B>(entity),
            7 => _ = world.remove_component::<S>(entity),
            8 if dice.below(4) == 0 => _ = world.add_component(entity, Disabled)?,
            8 => _ = world.remove_component::<Disabled>(entity),
            9 => snapshot = world.snapshot()?,
            10 => world.restore(&snapshot)?,
            _ => {
                _ = world.get_component_mut::<B>(entity).map(|b| b.0 += 1);
                _ = world.get_component_mut::<S>(entity).map(|s| s.0 += 1);
            }
        }
        if dice.below(2) == 0 {
            continue;
        }
        world.insert_resource(Probe(entity, false, Vec::new()));
        let foretold =
            Vec::from_iter(schedule.explain(&world, entity)?.verdicts().iter().map(|v| v.mismatch()));
        schedule.run(&mut world)?;
        let Probe(_, visited, found) = world.get_resource::<Probe>()?;
        assert_eq!(foretold[0].is_none(), *visited);
        assert_eq!(format!("{:?}", &foretold[1..]), format!("{found:?}"));
        for kind in foretold.iter().map(|mismatch| mismatch.map(|mismatch| mismatch.kind())) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
    }
    assert!(cfg!(miri) || kinds.len() == 7, "{kinds:?}");
    Ok(())
}
