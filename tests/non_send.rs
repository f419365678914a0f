//! Values that stay on the thread that inserted them.

mod common;

use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use common::*;
use ecs::prelude::*;
use ecs::{Error, Format, NonSend, NonSendMut};

#[derive(Default)]
struct Window(Rc<Cell<u32>>);

struct Speaker(Rc<u32>);

system!(
    fn draw(window: NonSend<Window>) {
        thread::sleep(Duration::from_micros(200));
        window.0.set(window.0.get() + 1);
    }

    fn play(speaker: Option<NonSendMut<Speaker>>) {
        thread::sleep(Duration::from_micros(200));
        if let Some(mut speaker) = speaker {
            speaker.0 = Rc::new(*speaker.0 + 1);
        }
    }

    fn idle() {
        thread::sleep(Duration::from_micros(200));
    }
);

fn elsewhere(work: impl FnOnce() + Send) {
    thread::scope(|scope| scope.spawn(work).join()).unwrap();
}

#[test]
fn systems_that_take_one_stay_on_the_calling_thread() -> ecs::Result<()> {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.insert_non_send(Window::default())?;
    world.insert_non_send(Speaker(Rc::new(0)))?;
    schedule.add_system((idle, draw, play, idle, draw)).threads(3);
    (0..10).try_for_each(|_| schedule.run(&mut world).map(drop))?;
    assert_eq!((world.get_non_send::<Window>()?.0.get(), *world.get_non_send::<Speaker>()?.0), (20, 10));
    Ok(())
}

#[test]
fn missing_value_is_an_error_unless_it_is_optional() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.run(play)?;
    assert_mentions(&world.run(draw).unwrap_err().to_string(), &["draw", "`Window`", "insert_non_send"]);
    assert_fails!(world.get_non_send_mut::<Window>(), Error::MissingNonSend { .. });

    assert_eq!(world.insert_non_send(1_u8)?, None);
    *world.get_non_send_mut::<u8>()? += 1;
    assert_eq!(world.insert_non_send(5_u8)?, Some(2));
    assert_eq!([world.remove_non_send::<u8>()?, world.remove_non_send()?], [Some(5), None]);
    Ok(())
}

#[test]
fn each_use_on_another_thread_is_an_error_that_changes_nothing() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.insert_non_send(Window(Rc::new(Cell::new(3))))?;
    world.insert_non_send(Speaker(Rc::new(0)))?;
    elsewhere(|| {
        assert_fails!(world.get_non_send::<Window>(), Error::WrongThread { .. });
        assert_fails!(world.get_non_send_mut::<Window>(), Error::WrongThread { .. });
        assert_fails!(world.remove_non_send::<Window>(), Error::WrongThread { .. });
        assert_fails!(world.insert_non_send(Window::default()), Error::WrongThread { .. });
        assert_mentions(&world.run(draw).unwrap_err().to_string(), &["draw", "`Window`", "thread"]);
        assert_mentions(&world.run(play).unwrap_err().to_string(), &["play", "`Speaker`", "thread"]);
    });
    assert_eq!(world.get_non_send::<Window>()?.0.get(), 3);
    Ok(())
}

#[test]
fn value_is_dropped_only_on_its_own_thread() -> ecs::Result<()> {
    /// It owns no memory, so that the leak checker passes.
    struct Counted(PhantomData<Rc<()>>);
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Relaxed);
        }
    }
    static DROPS: AtomicU32 = AtomicU32::new(0);
    let [mut stays, mut leaves] = [EntityManager::new(), EntityManager::new()];
    stays.insert_non_send(Counted(PhantomData))?;
    leaves.insert_non_send(Counted(PhantomData))?;
    elsewhere(|| drop(leaves));
    assert_eq!(DROPS.load(Relaxed), 0);
    drop(stays);
    assert_eq!(DROPS.load(Relaxed), 1);
    Ok(())
}

#[test]
fn restore_and_load_keep_it_on_any_thread_and_copies_lack_it() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let checksum = world.checksum()?;
    world.insert_non_send(Window::default())?;
    let (snapshot, mut save) = (world.snapshot()?, Vec::new());
    world.save(&mut save, Format::Json)?;
    world.run(draw)?;
    elsewhere(|| {
        world.restore(&snapshot).unwrap();
        world.load_from(&save[..]).unwrap();
    });
    assert_eq!((world.get_non_send::<Window>()?.0.get(), world.checksum()?), (1, checksum));
    assert_fails!(world.try_clone()?.get_non_send::<Window>(), Error::MissingNonSend { .. });
    assert!(world.uncloneable_types().is_empty());
    Ok(())
}

#[test]
fn conflicts_are_found_on_the_real_types() -> ecs::Result<()> {
    type Alias = u8;
    system!(
        fn distinct(_a: NonSendMut<u8>, _b: NonSendMut<u16>) {}
        fn same(_a: NonSendMut<u8>, _b: NonSend<Alias>) {}
    );
    let mut world = EntityManager::new();
    world.insert_non_send(0_u8)?;
    world.insert_non_send(0_u16)?;
    world.run(distinct)?;
    assert_mentions(&assert_fails!(world.run(same), Error::Conflict { .. }), &["_a", "_b", "NonSendMut"]);
    Ok(())
}

#[test]
fn panic_in_its_drop_still_drops_the_others() -> ecs::Result<()> {
    let (mut world, census) = (EntityManager::new(), Census::default());
    world.insert_non_send(Rc::new(census.bomb()))?;
    world.insert_non_send((Rc::new(census.token()),))?;
    assert_blows_up(|| drop(world));
    assert_eq!(census.alive(), 0);
    Ok(())
}
