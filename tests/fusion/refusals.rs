//! Which groups are refused, and with what words.

use ecs::app::prelude::*;
use ecs::{Error, FusionProblem};

use crate::common::{assert_fails, assert_mentions};

#[derive(Component, Clone)]
struct Position(f32);

#[derive(Component)]
struct Speed(f32);

#[derive(Component)]
struct Wolf;

#[derive(Component)]
#[component(excludes(Speed))]
struct Tree;

#[derive(Component)]
struct Tag<T: Send + Sync + 'static>(T);

#[derive(Relation)]
#[relation(single)]
struct Hunts(u32);

#[derive(Resource)]
struct Wind(f32);

#[derive(Event)]
struct Howl;

impl Spatial for Position {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        [self.0, 0.0]
    }
}

system!(
    fn advance(position: &mut Position, speed: &Speed) {
        position.0 += speed.0;
    }
    fn move_sheep(_: &mut Position, _: Without<Wolf>) {}
    fn look(_: &Position) {}
    fn see_all(_: &mut Speed, _all: Query<&Position>) {}
    fn see_wolves(_: &mut Speed, _wolves: Query<&Position, With<Wolf>>) {}
    fn see_trees(_: &mut Speed, _trees: Query<&Position, With<Tree>>) {}
    fn see_the_wolf(_: &mut Speed, _wolf: Single<&Position, With<Wolf>>) {}
    fn push_all(_: &Speed, _all: Query<&mut Position>) {}
    fn chase(_: &mut Speed, _prey: Via<Hunts, &Position>) {}
    fn flock(_: &mut Speed, _near: Near<Position>) {}
    fn tire(_: &Wolf, _hunts: RelationsMut<Hunts>) {}
    fn drift(speed: &mut Speed, wind: Res<Wind>) {
        speed.0 += wind.0;
    }
    fn blow(_: &Wolf, _wind: ResMut<Wind>) {}
    fn howl(_: &Wolf, _howls: EventWriter<Howl>) {}
    fn breed(_: &Wolf, _commands: Commands) {}
    fn die(_: &Wolf, _commands: ParCommands) {}
    fn once(_all: Query<&Wolf>) {}
    fn survey(_: &Wolf, _world: &EntityManager) {}
    #[top_down(ChildOf)]
    fn inherit(_: &mut Speed) {}
    fn write_tag<T: Send + Sync + 'static>(_: &mut Tag<T>) {}
    fn read_tags<T: Send + Sync + 'static>(_: &Wolf, _tags: Query<&Tag<T>>) {}
);

/// Checks the problem, and the system, the other system and the type that the refusal names.
#[track_caller]
fn refused<M>(group: impl IntoSystem<M>, problem: FusionProblem, names: &[&str]) {
    let Err(error) = Schedule::new().add_system(group.fused()).check() else { panic!("it was accepted") };
    let Error::CannotFuse { refusal, .. } = &error else { panic!("another error came: {error}") };
    let named = [Some(refusal.system()), refusal.other(), refusal.type_name()];
    assert_eq!((refusal.problem(), Vec::from_iter(named.into_iter().flatten())), (problem, names.to_vec()));
    names.iter().for_each(|name| assert_mentions(&error.to_string(), &[&format!("`{name}`")]));
}

#[track_caller]
fn accepted<M>(pair: impl IntoSystem<M>) {
    let mut schedule = Schedule::new();
    schedule.add_system(pair.fused()).check().unwrap();
    assert_mentions(&schedule.to_string(), &["(fused, 2 of 2)"]);
}

#[test]
fn only_systems_that_go_through_rows_in_order_are_fused() {
    refused((advance, once), FusionProblem::RunsOnce, &["once"]);
    refused((survey, advance), FusionProblem::WholeManager, &["survey"]);
    refused((advance, inherit), FusionProblem::TopDown, &["inherit"]);
    fn reset(_: &mut EntityManager) {}
    refused((advance, reset), FusionProblem::WholeManager, &["reset"]);
}

#[test]
fn reaching_what_another_member_writes_is_refused_in_either_order() {
    use FusionProblem::OtherEntities;
    refused((advance, see_all), OtherEntities, &["see_all", "advance", "Position"]);
    refused((see_all, advance), OtherEntities, &["see_all", "advance", "Position"]);
    refused((see_the_wolf, advance), OtherEntities, &["see_the_wolf", "advance", "Position"]);
    refused((advance, look, chase), OtherEntities, &["chase", "advance", "Position"]);
    refused((chase, move_sheep), OtherEntities, &["chase", "move_sheep", "Position"]);
    refused((look, push_all), OtherEntities, &["push_all", "look", "Position"]);
    refused((push_all, see_all), OtherEntities, &["see_all", "push_all", "Position"]);
    refused((write_tag::<u8>, read_tags::<u8>), OtherEntities, &["read_tags", "write_tag", "Tag"]);
}

#[test]
fn members_that_cannot_meet_on_an_entity_are_accepted() {
    accepted((move_sheep, see_wolves));
    accepted((see_the_wolf, move_sheep));
    accepted((advance, see_trees));
    accepted((write_tag::<u8>, read_tags::<u16>));
    accepted((see_all, chase));
}

#[test]
fn near_may_come_before_a_writer_but_not_after() {
    accepted((flock, advance));
    refused((advance, flock), FusionProblem::Near, &["flock", "advance", "Position"]);
}

#[test]
fn resources_links_and_queues_have_one_user_if_written() {
    accepted((drift, drift));
    accepted((blow, howl));
    refused((drift, blow), FusionProblem::Shared, &["blow", "drift", "Wind"]);
    refused((blow, blow), FusionProblem::Shared, &["blow", "blow", "Wind"]);
    refused((chase, tire), FusionProblem::Shared, &["tire", "chase", "Hunts"]);
    refused((howl, howl), FusionProblem::Events, &["howl", "howl", "Howl"]);
    refused((breed, breed), FusionProblem::Commands, &["breed", "breed", "Commands"]);
    accepted((die, breed));
    accepted((die, die));
}

#[test]
fn a_refused_schedule_runs_nothing() {
    let mut world = EntityManager::new();
    let wolf = world.spawn((Position(0.0), Speed(1.0))).unwrap();
    world.relate(wolf, Hunts(1), wolf).unwrap();
    assert_fails!(world.run((advance, (advance, see_all).fused())), Error::CannotFuse { .. });
    assert_eq!(world.get_component::<Position>(wolf).unwrap().0, 0.0);
    assert_eq!(world.get_relation::<Hunts>(wolf, wolf).unwrap().0, 1);

    let mut app = App::new();
    app.add_system(Update, (advance, see_all).fused());
    assert_mentions(&app.check().unwrap_err().to_string(), &["`see_all` and `advance` cannot be fused"]);
}
