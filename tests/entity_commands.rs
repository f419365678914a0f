//! Chained commands on one entity, and spawning children.

mod common;

use common::*;
use ecs::Error;
use ecs::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct A(u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct B(u32);

#[derive(Component, Clone, Debug)]
#[component(excludes(A))]
struct Hostile;

#[derive(Resource)]
#[resource(transient)]
struct Script(Box<dyn Fn(&mut Commands) + Send + Sync>);

system!(
    fn play(script: Res<Script>, mut commands: Commands) {
        script.0(&mut commands);
    }
);

fn run(
    world: &mut EntityManager,
    script: impl Fn(&mut Commands) + Send + Sync + 'static,
) -> ecs::Result<ecs::Report> {
    world.insert_resource(Script(Box::new(script)));
    world.run(play)
}

fn outline(world: &EntityManager, entity: Entity) -> String {
    let children: Vec<_> = world.sources::<ChildOf>(entity).map(|(child, _)| outline(world, child)).collect();
    format!("{}({})", world.get_component::<A>(entity).unwrap().0, children.join(" "))
}

#[test]
fn chain_applies_in_order() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let (entity, other) = (world.spawn(A(1))?, world.spawn(A(2))?);
    let report = run(&mut world, move |commands| {
        let mut chain = commands.entity(entity);
        chain.add((A(3), Some(B(3)))).remove::<(A, Hostile)>().add_if_absent((A(4), B(4)));
        assert_eq!(chain.relate(ChildOf, other).unrelate::<ChildOf>(other).id(), entity);
        commands.entity(other).kill();
        commands.entity(other).add(B(0)).remove::<A>();
    })?;
    assert_eq!((report.rejected().len(), world.len()), (2, 1));
    assert_eq!(world.take::<(A, B)>(entity)?, (A(4), B(3)));
    Ok(())
}

#[test]
fn tree_is_one_expression() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    run(&mut world, |commands| {
        commands
            .spawn_tree(A(0))
            .with_tree(A(1), |child| _ = child.with_child(A(2)).with_child(A(3)))
            .with_child(A(4));
    })?;
    let root = world.entities().find(|&entity| world.target::<ChildOf>(entity).is_none()).unwrap();
    assert_eq!(outline(&world, root), "0(1(2() 3()) 4())");
    Ok(())
}

#[test]
fn child_of_a_dead_parent_is_not_spawned_nor_are_its_children() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let parent = world.spawn(A(0))?;
    let report = run(&mut world, move |commands| {
        commands.kill_entity(parent);
        let child = commands.spawn_child(parent, A(1));
        commands.spawn_child(child, A(2));
    })?;
    assert_eq!((report.rejected().len(), dump(&world).len()), (2, 0));
    assert_fails!(world.spawn_child(parent, A(3)), Error::NoSuchEntity { .. });

    // The slots of the two children are free again, under new ids.
    let fresh = world.spawn_batch([A(0), A(0), A(0)])?;
    assert!(fresh.iter().all(|id| id.to_string().ends_with("v2")), "{fresh:?}");
    Ok(())
}

#[test]
fn child_that_breaks_a_rule_fails_and_its_children_are_rejected() {
    let mut world = EntityManager::new();
    let clash = || (Some(A(1)), Hostile);
    let error = run(&mut world, move |commands| {
        commands.spawn_tree(A(0)).with_tree(clash(), |child| _ = child.with_child(A(2)));
    })
    .unwrap_err();
    let report = error.report().unwrap();
    assert_eq!((report.failures().len(), report.rejected().len(), dump(&world).len()), (1, 1, 1));
}

#[test]
fn add_hook_of_a_child_sees_its_parent() -> ecs::Result<()> {
    #[derive(Component)]
    #[component(on_add = greet)]
    struct Polite;
    fn greet(_: &Polite, hook: &mut Hook) {
        let parent = hook.world().target::<ChildOf>(hook.entity()).unwrap();
        hook.commands().entity(parent).add(B(1));
    }

    let mut world = EntityManager::new();
    let parent = world.create_entity()?;
    world.spawn_child(parent, Polite)?;
    assert!(world.has_component::<B>(parent));
    Ok(())
}

#[test]
fn observers_see_children_batches_and_takes() -> ecs::Result<()> {
    system!(
        #[observer]
        fn linked(_: ecs::OnRelate<ChildOf>, mut log: ResMut<Log>) {
            log.note("linked");
        }

        #[observer]
        fn added(_: ecs::OnAdd<B>, b: &B, mut log: ResMut<Log>) {
            log.note(format!("+{}", b.0));
        }

        #[observer]
        fn removed(_: ecs::OnRemove<B>, b: &B, mut log: ResMut<Log>) {
            log.note(format!("-{}", b.0));
        }
    );
    let mut world = logging_world();
    world.observe(linked)?;
    world.observe(added)?;
    world.observe(removed)?;
    let parent = world.spawn(None::<B>)?;
    let child = world.spawn_child(parent, Some(B(1)))?;
    world.add_batch([(parent, B(2)), (child, B(3))])?;
    world.add_if_absent(child, B(4))?;
    world.take::<B>(child)?;
    assert_eq!(take_log(&mut world), ["+1", "linked", "+2", "-1", "+3", "-3"]);
    Ok(())
}

#[test]
fn queued_batch_leaves_out_the_dead_and_reaches_the_promised() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let (live, doomed) = (world.spawn(A(0))?, world.spawn(A(1))?);
    let report = run(&mut world, move |commands| {
        let new = commands.spawn(A(2));
        commands.kill_entity(doomed);
        commands.add_batch([live, doomed, new].map(|entity| (entity, B(7))));
    })?;
    assert_eq!(Vec::from_iter(report.rejected().iter().map(ecs::Failure::entity)), [Some(doomed)]);
    assert_eq!(world.query::<&B>().iter().count(), 2);
    Ok(())
}

#[test]
fn queued_batch_does_not_reach_the_new_owner_of_a_promised_id() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let snapshot = world.snapshot()?;
    let report = run(&mut world, move |commands| {
        let (promised, snapshot) = (commands.spawn(A(1)), snapshot.clone());
        commands.queue(move |world| {
            world.restore(&snapshot)?;
            world.spawn(A(2)).map(|id| assert_eq!(id, promised))
        });
        commands.add_batch([(promised, B(1))]);
    })?;
    assert_eq!((report.rejected().len(), world.query::<&B>().iter().count()), (1, 0));
    Ok(())
}

#[test]
fn parallel_children_are_the_same_on_any_number_of_threads() -> ecs::Result<()> {
    system!(
        #[parallel]
        fn breed(entity: Entity, a: &A, mut commands: ParCommands) {
            if a.0.is_multiple_of(3) {
                commands.entity(entity).kill();
            }
            commands.spawn_child(entity, B(a.0));
            commands.entity(entity).add_if_absent((A(0), B(1))).with_child(()).add(B(2)).remove::<A>();
        }
    );
    let count = size(3_000, 30);
    let outcome = |threads| -> ecs::Result<_> {
        let mut world = EntityManager::new();
        world.spawn_batch((0..count as u32).map(A))?;
        Schedule::new().add_system(breed).threads(threads).run(&mut world)?;
        Ok(dump(&world))
    };
    assert_eq!(outcome(1)?.len(), 2 * count);
    assert_eq!(outcome(1)?, outcome(4)?);
    Ok(())
}
