//! A game in which every input leaves a mark, and entities with outside handles come and go.

use std::time::Duration;

use ecs::app::prelude::*;
use ecs_ggrs::{Inputs, LocalInputs, ReadInputs, Rollback};
use serde::{Deserialize, Serialize};

use crate::Net;

pub const STEP: Duration = Duration::from_millis(10);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Total(pub u64);

/// Has the first player seen the second leave?
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Abandoned(pub bool);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Age(pub u8);

#[derive(Component)]
#[component(transient, on_remove = close)]
pub struct Handle;

/// What has happened on this machine, whatever was undone.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Outside {
    pub open_handles: usize,
    pub reads: Vec<u64>,
    pub first_runs: Vec<u64>,
    pub oversteps: Vec<f32>,
}

pub fn outside(app: &App) -> &Outside {
    app.world().get_resource().unwrap()
}

fn close(_: &Handle, hook: &mut Hook) {
    hook.commands()
        .queue(|world| world.get_resource_mut::<Outside>().map(|outside| outside.open_handles -= 1));
}

/// It depends only on the player and the step, so every run of the game is the same.
fn script(player: usize, step: u64) -> u8 {
    fastrand::Rng::with_seed(step / 3 * 8 + player as u64).u8(..4)
}

system!(
    fn read(mut local: ResMut<LocalInputs<u8>>, time: Res<Time>, mut outside: ResMut<Outside>) {
        outside.reads.push(time.steps());
        local.iter_mut().for_each(|(player, input)| *input = script(player, time.steps()));
    }

    fn play(
        inputs: Res<Inputs<u8>>,
        mut total: ResMut<Total>,
        mut left: ResMut<Abandoned>,
        mut commands: Commands,
    ) {
        left.0 = inputs.has_left(1);
        for input in (0..3).map(|player| inputs.get(player)) {
            total.0 = total.0.wrapping_mul(31).wrapping_add(input.into());
            if input == 3 {
                commands.spawn(Age(0));
            }
        }
    }

    fn age(entity: Entity, age: &mut Age, mut commands: Commands) {
        age.0 += 1;
        if age.0 == 5 {
            commands.kill_entity(entity);
        }
    }

    fn note_run(inputs: Res<Inputs<u8>>, time: Res<Time>, mut outside: ResMut<Outside>) {
        if !inputs.is_rerun() {
            outside.first_runs.push(time.steps());
        }
    }

    fn open(
        entity: Entity,
        _: With<Age>,
        _: Without<Handle>,
        mut outside: ResMut<Outside>,
        mut commands: Commands,
    ) {
        outside.open_handles += 1;
        commands.add_component(entity, Handle);
    }

    fn draw(time: Res<Time>, mut outside: ResMut<Outside>) {
        outside.oversteps.push(time.overstep());
    }
);

pub fn game() -> App {
    game_of(2)
}

pub fn game_of(players: usize) -> App {
    let mut app = App::new();
    app.set_fixed_step(STEP).add_plugin(Rollback::<Net>::new(players));
    app.init_resource::<Total>().init_resource::<Abandoned>().init_resource::<Outside>();
    app.add_system(ReadInputs, read).add_system(FixedUpdate, (play, age, note_run));
    app.add_system(Update, open).add_system(Render, draw);
    app
}

/// The digest of the game when it is played on one machine.
pub fn reference(players: usize, steps: u64) -> ecs::Digest {
    let mut app = game_of(players);
    (0..steps).for_each(|_| drop(app.step().unwrap()));
    app.world().digest().unwrap()
}
