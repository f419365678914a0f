//! Draws bursts, and shakes the view. Both follow from a burst's age, so the window keeps no particles.

use std::f32::consts::TAU;

use arena::game::Lifetime;
use arena::game::bursts::{Blast, Burst};
use arena::game::motion::Position;
use ecs::app::prelude::*;
use glam::{Vec2, vec2};

use super::pen::{Pen, Stroke};
use super::scene::seconds;
use super::{Layer, palette};

struct Look {
    sparks: u32,
    /// How far the fastest spark flies, and how far the shock wave does.
    reach: f32,
    wave: f32,
    shake: f32,
}

fn look(blast: Blast) -> Look {
    match blast {
        Blast::Spark => Look { sparks: 7, reach: 34.0, wave: 0.0, shake: 0.0 },
        Blast::Parry => Look { sparks: 12, reach: 70.0, wave: 64.0, shake: 3.0 },
        Blast::Hit => Look { sparks: 26, reach: 110.0, wave: 0.0, shake: 7.0 },
        Blast::Collect => Look { sparks: 14, reach: 60.0, wave: 80.0, shake: 0.0 },
        Blast::Wreck => Look { sparks: 110, reach: 340.0, wave: 300.0, shake: 20.0 },
    }
}

pub fn plugin(app: &mut App) {
    app.add_system(Render, (shake.in_set(Layer::Camera), draw_burst.in_set(Layer::Sparks)));
}

/// The share of its life that is left in this frame.
fn left(lifetime: &Lifetime, time: &Time) -> f32 {
    let remaining = lifetime.remaining().as_secs_f32() - time.overstep() / 60.0;
    (remaining / lifetime.duration().as_secs_f32()).max(0.0)
}

system!(
    fn shake(bursts: Query<(&Burst, &Lifetime)>, time: Res<Time>, mut pen: NonSendMut<Pen>) {
        let shakes = bursts.iter().map(|(burst, life)| look(burst.blast).shake * left(life, &time).powi(3));
        let now = seconds(&time);
        pen.shake = vec2((now * 83.0).sin(), (now * 67.0).cos()) * shakes.sum::<f32>();
    }

    fn draw_burst(
        burst: &Burst,
        at: &Position,
        lifetime: &Lifetime,
        time: Res<Time>,
        mut pen: NonSendMut<Pen>,
    ) {
        let (look, left) = (look(burst.blast), left(lifetime, &time));
        let (colour, spread) = (palette::of_side(burst.side), 1.0 - left.powi(3));
        pen.glow(at.0, look.reach * 1.3, colour.with_alpha(left * left));
        pen.glow(at.0, look.reach * 0.6, palette::TEXT.with_alpha(left.powi(4)));
        if look.wave > 0.0 {
            pen.circle(at.0, look.wave * spread, Stroke::neon(colour.with_alpha(left * left), 5.0 * left));
        }
        let mut dice = fastrand::Rng::with_seed(u64::from(at.x.to_bits()) << 32 | u64::from(at.y.to_bits()));
        for _ in 0..look.sparks {
            let flight = (Vec2::from_angle(dice.f32() * TAU) + burst.drift * 0.8)
                * look.reach
                * (0.15 + 0.85 * dice.f32());
            let head = at.0 + flight * spread;
            let stroke = Stroke::neon(colour.with_alpha(left), 1.0 + 1.5 * dice.f32() * left);
            pen.line(head, head - flight * spread * 0.3 * left * left, stroke);
        }
    }
);
