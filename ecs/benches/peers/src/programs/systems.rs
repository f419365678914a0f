//! `systems_*`: seven small systems, in the order of the functions from [`walk`] to [`draw`], over six
//! components of 1 to 24 bytes. entt_programs.cpp has the same in C++.
//!
//! Every entity has a [`Body`]. Half are fighters, which have the other three components too. A quarter
//! are villagers, with no [`Damage`], and a quarter are barrels, which do not move.

use super::unit;
use crate::data::{hash, mix};

components! {
    #[repr(C)]
    pub struct Place { x: f32, y: f32 }
    #[repr(C)]
    pub struct Pace { x: f32, y: f32 }
    #[repr(C)]
    pub struct Brain { clock: f64, seed: u32, ticks: u32, is_alert: bool }
    #[repr(C)]
    pub struct Life { points: i32, most: i32, state: u32 }
    #[repr(C)]
    pub struct Damage { attack: i32, defence: i32 }
    #[repr(C)]
    pub struct Sprite { glyph: u8 }
}

const DT: f32 = 1.0 / 60.0;
const SIDE: usize = 64;
const SPAWNING: u32 = 0;
const ALIVE: u32 = 1;
const DEAD: u32 = 2;

/// Each cell adds up the glyphs that were drawn on it, so that their order does not matter.
#[repr(C)]
pub struct Screen([u32; SIDE * SIDE]);

impl Default for Screen {
    fn default() -> Self {
        Self([0; SIDE * SIDE])
    }
}

pub type Body = (Place, Life, Sprite);

/// The components of entity `i`.
pub fn creature(i: usize) -> (Body, Option<(Pace, Brain)>, Option<Damage>) {
    let below = |limit: u32, stream| (unit(i, stream) * limit as f32) as u32;
    let (kind, most) = (below(4, 0), 50 + below(50, 1) as i32);
    let place = Place { x: unit(i, 2) * SIDE as f32, y: unit(i, 3) * SIDE as f32 };
    let life = Life { points: 1 + below(50, 4) as i32, most, state: ALIVE };
    let pace = Pace { x: unit(i, 5) - 0.5, y: unit(i, 6) - 0.5 };
    let brain = Brain { clock: 0.0, seed: mix(i as u64) as u32 | 1, ticks: below(16, 7), is_alert: false };
    let damage = Damage { attack: below(8, 8) as i32, defence: below(4, 9) as i32 };
    (
        (place, life, Sprite { glyph: b' ' }),
        (kind != 0).then_some((pace, brain)),
        (kind != 1).then_some(damage),
    )
}

#[inline]
pub fn walk(place: &mut Place, pace: &Pace) {
    place.x += pace.x * DT;
    place.y += pace.y * DT;
}

#[inline]
pub fn think(brain: &mut Brain) {
    brain.clock += f64::from(DT);
    brain.ticks = brain.ticks.wrapping_add(1);
    brain.seed ^= brain.seed << 13;
    brain.seed ^= brain.seed >> 17;
    brain.seed ^= brain.seed << 5;
    brain.is_alert = !brain.is_alert;
}

/// Every 16th tick, it picks a new direction, with a pull towards the middle.
#[inline]
pub fn turn(place: &Place, pace: &mut Pace, brain: &Brain) {
    if brain.ticks.is_multiple_of(16) {
        pace.x = (brain.seed & 63) as f32 - place.x;
        pace.y = (brain.seed >> 6 & 63) as f32 - place.y;
    }
}

#[inline]
pub fn hurt(life: &mut Life, damage: &Damage) {
    let loss = damage.attack - damage.defence;
    if life.points > 0 && loss > 0 {
        life.points = (life.points - loss).max(0);
    }
}

#[inline]
pub fn revive(life: &mut Life) {
    if life.state == DEAD {
        (life.points, life.state) = (life.most, SPAWNING);
    } else if life.points == 0 {
        life.state = DEAD;
    } else {
        life.state = ALIVE;
    }
}

#[inline]
pub fn dress(sprite: &mut Sprite, life: &Life) {
    sprite.glyph = match life.state {
        SPAWNING => b'*',
        DEAD => b'+',
        _ if life.points * 4 < life.most => b'!',
        _ => b'@',
    };
}

#[inline]
pub fn draw(place: &Place, sprite: &Sprite, screen: &mut Screen) {
    let (x, y) = (place.x as i32 as usize, place.y as i32 as usize);
    if x < SIDE && y < SIDE {
        let cell = &mut screen.0[y * SIDE + x];
        *cell = cell.wrapping_add(sprite.glyph.into());
    }
}

/// A checksum is the sum of this, of [`hash_mover`] and of [`hash_screen`].
pub fn hash_body((place, life, sprite): (&Place, &Life, &Sprite)) -> u64 {
    hash(&[place.x, place.y, life.points as f32, life.state as f32, sprite.glyph.into()])
}

pub fn hash_mover((pace, brain): (&Pace, &Brain)) -> u64 {
    hash(&[
        pace.x,
        pace.y,
        brain.clock as f32,
        brain.seed as f32,
        brain.ticks as f32,
        u8::from(brain.is_alert).into(),
    ])
}

pub fn hash_screen(screen: &Screen) -> u64 {
    screen.0.iter().fold(0, |hash, &cell| mix(hash ^ u64::from(cell))) >> 32
}
