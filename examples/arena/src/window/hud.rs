//! Words and gauges: the score, the ships' condition, the countdown, and news of the other player.

use arena::bot::Bots;
use arena::game::Side;
use arena::game::motion::FIELD;
use arena::game::rounds::{Deadline, ROUNDS_TO_WIN, Score, Stage};
use arena::game::ships::{Engine, FULL_HULL, Hull, RECHARGE_STEPS};
use arena::game::weapons::{Battery, FULL_CHARGE, SHOT_COST};
use arena::net::{Connection, Net, Status};
use ecs::app::prelude::*;
use ecs_ggrs::Session;
use glam::{Vec2, vec2};
use macroquad::color::Color;

use super::pen::{Pen, Stroke, corners};
use super::{Layer, font, palette};

const TOP: f32 = -FIELD.y - 44.0;
const BOTTOM: f32 = FIELD.y + 28.0;
const KEYS: &str = "WASD move    mouse or arrows fire    space dash    esc menu";

pub fn plugin(app: &mut App) {
    let in_a_match = (draw_score, draw_gauges, draw_footer, announce.run_if(is_under_way));
    app.add_system(Render, (steady, in_a_match.run_unless(in_state(Stage::Menu))).in_set(Layer::Hud))
        .add_system(Render, draw_status.after(Layer::Menu));
}

/// Who plays which side.
#[derive(SystemParam)]
struct Seats<'w> {
    bots: Res<'w, Bots>,
    connection: Option<Res<'w, Connection>>,
}

impl Seats<'_> {
    fn own(&self) -> Side {
        self.connection.as_ref().map_or(Side::Blue, |connection| connection.side)
    }

    fn name(&self, side: Side) -> &'static str {
        if side == self.own() {
            "you"
        } else {
            self.bots.0[side.player()].map_or("rival", |skill| skill.name)
        }
    }

    fn wins(&self, side: Side) -> String {
        format!("{} {}", self.name(side), if side == self.own() { "win" } else { "wins" })
    }
}

/// A point of the top bar, which is mirrored for orange.
fn in_bar(side: Side, x: f32, y: f32) -> Vec2 {
    vec2(if side == Side::Blue { -x } else { x }, TOP + y)
}

/// A row of `cells` bars, of which `filled` are lit.
fn gauge(pen: &mut Pen, [from, to]: [Vec2; 2], cells: u32, filled: f32, width: f32, colour: Color) {
    let cell = (to - from) / cells as f32;
    let bar = cell - cell.normalize() * (width + 4.0);
    for index in 0..cells {
        let (start, share) = (from + cell * index as f32, filled - index as f32);
        pen.line(start, start + bar, Stroke::plain(palette::GRID, width));
        if share > 0.0 {
            let colour = if share < 1.0 { colour.with_alpha(0.4) } else { colour };
            pen.line(start, start + bar * share.min(1.0), Stroke::plain(colour, width));
        }
    }
}

fn banner(pen: &mut Pen, y: f32, title: &str, note: &str, colour: Color) {
    pen.fill(corners(vec2(0.0, y), vec2(FIELD.x - 2.0, 62.0)), palette::NIGHT.with_alpha(0.8));
    pen.text(title, vec2(0.0, y - 16.0), (1_120.0 / font::width(title)).min(38.0), colour);
    pen.text(note, vec2(0.0, y + 34.0), 13.0, palette::TEXT);
}

