//! The menu, and the way back to it.

use arena::bot::{Bots, Skill};
use arena::game::Side;
use arena::game::pickups::Prize;
use arena::game::rounds::{ROUNDS_TO_WIN, Stage};
use arena::net::{self, Connection};
use ecs::app::prelude::*;
use glam::{Vec2, vec2};
use macroquad::input::{KeyCode, is_key_pressed};

use super::pen::{Pen, Stroke, corners};
use super::scene::seconds;
use super::{Layer, palette, shapes};

const KEYS: [(&str, &str); 3] =
    [("WASD", "move"), ("mouse or arrows", "fire. shots bounce"), ("space", "dash: ram, or return a shot")];

/// The game ends when there is one.
#[derive(Resource)]
#[resource(transient)]
pub struct Quit;

/// Which of [`Skill::ALL`] is chosen.
#[derive(Resource, Debug)]
#[resource(transient)]
struct Choice(usize);

pub fn plugin(app: &mut App) {
    app.insert_resource(Choice(1))
        .add_system(Update, (choose.run_if(is_open), escape))
        .add_system(Render, (draw_title, draw_choice, draw_help).run_if(is_open).in_set(Layer::Menu));
}

system!(
    /// A message about a network game comes first.
    fn is_open(stage: Res<State<Stage>>, connection: Option<Res<Connection>>) -> bool {
        *stage == Stage::Menu && connection.is_none()
    }

    fn choose(mut choice: ResMut<Choice>, mut bots: ResMut<Bots>, _: NonSend<Pen>, mut commands: Commands) {
        if is_key_pressed(KeyCode::Left) || is_key_pressed(KeyCode::A) {
            choice.0 = choice.0.saturating_sub(1);
        }
        if is_key_pressed(KeyCode::Right) || is_key_pressed(KeyCode::D) {
            choice.0 = (choice.0 + 1).min(Skill::ALL.len() - 1);
        }
        if is_key_pressed(KeyCode::Enter) || is_key_pressed(KeyCode::Space) {
            bots.0 = [None, Some(Skill::ALL[choice.0])];
            commands.set_state(Stage::Countdown);
        }
    }

    fn escape(
        stage: Res<State<Stage>>,
        connection: Option<Res<Connection>>,
        _: NonSend<Pen>,
        mut commands: Commands,
    ) {
        if !is_key_pressed(KeyCode::Escape) {
            return;
        }
        if connection.is_some() {
            net::hang_up(&mut commands);
        } else if *stage == Stage::Menu {
            commands.insert_resource(Quit);
        }
        commands.set_state(Stage::Menu);
    }

    fn draw_title(time: Res<Time>, mut pen: NonSendMut<Pen>) {
        pen.glow(vec2(0.0, -190.0), 330.0, palette::WALL.with_alpha(0.3));
        pen.text("arena", vec2(0.0, -200.0), 92.0, palette::WALL);
        pen.text(
            &format!("first to {ROUNDS_TO_WIN} rounds. stay inside the ring"),
            vec2(0.0, -116.0),
            12.0,
            palette::DIM,
        );
        for (side, x) in [(Side::Blue, -1.0), (Side::Orange, 1.0)] {
            let sway = (seconds(&time) * 1.3).sin() * x;
            let at = vec2(370.0 * x, -200.0 + 14.0 * sway);
            shapes::ship(&mut pen, at, vec2(-x, -0.12 * sway) * 2.0, palette::of_side(side));
        }
    }

    fn draw_choice(choice: Res<Choice>, time: Res<Time>, mut pen: NonSendMut<Pen>) {
        for (index, skill) in Skill::ALL.iter().enumerate() {
            let at = vec2(230.0 * (index as f32 - 1.0), -36.0);
            if index == choice.0 {
                let colour = palette::of_side(Side::Orange);
                pen.outline(&corners(at, vec2(102.0, 28.0)), Stroke::neon(colour, 2.0));
                pen.text(skill.name, at, 21.0, colour);
            } else {
                pen.text(skill.name, at, 17.0, palette::DIM);
            }
        }
        let pulse = 0.8 + 0.2 * (seconds(&time) * 4.0).sin();
        pen.text(
            "< > opponent    enter play    esc quit",
            Vec2::Y * 32.0,
            14.0,
            palette::TEXT.with_alpha(pulse),
        );
    }

    fn draw_help(time: Res<Time>, mut pen: NonSendMut<Pen>) {
        for (column, ((keys, deed), prize)) in KEYS.into_iter().zip(Prize::ALL).enumerate() {
            let x = 340.0 * (column as f32 - 1.0);
            pen.text(keys, vec2(x, 116.0), 15.0, palette::of_side(Side::Blue));
            pen.text(deed, vec2(x, 144.0), 11.0, palette::DIM);
            let gift = match prize {
                Prize::Repair => "mends the hull",
                Prize::Wings => "two more guns",
                Prize::Guard => "orbs that stop shots",
            };
            shapes::pickup(&mut pen, vec2(x, 220.0), prize, seconds(&time));
            pen.text(gift, vec2(x, 264.0), 11.0, palette::DIM);
        }
        pen.text(
            "two players:  arena --host 7000   and   arena --join address:7000",
            vec2(0.0, 348.0),
            10.0,
            palette::DIM,
        );
    }
);
