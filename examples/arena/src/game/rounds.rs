//! The course of a match: setting the field, counting down, and keeping the score.

use std::time::Duration;

use ecs::app::prelude::*;
use ecs_ggrs::Inputs;
use glam::{Vec2, vec2};
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::motion::{Facing, Pillar, Position, Radius, carry};
use super::prefabs::Prefabs;
use super::ships::Hull;
use super::{Part, Side};

pub const ROUNDS_TO_WIN: u32 = 5;
const COUNTDOWN: Duration = Duration::from_millis(2_100);
const AFTERMATH: Duration = Duration::from_millis(2_200);
const START: Vec2 = vec2(-480.0, 0.0);

/// The `x`, `y` and radius of pillars. Each has a twin across the centre, so that the field is fair.
const LAYOUTS: [&[[f32; 3]]; 4] = [
    &[[-290.0, -110.0, 56.0], [-210.0, 170.0, 36.0], [0.0, -130.0, 30.0]],
    &[[0.0, 0.0, 70.0], [-330.0, -170.0, 40.0], [-330.0, 170.0, 40.0]],
    &[[-340.0, 0.0, 34.0], [-170.0, -160.0, 34.0], [-170.0, 160.0, 34.0], [0.0, 0.0, 34.0]],
    &[[-130.0, 40.0, 64.0], [-380.0, -140.0, 30.0], [-60.0, -220.0, 30.0], [-360.0, 200.0, 44.0]],
];

#[derive(States, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Menu,
    Countdown,
    Fight,
    RoundOver,
    MatchOver,
}

#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    /// From 1.
    pub round: u32,
    pub wins: [u32; 2],
    /// Who won the last round. Nobody wins a draw.
    pub winner: Option<Side>,
    /// Who has asked for another match.
    pub ready: [bool; 2],
}

/// Ends a stage after a while.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Deadline {
    pub timer: Timer,
    next: Stage,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Score>()
        .add_system(OnEnter(Stage::Menu), (clear_field, reset_score))
        .add_system(OnEnter(Stage::Countdown), (clear_field, set_field, carry).chain())
        .add_system(OnEnter(Stage::RoundOver), award_round)
        .add_system(OnExit(Stage::MatchOver), reset_score)
        .add_system(FixedUpdate, meet_deadline.in_set(Part::Judge))
        .add_system(FixedUpdate, watch_fight.run_if(in_state(Stage::Fight)).in_set(Part::Judge))
        .add_system(FixedUpdate, await_rematch.run_if(in_state(Stage::MatchOver)).in_set(Part::Judge));
}

system!(
    /// Children die with their parents. Prefabs are disabled, so no system sees them.
    fn clear_field(entity: Entity, _: With<Position>, _: Unlinked<ChildOf>, mut commands: Commands) {
        commands.kill_entity(entity);
    }

    fn reset_score(mut score: ResMut<Score>) {
        *score = Score::default();
    }

    fn set_field(mut score: ResMut<Score>, prefabs: Res<Prefabs>, mut commands: Commands) {
        for &[x, y, radius] in LAYOUTS[score.round as usize % LAYOUTS.len()] {
            let at = vec2(x, y);
            commands.spawn((Pillar, Position(at), Radius(radius)));
            if at != Vec2::ZERO {
                commands.spawn((Pillar, Position(-at), Radius(radius)));
            }
        }
        for (side, at) in [(Side::Blue, START), (Side::Orange, -START)] {
            let ship = commands.clone_tree(prefabs.ship);
            commands.entity(ship).add((side, Position(at), Facing(-at.normalize())));
        }
        score.round += 1;
        commands.spawn((
            Deadline { timer: Timer::once(COUNTDOWN), next: Stage::Fight },
            Scoped(Stage::Countdown),
        ));
    }

    fn meet_deadline(deadline: &mut Deadline, time: Res<Time>, mut commands: Commands) {
        if deadline.timer.tick(time.delta()).is_finished() {
            commands.set_state(deadline.next);
        }
    }

    fn watch_fight(ships: Query<&Hull>, mut commands: Commands) {
        if ships.count() < 2 {
            commands.set_state(Stage::RoundOver);
        }
    }

    fn award_round(
        survivor: Option<Single<&Side, With<Hull>>>,
        mut score: ResMut<Score>,
        mut commands: Commands,
    ) {
        score.winner = survivor.map(|side| **side);
        if let Some(winner) = score.winner {
            score.wins[winner.player()] += 1;
        }
        let next = if score.wins.contains(&ROUNDS_TO_WIN) { Stage::MatchOver } else { Stage::Countdown };
        commands.spawn((Deadline { timer: Timer::once(AFTERMATH), next }, Scoped(Stage::RoundOver)));
    }

    fn await_rematch(inputs: Res<Inputs<Input>>, mut score: ResMut<Score>, mut commands: Commands) {
        for (player, ready) in score.ready.iter_mut().enumerate() {
            *ready |= inputs.get(player).ready;
        }
        if score.ready == [true; 2] {
            commands.set_state(Stage::Countdown);
        }
    }
);
