//! Safe programs that would be undefined behaviour if one of the library's guards were missing.
//! They mean most under the sanitizers. Those that must not compile are in `tests/ui`.

use std::mem;

use ecs::prelude::*;
use ecs::{Error, QueryMut, QueryRef, Result};

#[derive(Component, Clone, Debug, PartialEq)]
struct Text(String);

#[derive(Component, Clone)]
#[component(sparse, track)]
struct Note(String);

#[derive(Component, Clone)]
#[component(clone)]
struct Wrapper<T>(T);

#[derive(Resource, Clone)]
struct Title(String);

#[derive(Event, Clone)]
struct Line(String);

fn text(text: &str) -> Text {
    Text(text.into())
}

fn texts(world: &EntityManager) -> Vec<&str> {
    assert_eq!(world.check_invariants(), Ok(()));
    world.get_all_components_of_type::<Text>().map(|text| &*text.0).collect()
}

#[test]
fn owned_types_and_views_cross_threads() {
    fn send<T: Send>() {}
    fn share<T: Send + Sync>() {}
    share::<(EntityManager, Snapshot, BoxedComponent, Error, EventCursor<Line>)>();
    share::<(ComponentRef, ComponentMut, MetaEntity, MetaEntityRef)>();
    share::<(Query<&mut Text>, QueryRef<&Text>, QueryMut<&mut Text>)>();
    send::<Schedule>();
}

#[test]
fn command_that_is_not_sync_can_be_queued() -> Result<()> {
    system!(
        fn queue(mut commands: Commands) {
            let cell = std::cell::RefCell::new(text("queued"));
            commands.queue(move |world| world.spawn(cell.into_inner()).map(drop));
        }
    );
    let mut world = EntityManager::new();
    world.run(queue)?;
    assert_eq!(texts(&world), ["queued"]);
    Ok(())
}

#[test]
fn subtype_of_a_component_is_another_component() -> Result<()> {
    type AnyBorrow = Wrapper<for<'a> fn(&'a u8) -> u8>;
    type OnlyStatic = Wrapper<fn(&'static u8) -> u8>;
    let mut world = EntityManager::new();
    let entity = world.spawn::<OnlyStatic>(Wrapper(|byte| *byte))?;
    assert!(!world.has_component::<AnyBorrow>(entity));
    assert_eq!(world.query::<&AnyBorrow>().count(), 0);
    let listed = world.get_all_components_on_entity(entity)?.next().unwrap();
    assert!(listed.downcast::<AnyBorrow>().is_none());
    assert_eq!((listed.downcast::<OnlyStatic>().unwrap().0)(&7), 7);
    Ok(())
}

#[test]
fn aliasing_that_the_compiler_cannot_see_is_refused_before_anything_runs() -> Result<()> {
    system!(
        fn twice(_: &mut Wrapper<u8>, _: Query<&Wrapper<u8>>) {
            unreachable!("it aliases");
        }
    );
    let mut world = EntityManager::new();
    world.spawn((Wrapper(1u8), Wrapper(2u16)))?;
    // A refusal must not be remembered as a pass.
    for _ in 0..2 {
        assert!(matches!(world.run(twice), Err(Error::Conflict { .. })));
        assert!(matches!(world.query_mut::<(&mut Wrapper<u8>, &Wrapper<u8>)>(), Err(Error::Conflict { .. })));
        assert!(matches!(world.spawn((Wrapper(1u8), Wrapper(2u8))), Err(Error::Conflict { .. })));
    }
    assert_eq!(world.query_mut::<(&mut Wrapper<u8>, &Wrapper<u16>)>()?.count(), 1);
    Ok(())
}

#[test]
fn rule_met_late_turns_off_the_shortcuts_that_would_break_it() -> Result<()> {
    #[derive(Component)]
    #[component(excludes(Text))]
    struct Mute;

    let mut world = EntityManager::new();
    let entity = world.spawn(text("first"))?;
    for _ in 0..2 {
        world.remove_component::<Text>(entity)?;
        world.add_component(entity, text("again"))?;
    }
    let mute = world.spawn(Mute)?;
    assert!(matches!(world.add_component(entity, Mute), Err(Error::Excluded { .. })));
    assert!(matches!(world.add_component(mute, text("no")), Err(Error::Excluded { .. })));
    assert_eq!(texts(&world), ["again"]);
    Ok(())
}

#[test]
#[expect(clippy::forget_non_drop, reason = "they must stay safe to forget if they gain a `Drop`")]
fn forgotten_views_and_iterators_leave_the_manager_usable() -> Result<()> {
    system!(
        fn forget(mut query: Query<Mut<Note>>, mut lines: EventReader<Line>, mut commands: Commands) {
            let mut notes = query.iter_mut();
            notes.next().unwrap().0.push('!');
            mem::forget(notes);
            let mut unread = lines.read();
            assert_eq!(unread.next().unwrap().0, "line");
            mem::forget(unread);
            commands.spawn(text("spawned"));
            mem::forget(commands);
        }
    );
    let mut world = EntityManager::new();
    let entity = world.spawn(Note("note".into()))?;
    world.send(Line("line".into()));
    mem::forget(world.query_mut::<&mut Note>()?);
    mem::forget(world.meta(entity)?);
    world.run(forget)?;
    world.run(forget)?;
    assert_eq!(world.get_component::<Note>(entity)?.0, "note!!");
    assert_eq!(texts(&world), ["spawned"; 2]);
    Ok(())
}