system!(
    fn is_under_way(connection: Option<Res<Connection>>) -> bool {
        connection.is_none_or(|connection| connection.status == Status::Playing)
    }

    fn steady(mut pen: NonSendMut<Pen>) {
        pen.shake = Vec2::ZERO;
    }

    fn draw_score(score: Res<Score>, seats: Seats, mut pen: NonSendMut<Pen>) {
        pen.text("round", vec2(0.0, TOP - 18.0), 9.0, palette::DIM);
        pen.text(&score.round.to_string(), vec2(0.0, TOP + 8.0), 22.0, palette::TEXT);
        for side in Side::BOTH {
            let (name, colour) = (seats.name(side), palette::of_side(side));
            pen.text(name, in_bar(side, 54.0 + font::width(name) * 6.5, -14.0), 13.0, colour);
            for win in 0..ROUNDS_TO_WIN {
                let at = in_bar(side, 61.0 + 22.0 * win as f32, 12.0);
                pen.circle(at, 7.0, Stroke::plain(colour.with_alpha(0.5), 1.2));
                if win < score.wins[side.player()] {
                    pen.glow(at, 26.0, colour);
                    pen.disc(at, 6.5, colour);
                }
            }
        }
    }

    fn draw_gauges(&side: &Side, hull: &Hull, battery: &Battery, engine: &Engine, mut pen: NonSendMut<Pen>) {
        let colour = if hull.points == 1 { palette::DANGER } else { palette::of_side(side) };
        let span = |from, to, y| [in_bar(side, from, y), in_bar(side, to, y)];
        let (shots, dash) =
            (battery.charge as f32 / SHOT_COST as f32, 1.0 - engine.recharge as f32 / RECHARGE_STEPS as f32);
        gauge(&mut pen, span(540.0, 240.0, -12.0), FULL_HULL, hull.points as f32, 13.0, colour);
        gauge(&mut pen, span(543.0, 403.0, 14.0), FULL_CHARGE / SHOT_COST, shots, 6.0, palette::TEXT);
        gauge(&mut pen, span(345.0, 243.0, 14.0), 1, dash, 6.0, palette::TEXT);
        for (label, x, y) in [("hull", 580.0, -12.0), ("guns", 580.0, 14.0), ("dash", 376.0, 14.0)] {
            pen.text(label, in_bar(side, x, y), 9.0, palette::DIM);
        }
    }

    fn draw_footer(session: Option<Res<Session<Net>>>, seats: Seats, mut pen: NonSendMut<Pen>) {
        pen.text(KEYS, vec2(0.0, BOTTOM), 10.0, palette::DIM);
        if let Some(ping) = session.and_then(|session| session.ping(seats.own().other().player())) {
            pen.text(&format!("ping {} ms", ping.as_millis()), vec2(540.0, BOTTOM), 10.0, palette::DIM);
        }
    }

    fn announce(
        stage: Res<State<Stage>>,
        score: Res<Score>,
        deadline: Option<Single<&Deadline>>,
        seats: Seats,
        mut pen: NonSendMut<Pen>,
    ) {
        let passed = deadline.map_or(1.0, |deadline| deadline.timer.fraction());
        let (verdict, colour) = match score.winner {
            Some(side) => (seats.wins(side), palette::of_side(side)),
            None => ("draw".into(), palette::TEXT),
        };
        match stage.get() {
            Stage::Countdown => {
                let (count, left) = (3 - (passed * 3.0) as u32, 1.0 - (passed * 3.0).fract());
                pen.disc(Vec2::ZERO, 78.0, palette::NIGHT.with_alpha(0.92));
                pen.arc(Vec2::ZERO, 78.0, passed..1.0, Stroke::neon(palette::TEXT, 2.0));
                pen.text(&count.to_string(), Vec2::ZERO, 56.0 + 24.0 * left * left, palette::TEXT);
                if score.wins.contains(&(ROUNDS_TO_WIN - 1)) {
                    pen.text("match point", vec2(0.0, -270.0), 24.0, palette::DANGER);
                }
                let own = vec2(in_bar(seats.own(), 480.0, 0.0).x, 52.0);
                pen.text("you", own, 13.0, palette::of_side(seats.own()));
            }
            // The explosion comes first.
            Stage::RoundOver if passed > 0.3 => {
                let [blue, orange] = score.wins;
                banner(&mut pen, 0.0, &verdict, &format!("{blue} - {orange}"), colour);
            }
            Stage::MatchOver => {
                let is_ready = score.ready[seats.own().player()];
                let note = if is_ready { "waiting for your rival" } else { "enter play again    esc menu" };
                banner(&mut pen, 0.0, &format!("{verdict} the match"), note, colour);
            }
            _ => {}
        }
    }

    fn draw_status(connection: Option<Res<Connection>>, mut pen: NonSendMut<Pen>) {
        if let Some(connection) = connection.filter(|connection| connection.status != Status::Playing) {
            let colour = if connection.status.is_final() { palette::DANGER } else { palette::TEXT };
            banner(&mut pen, 0.0, &connection.status.to_string(), "esc menu", colour);
        }
    }
);
