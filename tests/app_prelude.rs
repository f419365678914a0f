//! A game that imports `ecs::app::prelude` alone, and the calls that its plugins make.

use std::rc::Rc;
use std::time::Duration;

use ecs::app::prelude::*;

#[derive(States, Clone, Debug, PartialEq)]
enum Mode {
    Menu,
    Playing,
}

#[derive(SystemSet)]
struct Physics;

#[derive(Phase)]
struct Late;

#[derive(Component, Clone)]
struct Health(u32);

#[derive(Component, Clone)]
#[component(deref)]
struct Position(i32);

#[derive(Component)]
struct Collider;

#[derive(Component)]
struct Player;

#[derive(QueryFilter)]
struct Solid(With<Collider>, Without<Player>);

#[derive(Event)]
#[event(bubbles = ChildOf)]
struct Damage(u32);

#[derive(Resource, Default)]
#[resource(track)]
struct Bodies(Vec<Entity>);

impl Bodies {
    fn add(&mut self, entity: Entity, _: &Collider) {
        self.0.push(entity);
    }
}

struct Screen(Rc<str>);

system!(
    fn load_level(mut commands: Commands) {
        commands.spawn((Position(5), Collider));
    }

    fn spawn_player(mut commands: Commands) {
        commands.spawn((Player, Position(0), Health(9), Scoped(Mode::Playing)));
    }

    fn steer(mut player: Single<&mut Position, With<Player>>) {
        player.0 += 4;
    }

    fn integrate(position: &mut Position, _: With<Player>) {
        **position += 1;
    }

    fn collide(
        walls: Query<&Position, Solid>,
        player: Option<Single<(Entity, &Position), With<Player>>>,
        mut commands: Commands,
    ) {
        let Some((player, at)) = player.map(Single::into_inner) else { return };
        if walls.iter().any(|wall| wall.0 == at.0) {
            commands.entity(player).trigger(Damage(2));
        }
    }

    fn draw(mut screen: NonSendMut<Screen>, mode: Res<State<Mode>>, time: Res<Time>) {
        screen.0 = format!("{:?} {}", **mode, time.steps()).into();
    }

    #[observer]
    fn hurt(mut hit: On<Damage>, health: &mut Health) {
        health.0 -= hit.0;
        hit.stop();
    }

    #[observer]
    fn attach(added: OnAdd<Collider>, collider: &Collider, mut bodies: ResMut<Bodies>) {
        bodies.add(added.entity(), collider);
    }
);

fn physics(app: &mut App) {
    app.init_resource::<Bodies>().observe(attach).observe(hurt);
    app.add_system(FixedUpdate, (integrate, collide).in_set(Physics));
}

fn window(app: &mut App) {
    app.insert_non_send(Screen("".into()));
}

#[test]
fn the_prelude_is_enough_for_a_game() -> ecs::Result<()> {
    let mut app = App::new();
    app.add_plugin(physics)
        .add_plugin(window)
        .add_state(Mode::Menu)
        .add_phase_after(Late, Render)
        .add_system(Startup, load_level)
        .add_system(OnEnter(Mode::Playing), spawn_player)
        .add_system(FixedUpdate, steer.before(Physics).run_if(in_state(Mode::Playing)))
        .add_system(Render, draw);
    app.world_mut().set_state(Mode::Playing)?;
    app.update(Duration::from_millis(20))?;
    app.step()?;

    let world = app.world();
    let (position, health) = world.query::<(&Position, &Health)>().single()?;
    assert_eq!((position.0, health.0, world.get_resource::<Bodies>()?.0.len()), (10, 7, 1));
    assert_eq!(&*world.get_non_send::<Screen>()?.0, "Playing 1");
    Ok(())
}

#[test]
fn init_resource_keeps_the_value_that_is_there() -> ecs::Result<()> {
    let mut app = App::new();
    app.insert_resource(Bodies(vec![Entity::DEAD])).add_plugin(physics);
    assert_eq!(app.world().get_resource::<Bodies>()?.0, [Entity::DEAD]);
    Ok(())
}

#[test]
fn replacing_the_value_of_another_thread_is_a_mistake() {
    let elsewhere = std::thread::spawn(|| {
        let mut world = EntityManager::new();
        world.insert_non_send(()).unwrap();
        world
    });
    let error = App::with_world(elsewhere.join().unwrap()).insert_non_send(()).check().unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(ecs::app::AppError::NonSendRefused { .. })), "{error}");
}

#[test]
fn ordering_against_another_phase_says_so() {
    let mut app = App::new();
    app.add_system(FixedUpdate, integrate).add_system(Update, steer.after(integrate));
    assert!(app.check().unwrap_err().to_string().ends_with("both must be in one phase"));
}

#[test]
fn a_prefab_is_one_expression_and_only_its_copies_are_observed() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Bodies::default());
    world.observe(attach)?;
    world.run(system!(|mut commands: Commands| {
        commands.spawn_tree(Health(3)).with_child(Position(0)).with_child((Collider, Disabled)).disable();
    }))?;
    assert_eq!(world.query::<&Disabled>().count(), 3);
    assert!(world.get_resource::<Bodies>()?.0.is_empty());

    let prefab = world.query::<Entity>().filter::<(With<Health>, With<Disabled>)>().single()?;
    world.clone_tree(prefab)?;
    assert_eq!(world.get_resource::<Bodies>()?.0, [world.query::<Entity>().filter::<Solid>().single()?]);

    world.run(system!(move |mut commands: Commands| _ = commands.entity(prefab).enable()))?;
    assert_eq!(world.query::<&Disabled>().count(), 0);
    Ok(())
}

#[test]
fn parallel_entity_commands_trigger_enable_and_disable_in_order() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.observe(hurt)?;
    let orc = world.spawn(Health(9))?;
    world.run(system!(
        #[parallel]
        |entity: Entity, mut commands: ParCommands| {
            commands.entity(entity).disable().trigger(Damage(1)).enable().trigger(Damage(2));
        }
    ))?;
    assert_eq!(world.query::<&Health>().get(orc)?.0, 7);
    Ok(())
}
