//! What each join matches and yields.

use ecs::{Error, MismatchKind, QueryData};

use super::*;

system!(
    fn copy_target(global: &mut Global, target: Via<Hunts, &Offset>) {
        global.0 = target.0;
    }
);

#[test]
fn via_yields_the_target_its_link_and_its_data() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let [a, b, c] = offsets(&mut world, [1, 2, 3]);
    let bare = world.create_entity()?;
    world.relate(a, Hunts(7), c)?;
    world.relate(b, Hunts(8), bare)?;
    world.relate(c, Hunts(9), c)?;
    let expected = [(a, c, 7, 3), (c, c, 9, 3)];
    let outside = |world: &EntityManager| {
        let query = world.query::<(Entity, Via<Hunts, &Offset>)>();
        Vec::from_iter(query.iter().map(|(e, via)| (e, via.entity(), via.link().0, via.0)))
    };
    assert_eq!(outside(&world), expected);
    assert_eq!(
        collect!(world, |e: Entity, via: Via<Hunts, &Offset>| (e, via.entity(), via.link().0, via.0)),
        expected
    );
    assert_eq!(outside(&world), expected);
    let optional = collect!(world, |_own: &Offset, via: Option<Via<Hunts, &Offset>>| via.map(|via| via.0));
    assert_eq!(optional, [Some(3), None, Some(3)]);
    Ok(())
}

#[test]
fn a_join_follows_entities_that_move_die_and_are_relinked() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let [a, b, x, y] = offsets(&mut world, [1, 2, 10, 20]);
    world.relate(a, Hunts(0), x)?;
    world.relate(b, Hunts(0), y)?;
    let pairs = |world: &mut EntityManager| {
        let mut outside =
            Vec::from_iter(world.query::<(&Offset, Via<Hunts, &Offset>)>().iter().map(|(o, t)| (o.0, t.0)));
        let mut inside = collect!(world, |own: &Offset, via: Via<Hunts, &Offset>| (own.0, via.0));
        world.check_invariants().unwrap();
        outside.sort_unstable();
        inside.sort_unstable();
        assert_eq!(outside, inside);
        inside
    };
    assert_eq!(pairs(&mut world), [(1, 10), (2, 20)]);
    let before = world.snapshot()?;
    world.add_component(x, Marked)?;
    world.add_component(a, Marked)?;
    assert_eq!(pairs(&mut world), [(1, 10), (2, 20)]);
    world.relate(a, Hunts(0), y)?;
    world.kill_entity(b)?;
    offsets(&mut world, [3, 4]);
    assert_eq!(pairs(&mut world), [(1, 20)]);
    world.kill_entity(y)?;
    assert_eq!(pairs(&mut world), []);
    world.restore(&before)?;
    assert_eq!(pairs(&mut world), [(1, 10), (2, 20)]);
    // More moves than are logged.
    for _ in 0..500 {
        world.add_component(a, Marked)?;
        world.remove_component::<Marked>(a)?;
    }
    assert_eq!(pairs(&mut world), [(1, 10), (2, 20)]);
    world.add_component(y, Marked)?;
    world.shrink_to_fit();
    assert_eq!(pairs(&mut world), [(1, 10), (2, 20)]);
    Ok(())
}

#[test]
fn only_the_rows_that_a_join_keeps_are_marked_as_changed() -> ecs::Result<()> {
    system!(
        fn list_changed(e: Entity, _: Changed<Global>, mut commands: Commands) {
            commands.add_component(e, Team(0));
        }
    );
    let mut world = EntityManager::new();
    let [a, b, c, d] = offsets(&mut world, [1, 2, 3, 4]);
    world.relate(b, Hunts(0), a)?;
    world.relate(d, Hunts(0), c)?;
    world.run(list_changed)?;
    [a, b, c, d].into_iter().try_for_each(|e| world.remove_component::<Team>(e).map(drop))?;
    world.run(copy_target)?;
    world.run(list_changed)?;
    assert_eq!(
        [a, b, c, d].map(|e| (global(&world, e), world.has_component::<Team>(e))),
        [(0, false), (1, true), (0, false), (3, true)]
    );
    Ok(())
}

