//! Running each step of an app twice.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ecs::app::AppError;
use ecs::app::prelude::*;
use ecs::reflect::Ran;
use ecs::{Error, OnAdd, Result};
use serde::{Deserialize, Serialize};

use crate::common::{assert_blows_up, assert_mentions, blow_up};
use crate::{Enemy, Health, ORIGIN, Position, Score};

/// Stands for a clock or a global generator: a restore leaves it as it is.
#[derive(Resource, Default)]
#[resource(transient)]
struct Outside(AtomicU32);

impl Outside {
    fn next(&self) -> u32 {
        self.0.fetch_add(1, Relaxed)
    }
}

#[derive(States, Clone, Debug, PartialEq)]
enum Round {
    Even,
    Odd,
}

#[derive(Event, Clone)]
struct Hit(u32);

system!(
    #[parallel]
    fn drift(at: &mut Position) {
        at.x += 0.25;
    }

    fn breed(mut count: Local<u32>, mut hits: EventWriter<Hit>, mut commands: Commands) {
        *count += 1;
        commands.spawn((ORIGIN, Health(*count % 5), Scoped(Round::Odd)));
        hits.send(Hit(*count));
        commands.set_state(if *count % 4 < 2 { Round::Even } else { Round::Odd });
    }

    fn tally(mut hits: EventReader<Hit>, changed: Res<State<Round>>, mut score: ResMut<Score>) {
        score.0 +=
            hits.read().map(|hit| hit.0 as usize).sum::<usize>() + usize::from(changed.get() == &Round::Odd);
    }

    fn reward(mut score: ResMut<Score>) {
        score.0 *= 2;
    }

    #[observer]
    fn adopt(on: OnAdd<Health>, mut seen: Local<u32>, mut commands: Commands) {
        *seen += 1;
        if seen.is_multiple_of(2) {
            commands.add_component(on.entity(), Enemy);
        }
    }

    fn jitter(at: &mut Position, _: With<Name>, outside: Res<Outside>) {
        at.y = outside.next() as f32;
    }
);

fn game() -> App {
    let mut app = App::new();
    app.add_state(Round::Even).insert_resource(Score(0)).init_resource::<Outside>().observe(adopt());
    app.add_system(FixedUpdate, (tally, drift, breed)).add_system(OnEnter(Round::Odd), reward);
    app.world_mut().spawn((Name::new("ball"), ORIGIN)).unwrap();
    app
}

/// The system and the message of the only failure of a checked step.
#[track_caller]
fn failure_of(app: &mut App) -> (String, String) {
    let Err(Error::TickFailed { report, .. }) = app.check_determinism(true).step() else {
        panic!("the step passed")
    };
    let [failure] = report.failures() else { panic!("{report}") };
    (failure.system().into(), failure.error().to_string())
}

#[test]
fn a_deterministic_app_passes_and_ends_as_it_would_unchecked() -> Result<()> {
    let (mut plain, mut checked) = (game(), game());
    checked.threads(2).check_determinism(true);
    for _ in 0..8 {
        plain.update(Duration::from_millis(40))?;
        checked.update(Duration::from_millis(40))?;
        assert_eq!(plain.world().diff(checked.world())?, []);
    }
    assert!(checked.world().get_resource::<Score>()?.0 > 200);
    Ok(())
}

#[test]
fn the_first_system_entity_and_field_are_named() -> Result<()> {
    system!(
        fn spread(at: &mut Position) {
            at.x += at.y;
        }
    );
    let mut app = game();
    app.check_determinism(true).step()?;
    let error = app.add_system(FixedUpdate, (jitter, spread)).step().unwrap_err();
    let Error::TickFailed { report, .. } = error else { panic!("{error}") };
    assert_eq!(
        report.to_string(),
        "system `jitter` failed: step 1 is not deterministic: two runs of it first differ after `jitter`\n  \
         entity 0v1 \"ball\", Position.y: 0.0 != 1.0"
    );
    let Some(AppError::Nondeterministic { step: 1, system, types, differences, .. }) =
        report.failures()[0].error().downcast_ref()
    else {
        panic!("{report}")
    };
    assert_eq!(
        (&**system, &types[..], differences[0].field()),
        ("jitter", &["Position".to_owned()][..], "y")
    );
    assert_eq!(app.world().get_resource::<Time>()?.steps(), 2);
    app.check_determinism(false).step().map(drop)
}

#[test]
fn commands_are_blamed_on_the_system_that_queued_them() {
    system!(
        fn lucky(outside: Res<Outside>, mut commands: Commands) {
            commands.spawn(Health(outside.next()));
        }

        fn fickle(outside: Res<Outside>, mut commands: Commands) {
            (0..outside.next()).for_each(|_| _ = commands.spawn(ORIGIN));
        }

        fn teeming(outside: Res<Outside>, mut commands: Commands) {
            (0..=outside.next()).for_each(|_| _ = commands.spawn(ORIGIN));
        }

        fn steady(mut commands: Commands) {
            commands.spawn(Enemy);
        }
    );
    let (system, message) = failure_of(game().add_system(FixedUpdate, (lucky, steady)));
    assert_eq!(system, "lucky");
    assert_mentions(&message, &["Health.0: 0 != 1"]);
    assert_eq!(failure_of(game().add_system(FixedUpdate, (fickle, steady))).0, "fickle");
    assert_eq!(failure_of(game().add_system(FixedUpdate, (teeming, steady))).0, "teeming");
}