#[test]
fn system_that_replaces_the_manager_keeps_its_state_and_rebinds_the_others() -> Result<()> {
    system!(
        fn replace(world: &mut EntityManager, mut kept: Local<String>) -> Result<()> {
            kept.push('a');
            *world = EntityManager::new();
            kept.push('b');
            world.spawn(text(&kept)).map(drop)
        }

        fn append(text: &mut Text, mut kept: Local<String>, mut lines: EventWriter<Line>) {
            kept.push('c');
            text.0 += &kept;
            lines.send(Line(kept.clone()));
        }
    );
    let mut world = EntityManager::new();
    let mut schedule = Schedule::new();
    schedule.add_system((append, replace, append));
    schedule.run(&mut world)?;
    schedule.run(&mut world)?;
    assert_eq!(texts(&world), ["ababc"]);
    Ok(())
}

#[test]
fn ids_promised_by_a_replaced_manager_are_not_spawned_in_its_successor() -> Result<()> {
    system!(
        fn queue(mut commands: Commands) {
            commands.queue(|world| {
                *world = EntityManager::new();
                let gone = world.spawn(text("gone"))?;
                world.kill_entity(gone)
            });
            let promised = commands.spawn(text("promised"));
            commands.add_component(promised, Note("note".into()));
        }
    );
    let mut world = EntityManager::new();
    assert_eq!(world.run(queue)?.rejected().len(), 2);
    world.spawn_batch([text("a"), text("b")])?;
    assert_eq!(texts(&world), ["a", "b"]);
    Ok(())
}

#[test]
fn hook_can_replace_the_manager_in_the_middle_of_a_call() -> Result<()> {
    #[derive(Component)]
    #[component(on_add = replace)]
    struct Trap;

    fn replace(_: &Trap, hook: &mut Hook) {
        hook.commands().queue(|world| *world = EntityManager::new());
        hook.commands().spawn(text("promised"));
    }

    let mut world = EntityManager::new();
    world.spawn_batch([(Trap, text("a")), (Trap, text("b"))])?;
    world.spawn(text("after"))?;
    assert_eq!(texts(&world), ["after"]);
    Ok(())
}

#[test]
fn lent_resource_outlives_the_manager_that_lent_it() -> Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Title("lent".into()));
    world.with_resource(|world, title: &mut Title| {
        *world = EntityManager::new();
        title.0 += " and back";
    })?;
    assert_eq!(world.get_resource::<Title>()?.0, "lent and back");
    Ok(())
}

#[test]
fn restore_from_a_manager_with_other_tables_keeps_the_shortcuts_right() -> Result<()> {
    let (mut world, mut other) = (EntityManager::new(), EntityManager::new());
    world.spawn(text("replaced"))?;
    other.spawn((Wrapper(1u64), text("wrapped")))?;
    other.spawn(text("plain"))?;
    world.restore(&other.snapshot()?)?;
    drop(other);
    world.spawn(text("new"))?;
    assert_eq!(texts(&world), ["plain", "new", "wrapped"]);
    Ok(())
}

#[test]
fn sizes_that_overflow_are_errors() -> Result<()> {
    #[derive(Component)]
    struct Nothing;

    let mut world = EntityManager::new();
    world.spawn((text("kept"), Note("kept".into())))?;
    for count in [usize::MAX, usize::MAX / 8 + 1, isize::MAX as usize, (1 << 26) + 1] {
        assert!(matches!(world.reserve::<Text>(count), Err(Error::Capacity { .. })));
        assert!(matches!(world.reserve::<Note>(count), Err(Error::Capacity { .. })));
        assert!(matches!(world.reserve::<Nothing>(count), Err(Error::Capacity { .. })));
        assert!(matches!(world.reserve::<()>(count), Err(Error::Capacity { .. })));
    }
    assert_eq!(texts(&world), ["kept"]);
    Ok(())
}

#[test]
fn batch_takes_nothing_from_an_iterator_after_its_end() -> Result<()> {
    /// It claims the largest size, and goes on after `None`.
    struct Unruly(u32);

    impl Iterator for Unruly {
        type Item = Text;

        fn next(&mut self) -> Option<Text> {
            self.0 += 1;
            (self.0 != 6).then(|| Text(self.0.to_string()))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (usize::MAX, Some(0))
        }
    }

    let mut world = EntityManager::new();
    assert_eq!(world.spawn_batch(Unruly(0))?.len(), 5);
    assert_eq!(texts(&world), ["1", "2", "3", "4", "5"]);
    Ok(())
}

#[test]
fn items_of_one_pass_can_be_held_together() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch([text("a"), text("b")])?;
    world.spawn((text("c"), Wrapper(0u8)))?;
    let mut held = Vec::new();
    world.query_mut::<&mut Text>()?.for_each(|text| held.push(text));
    held.into_iter().rev().for_each(|text| text.0.push('!'));
    assert_eq!(texts(&world), ["a!", "b!", "c!"]);
    Ok(())
}

#[test]
fn a_narrowed_query_does_not_reach_what_another_query_borrows() -> Result<()> {
    system!(
        fn overwrite(
            kept: ecs::Single<&Text, With<Note>>,
            mut rest: Query<(Entity, &mut Text), Without<Note>>,
            all: Query<Entity>,
        ) {
            let held = kept.0.as_str();
            let mut narrowed = rest.narrow::<&mut Text>();
            narrowed.for_each(|other| *other = text("first"));
            narrowed.slices_mut().flatten().for_each(|other| *other = text("second"));
            narrowed.iter_sorted_by_key_mut(|other| other.0.clone()).for_each(|other| *other = text("third"));
            narrowed.for_each_many_mut(all.iter().chain(&all), |other| other.0.push('!'));
            assert_eq!(held, "kept");
        }
    );
    let mut world = EntityManager::new();
    world.spawn(text("before"))?;
    world.spawn((text("kept"), Note(String::new())))?;
    world.spawn(text("after"))?;
    world.run(overwrite)?;
    assert_eq!(texts(&world), ["third!!", "kept", "third!!"]);
    Ok(())
}