#[test]
fn joins_nest_and_stand_in_derived_structs_beside_sparse_terms() -> ecs::Result<()> {
    #[derive(QueryData)]
    struct Turret<'w> {
        global: &'w mut Global,
        team: &'w Team,
        prey_of_ship: Via<'w, ChildOf, (&'w Team, Via<'w, Hunts, &'w Offset>)>,
    }
    system!(
        fn aim(turret: Turret) {
            let (team, prey) = *turret.prey_of_ship;
            turret.global.0 = prey.0 + i64::from(team.0 + turret.team.0);
        }
    );
    let mut world = EntityManager::new();
    let [turret, idle, ship, prey] = offsets(&mut world, [0, 0, 0, 100]);
    for (entity, team) in [(turret, 1), (idle, 1), (ship, 20)] {
        world.add_component(entity, Team(team))?;
    }
    world.relate(turret, ChildOf, ship)?;
    world.relate(idle, ChildOf, turret)?;
    world.relate(ship, Hunts(0), prey)?;
    world.run(aim)?;
    assert_eq!([global(&world, turret), global(&world, idle)], [121, 0]);
    assert_eq!(world.query_mut::<Turret>()?.count(), 1);
    Ok(())
}

#[test]
fn above_finds_the_nearest_ancestor_and_never_the_entity_itself() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let [root, upper, lower, leaf] = offsets(&mut world, [0, 1, 2, 3]);
    for (child, parent) in [(upper, root), (lower, upper), (leaf, lower)] {
        world.relate(child, ChildOf, parent)?;
        world.relate(child, Likes(0), parent)?;
    }
    world.relate(root, Likes(0), leaf)?;
    world.add_component(root, Team(1))?;
    world.add_component(upper, Team(2))?;
    let found = collect!(world, |e: Entity, above: Above<ChildOf, &Team>| (e, above.entity(), above.0));
    assert_eq!(found, [(upper, root, 1), (lower, upper, 2), (leaf, upper, 2)]);
    // These links form a loop.
    world.remove_component::<Team>(upper)?;
    assert_eq!(collect!(world, |e: Entity, _team: Above<Likes, &Team>| e), [upper, lower, leaf]);
    Ok(())
}

#[test]
fn above_is_right_far_from_its_ancestor_as_the_tree_changes() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let chain = world.spawn_batch((0..100_000).map(Offset))?;
    chain.windows(2).try_for_each(|pair| world.relate(pair[0], ChildOf, pair[1]).map(drop))?;
    let teams = |world: &mut EntityManager| {
        let teams =
            collect!(world, |team: Above<ChildOf, &Team>,
                             _none: Option<Above<ChildOf, Via<Hunts, Entity>>>| {
                team.0
            });
        [1, 2].map(|wanted| teams.iter().filter(|&&team| team == wanted).count())
    };
    assert_eq!(teams(&mut world), [0, 0]);
    world.add_component(chain[90_000], Team(1))?;
    assert_eq!(teams(&mut world), [90_000, 0]);
    world.add_component(chain[500], Team(2))?;
    assert_eq!(teams(&mut world), [89_500, 500]);
    let nested =
        collect!(world, |_own: &Offset, up: Targets<ChildOf, Above<ChildOf, &Team>>| up.iter().count());
    assert_eq!(nested.iter().sum::<usize>(), 89_999);
    Ok(())
}

#[test]
fn targets_and_sources_list_the_matches_oldest_first() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let [a, b, c] = offsets(&mut world, [1, 2, 3]);
    let bare = world.create_entity()?;
    for (source, likes, target) in [(a, 5, c), (a, 6, bare), (a, 7, b), (c, 8, b)] {
        world.relate(source, Likes(likes), target)?;
    }
    let targets = collect!(world, |_own: &Offset, list: Targets<Likes, &Offset>| {
        Vec::from_iter(list.iter().map(|(likes, other)| (likes.0, other.0)))
    });
    assert_eq!(targets, [vec![(5, 3), (7, 2)], vec![], vec![(8, 2)]]);
    let sources = collect!(world, |_own: &Offset, list: Sources<Likes, Entity>| {
        (list.is_empty(), Vec::from_iter(list.iter().map(|(_, other)| other)))
    });
    assert_eq!(sources, [(true, vec![]), (false, vec![a, c]), (false, vec![a])]);
    Ok(())
}

