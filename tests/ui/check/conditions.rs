#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Resource)]
struct Score(u32);

system!(
    //~
    fn winning(score: ResMut<Score>) -> bool { true }
    //~
    fn queues(commands: Commands) -> bool { true }
    //~
    fn alive(health: &Health) -> bool { true }

    fn heal(health: &mut Health) {}
    fn playing() -> bool { true }
);

fn plain(health: &mut Health) {}

fn main() {
    let mut schedule = Schedule::new();
    schedule.add_system(heal.run_if(winning));
    //~
    schedule.add_system(heal.run_if(heal));
    //~
    schedule.add_system(playing);
    //~
    schedule.add_system(plain);
    //~
    schedule.add_system((heal, plain));
}
