//! What rollback depends on: the same inputs give the same game.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use arena::game::ships::Hull;
use arena::game::weapons::{Battery, Shot};
use arena::net::{self, Connection, Line, Role, Settings, Status};
use ecs::Format;

use crate::*;

fn bots() -> App {
    fight([Some(Skill::VETERAN); 2])
}

system!(
    /// The mistake: a counter that is not in the manager.
    fn top_up(battery: &mut Battery) {
        static RUNS: AtomicU32 = AtomicU32::new(0);
        battery.charge = RUNS.fetch_add(1, Ordering::Relaxed);
    }

    fn cheat(hull: &mut Hull, time: Res<Time>) {
        hull.points += u32::from(time.steps() == 30);
    }
);

#[test]
fn every_type_rolls_back_and_is_saved() {
    let app = bots();
    assert_eq!((app.world().uncloneable_types(), app.world().unsaveable_types()), (vec![], vec![]));
}

#[test]
fn planted_non_determinism_is_reported_with_its_system_entity_and_field() {
    let mut app = bots();
    app.check_determinism(true);
    run(&mut app, 100);
    let ship = app.world().query::<(Entity, &Battery)>().iter().next().unwrap().0;
    let report = app.add_system(FixedUpdate, top_up).step().unwrap_err().to_string();
    for name in ["top_up", &ship.to_string(), "Battery.charge"] {
        assert!(report.contains(name), "{report}");
    }
}

#[test]
fn game_that_is_loaded_in_mid_round_goes_on_the_same() {
    let mut app = bots();
    run(&mut app, 300);
    while count::<Shot>(&app) == 0 {
        run(&mut app, 1);
    }
    assert_eq!(stage(&app), Stage::Fight);
    let saves = [Format::Json, Format::Binary].map(|format| {
        let mut bytes = Vec::new();
        app.world().save(&mut bytes, format).unwrap();
        bytes
    });
    run_until(&mut app, Stage::Countdown);
    for save in saves {
        let mut loaded = arena::new_app(Stage::Menu);
        loaded.world_mut().load_from(&save[..]).unwrap();
        run_until(&mut loaded, Stage::Countdown);
        assert_eq!(loaded.world().diff(app.world()).unwrap(), []);
        assert_eq!(loaded.world().digest().unwrap(), app.world().digest().unwrap());
    }
}

#[test]
fn threads_and_the_frame_rate_change_nothing() {
    let [mut stepped, mut threaded] = [bots(), bots()];
    run(stepped.threads(1), 300);
    threaded.threads(3);
    (0..200).for_each(|_| drop(threaded.update(Duration::from_millis(25)).unwrap()));
    assert_eq!(threaded.world().digest().unwrap(), stepped.world().digest().unwrap());
}

#[test]
fn peers_that_differ_are_told_in_which_type() {
    let (start, patience) = (Instant::now(), Duration::from_secs(120));
    let status = |app: &App| app.world().get_resource::<Connection>().unwrap().status.clone();
    let peer = |role| {
        let mut app = arena::new_app(Stage::Countdown);
        net::connect(&mut app, Settings { role, line: Line::default(), wait: patience, timeout: patience })
            .unwrap();
        app
    };
    let mut host = peer(Role::Host(([127, 0, 0, 1], 0).into()));
    let Status::Waiting(Role::Host(address)) = status(&host) else { panic!("it is not waiting") };
    host.add_system(FixedUpdate, cheat);
    let mut apps = [host, peer(Role::Guest(address))];
    while !apps.iter().all(|app| status(app).is_final()) && start.elapsed() < patience {
        apps.iter_mut().for_each(|app| drop(app.update(Duration::from_millis(17)).unwrap()));
    }
    for app in &apps {
        assert_eq!(status(app).to_string(), "the games differ after 31 steps, in `Hull`");
    }
}
