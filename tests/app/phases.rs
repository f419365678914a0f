//! Plugins, added phases, order within a phase, and the listings.

use super::*;

#[derive(Phase)]
struct Camera;

#[derive(Phase)]
enum Physics {
    Forces,
    Contacts,
}

#[derive(SystemSet)]
struct Early;

#[derive(SystemSet)]
struct Late;

#[derive(Component, Clone)]
struct Ball;

#[derive(Event, Clone)]
struct Ping;

system!(
    fn spawn_ball(mut commands: Commands) {
        commands.spawn(Ball);
    }

    fn see_ball(_: With<Ball>, mut trace: ResMut<Trace>) {
        trace.0.push("ball");
    }

    fn hear(mut pings: EventReader<Ping>, mut runs: Local<u32>, mut trace: ResMut<Trace>) {
        trace.0.extend(pings.read().map(|_| if *runs == 0 { "first" } else { "later" }));
        *runs += 1;
    }
);

#[test]
fn plugin_added_twice_counts_once_even_through_another() {
    fn a(app: &mut App) {
        app.add_plugin(B("inner")).add_system(Update, note("a"));
    }
    struct B(&'static str);
    impl Plugin for B {
        fn build(&self, app: &mut App) {
            app.add_plugin(a).add_system(Update, note(self.0));
        }
    }
    assert_eq!(frame(new_app().add_plugin(a).add_plugin(B("outer")).add_plugin(a), 0), "inner a");
}

#[test]
fn plugins_behind_pointers_of_one_type_are_told_apart() {
    fn a(app: &mut App) {
        app.add_system(Update, note("a"));
    }
    fn b(app: &mut App) {
        app.add_system(Render, note("b"));
    }
    let [pointer_a, pointer_b]: [fn(&mut App); 2] = [a, b];
    assert_eq!(frame(new_app().add_plugin(pointer_a).add_plugin(pointer_b).add_plugin(pointer_a), 0), "a b");

    type Boxed = Box<dyn Fn(&mut App)>;
    assert_eq!(frame(new_app().add_plugin(Box::new(a) as Boxed).add_plugin(Box::new(b) as Boxed), 0), "a b");
}

#[test]
fn added_phase_runs_beside_its_neighbour_and_as_often() {
    #[derive(Phase)]
    struct Assets;
    let mut app = new_app();
    app.add_system(Physics::Contacts, note("contacts")).add_system(Physics::Forces, note("forces"));
    app.add_system(Camera, note("camera")).add_system(Assets, note("assets"));
    app.add_system(FixedUpdate, note("fixed"))
        .add_system(Render, note("render"))
        .add_system(Startup, note("startup"));
    app.add_phase_before(Physics::Forces, Physics::Contacts).add_phase_after(Physics::Contacts, FixedUpdate);
    app.add_phase_before(Camera, Render).add_phase_before(Camera, Render).add_phase_before(Assets, Startup);
    assert_eq!(
        frame(&mut app, 20),
        "assets startup fixed forces contacts fixed forces contacts camera render"
    );
    app.step().unwrap();
    assert_eq!(trace(&mut app), "fixed forces contacts");
}

#[test]
fn phase_on_demand_runs_only_when_asked() {
    let mut app = app_with_modes();
    app.add_phase(Camera).add_system(Camera, (note("camera"), go_to(Mode::Over)));
    app.run_phase(Startup).unwrap();
    app.run_phase(Startup).unwrap();
    assert_eq!(frame(&mut app, 10), "startup +menu");
    app.run_phase(Camera).unwrap();
    assert_eq!(trace(&mut app), "camera -menu +over");
    assert!(
        app.run_phase(Physics::Forces).unwrap_err().to_string().contains("`Physics::Forces` was never added")
    );
    assert_eq!(frame(&mut app, 10), "");
}

#[test]
fn phase_without_one_place_is_refused() {
    assert!(refusal(app_with_modes().add_system(Camera, note(""))).contains("`Camera` was never added"));
    let twice = refusal(app_with_modes().add_phase_before(Camera, Render).add_phase_after(Camera, Render));
    assert!(twice.contains("`Camera` is given two different places"));
    assert!(refusal(app_with_modes().add_phase_after(Update, Render)).contains("`Update` is given two"));
    let looped = refusal(
        app_with_modes().add_phase_after(Camera, Physics::Forces).add_phase_after(Physics::Forces, Camera),
    );
    assert!(looped.contains("`Physics::Forces` is placed beside `Camera`"), "{looped}");
    assert!(refusal(app_with_modes().add_phase_after(Camera, Camera)).contains("no place itself"));
}

#[test]
fn system_ordered_after_another_sees_its_commands() {
    assert_eq!(frame(new_app().add_system(Update, (spawn_ball, see_ball)), 0), "");
    assert_eq!(frame(new_app().add_system(Update, spawn_ball).add_system(Render, see_ball), 0), "ball");
    assert_eq!(frame(new_app().add_system(Update, (spawn_ball, see_ball).chain()), 0), "ball");
    let mut app = new_app();
    app.add_system(Update, (see_ball.in_set(Late), spawn_ball.in_set(Early)))
        .order_sets(Update, (Early, Late));
    assert_eq!(frame(&mut app, 0), "ball");
}

#[test]
fn ordering_loop_across_plugins_is_refused_before_anything_runs() {
    let mut app = app_with_modes();
    app.add_plugin(|app: &mut App| {
        _ = app.add_system(OnExit(Mode::Over), spawn_ball.in_set(Early).after(Late))
    });
    app.add_plugin(|app: &mut App| {
        _ = app.add_system(OnExit(Mode::Over), see_ball.in_set(Late).after(Early))
    });
    let error = app.update(STEP).unwrap_err();
    assert!(matches!(error, ecs::Error::ScheduleCycle { .. }) && error.to_string().contains("see_ball"));
    assert_eq!((trace(&mut app), time(&app).steps()), (String::new(), 0));
}

#[test]
fn each_use_of_a_system_has_its_own_state() {
    let mut app = new_app();
    app.add_state(Mode::Menu).add_system(Update, (hear, hear)).add_system(Render, hear);
    app.add_system(OnEnter(Mode::Menu), hear)
        .add_system(OnExit(Mode::Menu), hear)
        .add_system(OnEnter(Mode::Over), hear);
    app.world_mut().send(Ping);
    app.world_mut().set_state(Mode::Over).unwrap();
    assert_eq!(frame(&mut app, 0), ["first"; 6].join(" "));
}

#[test]
fn system_added_after_the_first_frame_runs_in_the_next() {
    let mut app = new_app();
    frame(&mut app, 0);
    assert_eq!(frame(app.add_system(Update, note("late")), 0), "late");
}

#[test]
fn listing_graph_and_profile_cover_every_phase_with_systems() {
    let mut app = new_app();
    app.add_system(Render, see_ball.run_if(in_state(Mode::Menu))).add_state(Mode::Menu);
    assert!(app.profile().is_none());
    app.profiled().add_system(OnEnter(Mode::Menu), spawn_ball).add_system(FixedUpdate, hear);
    frame(&mut app, 30);

    let listing = app.to_string();
    let titles: Vec<_> = listing.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!(titles, ["FixedUpdate:", "Render:", "OnEnter(Mode::Menu):"]);
    assert!(listing.contains("2. see_ball (if in_state(Mode::Menu))"));
    assert_eq!(app.to_dot().matches("subgraph").count(), 3);
    let profile = app.profile().unwrap();
    let runs = |name| profile.timings().iter().find(|timing| timing.name() == name).unwrap().runs();
    assert_eq!(
        ["FixedUpdate: hear", "Render: see_ball", "OnEnter(Mode::Menu): spawn_ball"].map(runs),
        [3, 1, 1]
    );
}