#[test]
fn a_system_that_only_one_run_has_is_blamed() {
    system!(
        fn first_time(outside: Res<Outside>) -> bool {
            outside.next() == 0
        }

        fn second_time(outside: Res<Outside>) -> bool {
            outside.next() == 1
        }

        fn bonus(mut score: ResMut<Score>) {
            score.0 += 7;
        }
    );
    let (system, message) = failure_of(game().add_system(FixedUpdate, (bonus.run_if(first_time), reward)));
    assert_eq!(system, "bonus");
    assert_mentions(&message, &["Score.0: 7 != 0"]);
    let (system, message) = failure_of(game().add_system(FixedUpdate, (bonus.run_if(second_time), reward)));
    assert_eq!(system, "bonus");
    assert_mentions(&message, &["Score.0: 0 != 7"]);
}

#[test]
fn a_change_of_state_is_checked_with_its_step() -> Result<()> {
    let mut app = game();
    app.add_system(OnEnter(Round::Odd), jitter).check_determinism(true).step()?;
    assert_eq!(failure_of(&mut app).0, "jitter");
    Ok(())
}

#[test]
fn a_difference_that_the_step_itself_undoes_is_none() -> Result<()> {
    system!(
        fn flatten(at: &mut Position) {
            at.y = 0.0;
        }

        fn gamble(outside: Res<Outside>, mut score: ResMut<Score>) {
            score.0 = outside.next() as usize;
        }
    );
    let mut app = game();
    app.add_system(FixedUpdate, (jitter, flatten)).check_determinism(true).step()?;
    assert_eq!(failure_of(app.add_system(FixedUpdate, gamble)).0, "gamble");
    Ok(())
}

#[test]
fn state_that_a_restore_misses_is_found() {
    #[derive(Resource, Clone, Default, Serialize, Deserialize)]
    struct Shared {
        #[serde(serialize_with = "inner", skip_deserializing)]
        count: Arc<AtomicU32>,
    }

    fn inner<S: serde::Serializer>(value: &Arc<AtomicU32>, serializer: S) -> Result<S::Ok, S::Error> {
        AtomicU32::serialize(value, serializer)
    }

    system!(
        fn count(shared: Res<Shared>) {
            shared.count.fetch_add(1, Relaxed);
        }

        fn listen(mut device: ecs::NonSendMut<std::rc::Rc<usize>>, mut score: ResMut<Score>) {
            *device = (**device + 1).into();
            score.0 = **device;
        }
    );
    let (system, message) = failure_of(game().init_resource::<Shared>().add_system(FixedUpdate, count));
    assert_eq!(system, "count");
    assert_mentions(&message, &["`Shared`", "shares memory"]);
    assert_eq!(
        failure_of(game().insert_non_send(std::rc::Rc::new(0_usize)).add_system(FixedUpdate, listen)).0,
        "listen"
    );
}

#[test]
fn handles_of_the_first_run_are_released() -> Result<()> {
    #[derive(Component)]
    #[component(transient, on_remove = release)]
    struct Handle;

    fn release(_: &Handle, hook: &mut Hook) {
        hook.world().get_resource::<Outside>().unwrap().0.fetch_sub(1, Relaxed);
    }

    system!(
        fn acquire(outside: Res<Outside>, mut commands: Commands) {
            outside.next();
            commands.spawn(Handle);
        }
    );
    let mut app = game();
    app.add_system(FixedUpdate, acquire).check_determinism(true).update(Duration::from_millis(51))?;
    assert_eq!(app.world().query::<&Handle>().iter().count(), 3);
    assert_eq!(app.world().get_resource::<Outside>()?.next(), 3);
    Ok(())
}

#[test]
fn a_step_that_cannot_be_checked_runs_once_and_says_why() -> Result<()> {
    #[derive(Component, Clone)]
    struct Opaque(#[expect(dead_code)] u8);

    system!(
        fn hide(outside: Res<Outside>, mut commands: Commands) {
            commands.spawn(Opaque(outside.next() as u8));
        }
    );
    let mut app = game();
    app.add_system(FixedUpdate, hide);
    for _ in 0..2 {
        let (system, message) = failure_of(&mut app);
        assert_eq!(system, "(determinism check)");
        assert_mentions(&message, &["Opaque"]);
    }
    assert_eq!(app.world().get_resource::<Outside>()?.next(), 2);
    Ok(())
}

#[test]
fn a_step_may_freeze_the_manager_or_find_it_frozen() -> Result<()> {
    system!(
        fn pause(world: &mut EntityManager) {
            world.freeze();
        }
    );
    let (mut plain, mut checked) = (game(), game());
    for app in [&mut plain, checked.check_determinism(true)] {
        assert!(app.add_system(FixedUpdate, pause).step()?.skipped().is_empty());
        assert_eq!(app.step()?.skipped(), ["drift", "breed"]);
    }
    assert_eq!(plain.world().diff(checked.world())?, []);
    Ok(())
}

#[test]
fn the_managers_tracer_sees_one_run_and_survives_a_panic() -> Result<()> {
    system!(
        fn fail_once(outside: Res<Outside>) {
            if outside.next() == 0 {
                blow_up();
            }
        }
    );
    let (mut app, seen) = (App::new(), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    let tracer = move |ran: Ran<'_>, _: &EntityManager| log.lock().unwrap().push(ran.name().to_owned());
    app.world_mut().set_tracer(Some(Arc::new(tracer)));
    app.init_resource::<Outside>().add_system(FixedUpdate, (drift, fail_once)).check_determinism(true);
    assert_blows_up(|| app.step());
    app.step()?;
    assert_eq!(*seen.lock().unwrap(), ["drift", "fail_once"]);
    Ok(())
}