#[test]
fn linked_and_unlinked_filter_and_keep_queries_apart() -> ecs::Result<()> {
    system!(
        fn both(mut roots: Query<&mut Global, Unlinked<Likes>>, mut rest: Query<&mut Global, Linked<Likes>>) {
            roots.for_each(|global| global.0 = 1);
            rest.for_each(|global| global.0 = 2);
        }
    );
    let mut world = EntityManager::new();
    let [a, b, c] = offsets(&mut world, [0; 3]);
    assert_eq!(collect!(world, |e: Entity, _root: Unlinked<Likes>| e), [a, b, c]);
    for (source, target) in [(a, b), (a, c), (b, a)] {
        world.relate(source, Likes(0), target)?;
        world.relate(source, Hunts(0), target)?;
    }
    world.add_component(c, Team(0))?;
    world.run(both)?;
    assert_eq!([a, b, c].map(|e| global(&world, e)), [2, 2, 1]);
    assert_eq!(collect!(world, |e: Entity, _f: Linked<Likes, With<Team>>| e), [a]);
    type HuntsLoner = Linked<Hunts, Without<Team>>;
    assert_eq!(collect!(world, |e: Entity, _f: Or<(HuntsLoner, With<Team>)>| e), [b, c]);
    Ok(())
}

#[test]
fn a_disabled_entity_is_hidden_from_a_join_that_does_not_name_disabled() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let [a, b] = offsets(&mut world, [1, 2]);
    world.add_component(b, Team(3))?;
    world.relate(a, Hunts(0), b)?;
    world.disable(b)?;
    assert_eq!(collect!(world, |via: Via<Hunts, &Offset>| via.0).len(), 0);
    assert_eq!(collect!(world, |via: Via<Hunts, &Team>| via.0).len(), 0);
    assert_eq!(collect!(world, |e: Entity, _f: Or<(Linked<Hunts>, Unlinked<Hunts>)>| e), []);
    assert_eq!(collect!(world, |list: Targets<Hunts, Entity>, _own: &Offset| list.is_empty()), [true]);
    assert_eq!(collect!(world, |via: Via<Hunts, (&Offset, Has<Disabled>)>| via.0.0), [2]);
    Ok(())
}

#[test]
fn relinked_sees_each_change_of_targets_once_and_rolls_back() -> ecs::Result<()> {
    let seen = Seen::default();
    let (mut world, mut schedule, shared) = (EntityManager::new(), Schedule::new(), seen.clone());
    schedule.add_system(system!(move |e: Entity, _: Relinked<Hunts>| shared.lock().unwrap().push(e)));
    let mut relinked = |world: &mut EntityManager| schedule.run(world).map(|_| take(&seen));
    let [a, b, c] = offsets(&mut world, [0; 3]);
    world.relate(a, Hunts(0), c)?;
    assert_eq!(relinked(&mut world)?, [a]);
    world.relate(a, Hunts(1), c)?;
    assert_eq!(relinked(&mut world)?, []);
    world.relate(b, Hunts(0), c)?;
    let waiting = world.snapshot()?;
    world.shrink_to_fit();
    assert_eq!(relinked(&mut world)?, [b]);
    world.kill_entity(c)?;
    assert_eq!(relinked(&mut world)?, [a, b]);
    world.restore(&waiting)?;
    assert_eq!(relinked(&mut world)?, [b]);
    // The next entity takes the slot of one that was relinked.
    world.unrelate::<Hunts>(a, c)?;
    world.kill_entity(a)?;
    world.create_entity()?;
    assert_eq!(relinked(&mut world)?, []);
    Ok(())
}

#[test]
fn joins_work_by_id_narrowed_in_a_query_set_and_in_observers() -> ecs::Result<()> {
    fn sum(targets: Query<Via<Hunts, &Offset>>) -> i64 {
        targets.iter().map(|target| target.0).sum()
    }
    system!(
        fn total(mut hunters: Query<(&mut Global, Via<Hunts, &Offset>)>) {
            let sum = sum(hunters.narrow());
            hunters.narrow::<&mut Global>().for_each(|global| global.0 = sum);
        }

        fn swap(mut set: QuerySet<(Query<(Entity, Via<Hunts, &Offset>)>, Query<&mut Offset>)>) {
            let values = Vec::from_iter(set.q0().iter().map(|(e, via)| (e, via.0)));
            values.into_iter().for_each(|(e, value)| set.q1().get_mut(e).unwrap().0 = value);
        }

        #[observer]
        fn inherit(_: OnAdd<Marked>, global: &mut Global, parent: Via<ChildOf, &Offset>) {
            global.0 = parent.0;
        }
    );
    let mut world = EntityManager::new();
    let [a, b, c] = offsets(&mut world, [1, 2, 3]);
    world.relate(a, Hunts(0), b)?;
    world.relate(b, Hunts(0), a)?;
    world.run(total)?;
    assert_eq!([a, b, c].map(|e| global(&world, e)), [3, 3, 0]);
    world.run(swap)?;
    assert_eq!(world.query::<Via<Hunts, &Offset>>().get(a)?.0, 1);
    world.observe(inherit)?;
    let child = world.spawn_child(a, (Global(0), Marked))?;
    assert_eq!(global(&world, child), 2);
    Ok(())
}

