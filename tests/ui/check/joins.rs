use ecs::app::prelude::*;

#[derive(Component)]
struct Position(f32);
#[derive(Component)]
#[component(track)]
struct Global(f32);
#[derive(Component)]
struct Prey;
#[derive(Relation)]
#[relation(single)]
struct Hunts(u32);
#[derive(Relation)]
struct Likes;
#[derive(Relation)]
#[relation(single, acyclic)]
struct Follows;

system!(
    //~
    fn propagate(_global: &mut Global, _parent: Via<ChildOf, &Global>) {}

    //~
    fn chase(_at: &mut Position, _: Without<Prey>, _prey: Via<Hunts, (&Position, &Prey)>) {}

    //~
    fn nested(_far: Option<Above<ChildOf, Targets<Likes, &Position>>>, _at: &mut Position) {}

    //~
    fn in_one_query(_all: Query<(&mut Position, Via<Hunts, &Position>)>) {}

    //~
    fn in_another_query(_prey: Query<&mut Position, With<Prey>>, _hunters: Query<Via<Hunts, &Position>, Without<Prey>>) {}

    //~
    fn filter_on_changes(_global: &mut Global, _: Linked<Hunts, Changed<Global>>) {}

    #[top_down(ChildOf)]
    //~
    fn reaches_itself(_global: &mut Global, _siblings: Via<ChildOf, Sources<ChildOf, &Global>>) {}

    #[top_down(ChildOf)]
    //~
    fn other_relation(_global: &mut Global, _leader: Via<Follows, &Global>) {}

    #[top_down(ChildOf)]
    //~
    fn writes_in_a_query(_all: Query<&mut Global>, _parent: Via<ChildOf, &Global>) {}

    //~
    fn several_targets(_friend: Via<Likes, &Position>) {}

    //~
    fn untracked(_: Relinked<Hunts>) {}

    //~
    fn never(_prey: Via<Hunts, Entity>, _: Unlinked<Hunts>) {}

    //~
    fn no_target_can_pass(_: Linked<Hunts, (With<Prey>, Without<Prey>)>) {}

    //~
    fn selects_nothing(_children: Sources<ChildOf, Entity>) {}

    //~
    fn link_written_and_read(_prey: Via<Hunts, Entity>, _hunts: RelationsMut<Hunts>) {}

    #[parallel]
    //~
    fn link_written_on_threads(_at: &Position, _hunts: RelationsMut<Hunts>) {}

    //~
    #[top_down(Hunts)]
    fn may_loop(_at: &Position) {}

    #[parallel]
    //~
    #[top_down(ChildOf)]
    fn on_threads(_at: &Position) {}

    //~
    #[top_down(ChildOf)]
    fn runs_once(_all: Query<&Position>) {}

    //~
    #[top_down]
    fn no_relation(_at: &Position) {}
);

fn main() {}
