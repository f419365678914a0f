//! Turns keys and the mouse into the input of each seat that has no bot.

use arena::bot::Bots;
use arena::game::Side;
use arena::game::input::{Input, Stick};
use arena::game::motion::Position;
use arena::game::rounds::Stage;
use arena::game::ships::Hull;
use ecs::app::prelude::*;
use ecs_ggrs::{LocalInputs, ReadInputs};
use glam::{Vec2, vec2};
use macroquad::input::KeyCode::{A, D, Down, Enter, Left, Right, S, Space, Up, W};
use macroquad::input::{self, KeyCode, MouseButton};

use super::pen::{Pen, Stroke};
use super::{Layer, palette};

/// Arrow keys have eight directions, so they aim at the foe if the cosine to it is above this.
const AIM_HELP: f32 = 0.9;

#[derive(Resource, Debug, Default)]
#[resource(transient)]
struct Controls {
    /// The mouse aims from when it moves until an arrow key is pressed.
    mouse_aims: bool,
    /// What was pressed since the last step. A frame may have no step, and a short tap must not be lost.
    taps: Input,
}

pub fn plugin(app: &mut App) {
    app.insert_resource(Bots([None; 2]))
        .init_resource::<Controls>()
        .add_system(PreUpdate, note_taps)
        .add_system(ReadInputs, read_controls)
        .add_system(Render, draw_sight.run_unless(in_state(Stage::Menu)).in_set(Layer::Hud));
}

fn direction(keys: [KeyCode; 4]) -> Vec2 {
    let [up, left, down, right] =
        keys.map(|key| f32::from(input::is_key_down(key) || input::is_key_pressed(key)));
    vec2(right - left, down - up).normalize_or_zero()
}

system!(
    fn note_taps(mut controls: ResMut<Controls>, _: NonSend<Pen>) {
        let (clicked, arrows) =
            (input::is_mouse_button_pressed(MouseButton::Left), direction([Up, Left, Down, Right]));
        let moved = input::mouse_delta_position() != Vec2::ZERO;
        controls.mouse_aims = (controls.mouse_aims || clicked || moved) && arrows == Vec2::ZERO;
        controls.taps.fire |= clicked;
        controls.taps.dash |=
            input::is_key_pressed(Space) || input::is_mouse_button_pressed(MouseButton::Right);
        controls.taps.ready |= input::is_key_pressed(Enter);
    }

    fn read_controls(
        mut local: ResMut<LocalInputs<Input>>,
        mut controls: ResMut<Controls>,
        bots: Res<Bots>,
        ships: Query<(&Side, &Position), With<Hull>>,
        pen: NonSend<Pen>,
    ) {
        let Some((player, input)) = local.iter_mut().find(|(player, _)| bots.0[*player].is_none()) else {
            return;
        };
        let place = |side| ships.iter().find(|(own, _)| **own == side).map_or(Vec2::ZERO, |(_, at)| at.0);
        let (me, foe) = (place(Side::BOTH[player]), place(Side::BOTH[player].other()));
        let (arrows, taps) = (direction([Up, Left, Down, Right]), std::mem::take(&mut controls.taps));
        let aim = match arrows {
            _ if controls.mouse_aims => pen.mouse() - me,
            _ if arrows.dot((foe - me).normalize_or_zero()) > AIM_HELP => foe - me,
            _ => arrows,
        };
        *input = Input {
            steer: Stick::towards(direction([W, A, S, D])),
            aim: Stick::towards(aim),
            fire: taps.fire || arrows != Vec2::ZERO || input::is_mouse_button_down(MouseButton::Left),
            ..taps
        };
    }

    fn draw_sight(controls: Res<Controls>, mut pen: NonSendMut<Pen>) {
        if controls.mouse_aims {
            let at = pen.mouse();
            pen.circle(at, 9.0, Stroke::plain(palette::TEXT.with_alpha(0.6), 1.5));
        }
    }
);