#[test]
fn a_failed_join_is_named() -> ecs::Result<()> {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    schedule.add_system(copy_target);
    let ([a], bare) = (offsets(&mut world, [1]), world.create_entity()?);
    world.relate(a, Hunts(0), bare)?;
    assert_eq!(
        schedule.explain(&world, a)?.to_string(),
        "copy_target: it fails `Via<Hunts, &Offset>`: no `Hunts` link leads to a match\n"
    );
    let error = world.query::<Entity>().filter::<Unlinked<Hunts>>().get(a).unwrap_err();
    assert!(matches!(error, Error::NoMatch { mismatch, .. } if mismatch.kind() == MismatchKind::HasTarget));
    world.add_component(bare, Offset(0))?;
    assert!(schedule.explain(&world, a)?.verdicts()[0].mismatch().is_none());
    Ok(())
}

#[test]
fn generic_components_that_alias_through_a_join_are_refused_at_run_time() {
    #[derive(Component)]
    struct Slot<T: Send + Sync + 'static>(T);
    system!(
        fn copy<A: Send + Sync + 'static, B: Send + Sync + 'static>(
            _own: &mut Slot<A>,
            _far: Via<Hunts, &Slot<B>>,
        ) {
        }
    );
    let mut world = EntityManager::new();
    assert!(world.run(copy::<u8, u16>).is_ok());
    assert!(matches!(world.run(copy::<u8, u8>), Err(Error::Conflict { .. })));
    assert!(matches!(
        world.query_mut::<(&mut Slot<u8>, Sources<Likes, &Slot<u8>>)>(),
        Err(Error::Conflict { .. })
    ));
}

#[test]
fn a_join_is_ordered_after_the_writer_of_what_it_reads_on_any_number_of_threads() -> ecs::Result<()> {
    system!(
        fn bump(offset: &mut Offset, _: With<Marked>) {
            offset.0 += 1;
        }

        fn tire(e: Entity, mut hunts: RelationsMut<Hunts>) {
            hunts.targets_mut(e).for_each(|(_, hunts)| hunts.0 += 1);
        }

        #[parallel]
        fn gather(global: &mut Global, _: Without<Marked>, prey: Via<Hunts, &Offset>) {
            global.0 += prey.0 * i64::from(prey.link().0);
        }
    );
    for threads in [1, 4] {
        let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
        schedule.threads(threads).add_system(bump).add_system(tire).add_system(gather);
        let prey = world.spawn_batch((0..5000).map(|n| (Offset(n), Marked)))?;
        let hunters = world.spawn_batch((0..5000).map(|_| Global(0)))?;
        hunters
            .iter()
            .zip(prey.iter().rev())
            .try_for_each(|(&h, &p)| world.relate(h, Hunts(0), p).map(drop))?;
        (0..3).try_for_each(|_| schedule.run(&mut world).map(drop))?;
        assert!(hunters.iter().rev().zip(0..).all(|(&h, n)| global(&world, h) == 6 * n + 14));
    }
    Ok(())
}

/// The model's worlds are too small to tell a few moves from many, which are followed in another way.
#[test]
fn a_large_join_follows_few_moves_and_many() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let all = world.spawn_batch((0..4000).map(|n| (Offset(n), Global(0))))?;
    let target_of = |n: usize| n * n % 4000;
    (0..4000).try_for_each(|n| world.relate(all[n], Hunts(0), all[target_of(n)]).map(drop))?;
    let mut next = 0;
    for moves in [0, 1, 2, 300, 1, 40, 2, 3000, 1] {
        for _ in 0..moves {
            next = (next * 21 + 1) % 4000;
            if world.remove_component::<Marked>(all[next]).is_err() {
                world.add_component(all[next], Marked)?;
            }
        }
        world.run(copy_target)?;
        world.check_invariants().unwrap();
        assert!((0..4000).all(|n| global(&world, all[n]) == target_of(n) as i64));
    }
    Ok(())
}
