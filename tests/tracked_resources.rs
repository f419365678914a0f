//! `#[resource(track)]`: `is_changed` and `resource_changed`.

mod common;

use common::*;
use ecs::prelude::*;
use ecs::{Format, resource_changed};
use serde::{Deserialize, Serialize};

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(track)]
struct Score(u32);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Redraws(u32);

impl Redraws {
    fn is_changed(&self) -> u32 {
        self.0 + 7
    }
}

#[derive(Component)]
struct Coin(u32);

system!(
    fn redraw(mut redraws: ResMut<Redraws>) {
        redraws.0 += 1;
    }

    fn write(mut score: ResMut<Score>) {
        score.0 += 1;
    }

    fn only_read(score: ResMut<Score>) {
        assert!(score.0 < 100);
    }

    fn unwrap(score: Option<ResMut<Score>>) {
        _ = score.map(ResMut::into_inner);
    }

    fn collect(coin: &Coin, mut score: ResMut<Score>) {
        if coin.0 > 0 {
            score.0 += coin.0;
        }
    }

    fn queue(mut commands: Commands) {
        commands.insert_resource(Score(0));
    }
);

fn new_world() -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Score(0));
    world.insert_resource(Redraws(0));
    world
}

fn sees_change(world: &mut EntityManager) -> bool {
    world.insert_resource(Redraws(0));
    world.run(redraw.run_if(resource_changed::<Score>)).unwrap();
    world.get_resource::<Redraws>().unwrap().0 == 1
}

#[test]
fn each_route_to_a_mutable_borrow_is_seen_once() {
    type Route = (bool, fn(&mut EntityManager));
    let routes: [Route; 12] = [
        (true, |world| _ = world.insert_resource(Score(1))),
        (true, |world| _ = world.get_resource_mut::<Score>()),
        (true, |world| _ = world.get_resource_or_insert_with(|| Score(1))),
        (true, |world| _ = world.with_resource(|world, _: &mut Score| assert!(!sees_change(world)))),
        (true, |world| _ = world.run(write)),
        (true, |world| _ = world.run(unwrap)),
        (true, |world| _ = world.run(queue)),
        (true, |world| _ = world.spawn(Coin(1)).and_then(|_| world.run(collect))),
        (false, |world| _ = world.spawn(Coin(0)).and_then(|_| world.run(collect))),
        (false, |world| _ = world.run(only_read)),
        (false, |world| _ = world.get_resource::<Score>()),
        (false, |world| _ = world.remove_resource::<Score>()),
    ];
    for (index, (changes, route)) in routes.into_iter().enumerate() {
        let mut world = new_world();
        assert!(sees_change(&mut world), "to a first run it is new");
        route(&mut world);
        assert_eq!([sees_change(&mut world), sees_change(&mut world)], [changes, false], "route {index}");
    }
}

#[test]
fn system_does_not_see_its_own_write_in_its_next_run() -> ecs::Result<()> {
    system!(
        fn bump(mut score: ResMut<Score>, mut log: ResMut<Log>) {
            log.note(score.is_changed());
            score.0 += 1;
            assert!(score.is_changed());
        }
    );
    let mut world = logging_world();
    world.insert_resource(Score(0));
    world.run(bump)?;
    world.run(bump)?;
    world.run((write, bump))?;
    assert_eq!(take_log(&mut world), ["true", "false", "true"]);
    Ok(())
}

#[test]
fn change_rolls_back_and_a_loaded_resource_is_new() -> ecs::Result<()> {
    let mut world = new_world();
    assert!(sees_change(&mut world));
    let seen = world.snapshot()?;
    world.run(write)?;
    let unseen = world.snapshot()?;
    for (snapshot, expected) in [(&seen, false), (&unseen, true), (&unseen, true), (&seen, false)] {
        world.restore(snapshot)?;
        assert_eq!(sees_change(&mut world), expected);
    }
    let mut save = Vec::new();
    world.save(&mut save, Format::Binary)?;
    world.load_from(&save[..])?;
    assert_eq!([sees_change(&mut world), sees_change(&mut world)], [true, false]);
    Ok(())
}

#[test]
fn changes_are_the_same_on_any_number_of_threads() -> ecs::Result<()> {
    fn work() {
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
    system!(
        fn sometimes(mut score: ResMut<Score>, mut runs: Local<u32>) {
            *runs += 1;
            if runs.is_multiple_of(3) {
                score.0 += 1;
            }
        }

        fn note(score: Res<Score>, mut log: ResMut<Log>) {
            work();
            log.note(u8::from(score.is_changed()));
        }

        fn count(score: Res<Score>, mut redraws: ResMut<Redraws>) {
            work();
            redraws.0 += u32::from(score.is_changed());
        }
    );
    for threads in [1, 3] {
        let (mut world, mut schedule) = (new_world(), Schedule::new());
        world.insert_resource(Log::default());
        schedule.add_system((note, count, sometimes, note, count)).threads(threads);
        (0..7).try_for_each(|_| schedule.run(&mut world).map(drop))?;
        assert_eq!(take_log(&mut world).concat(), "11000110000110");
        assert_eq!(world.get_resource::<Redraws>()?.0, 6);
    }
    Ok(())
}

#[test]
fn untracked_resource_keeps_its_own_method_of_that_name() -> ecs::Result<()> {
    system!(
        fn ask(redraws: Res<Redraws>) {
            assert_eq!(redraws.is_changed(), 7);
        }

        fn ask_mutably(redraws: ResMut<Redraws>) {
            assert_eq!(redraws.is_changed(), 7);
        }
    );
    new_world().run((ask, ask_mutably)).map(drop)
}
