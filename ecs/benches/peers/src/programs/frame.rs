//! `frame_*`: a battle in space, in a steady state.
//!
//! Half of the entities are ships, a quarter turrets and a quarter shots. A frame runs ten systems, in the
//! order of the functions from [`aim`] to [`redraw`]. Spawning, killing, adding and removing wait for its end.

use super::unit;
use crate::data::{hash, mix};
use crate::harness::{Case, case};

/// Frames between two shots of a ship.
const RELOAD: u32 = 64;
/// Frames until a shot hits.
const FLIGHT: u32 = 32;
/// Frames for which a ship that was hit cannot steer.
pub const STUN: u32 = 16;
/// Frames before the first that is timed: enough for shots to fly, and for most ships to have changed table.
const WARM_UP: u32 = 2 * RELOAD;
pub const FULL_HEALTH: u32 = 100;
const ARENA: f32 = 500.0;

components! {
    pub struct Position { pub x: f32, pub y: f32, pub z: f32 }
    pub struct Velocity { pub x: f32, pub y: f32, pub z: f32 }
    /// The direction from a ship to its target.
    pub struct Aim { x: f32, y: f32, z: f32 }
    pub struct Gun { cooldown: u32 }
    /// `ecs` has its own, because it has to ask for tracking.
    pub struct Health(pub u32);
    pub struct HealthBar { width: f32, colour: u32 }
    /// The frames that are left of it.
    pub struct Stunned(pub u32);
    /// The frames that a shot has left.
    pub struct Fuse(pub u32);
    /// Where a turret is on its ship.
    pub struct Mount { x: f32, y: f32, z: f32 }
    /// Where a turret is in the arena.
    pub struct Placed { x: f32, y: f32, z: f32 }
}

/// Looks up the ship's target.
#[inline]
pub fn aim(own: &Position, aim: &mut Aim, target: &Position) {
    let (x, y, z) = (target.x - own.x, target.y - own.y, target.z - own.z);
    let scale = 1.0 / (x * x + y * y + z * z + 0.01).sqrt();
    *aim = Aim { x: x * scale, y: y * scale, z: z * scale };
}

/// For ships that are not stunned.
#[inline]
pub fn steer(v: &mut Velocity, aim: &Aim) {
    const THRUST: f32 = 0.02;
    const TOP_SPEED: f32 = 2.0;
    v.x += aim.x * THRUST;
    v.y += aim.y * THRUST;
    v.z += aim.z * THRUST;
    let speed = (v.x * v.x + v.y * v.y + v.z * v.z).sqrt();
    if speed > TOP_SPEED {
        let scale = TOP_SPEED / speed;
        v.x *= scale;
        v.y *= scale;
        v.z *= scale;
    }
}

/// For ships and shots.
#[inline]
pub fn advance(p: &mut Position, v: &Velocity) {
    p.x += v.x;
    p.y += v.y;
    p.z += v.z;
}

/// For ships.
#[inline]
pub fn bounce(p: &Position, v: &mut Velocity) {
    let inwards = |at: f32, speed: &mut f32| {
        if at < 0.0 {
            *speed = speed.abs();
        } else if at > ARENA {
            *speed = -speed.abs();
        }
    };
    inwards(p.x, &mut v.x);
    inwards(p.y, &mut v.y);
    inwards(p.z, &mut v.z);
}

/// Returns the shot, if the ship fires. It is to be spawned with the id of the ship's target.
#[inline]
pub fn shoot(gun: &mut Gun, p: &Position, aim: &Aim) -> Option<(Position, Velocity, Fuse)> {
    count_down(&mut gun.cooldown).then(|| {
        gun.cooldown = RELOAD;
        (*p, Velocity { x: aim.x * 8.0, y: aim.y * 8.0, z: aim.z * 8.0 }, Fuse(FLIGHT))
    })
}

/// Two systems. A [`Fuse`] that runs out kills its shot and sends a hit event; [`Stunned`] is removed.
#[inline]
pub fn count_down(frames: &mut u32) -> bool {
    *frames -= 1;
    *frames == 0
}

/// For each hit event, after which the ship gets [`Stunned`]. A wreck is repaired on the spot.
#[inline]
pub fn take_hit(health: &mut u32) {
    *health = health.checked_sub(7).unwrap_or(FULL_HEALTH);
}

/// Looks up the turret's parent.
#[inline]
pub fn follow(mount: &Mount, placed: &mut Placed, parent: &Position) {
    *placed = Placed { x: parent.x + mount.x, y: parent.y + mount.y, z: parent.z + mount.z };
}

/// For ships whose health has changed.
#[inline]
pub fn redraw(health: u32, bar: &mut HealthBar) {
    let colour = if health < FULL_HEALTH / 4 { 0xff_00_00 } else { 0x00_ff_00 };
    *bar = HealthBar { width: health as f32 / FULL_HEALTH as f32, colour };
}

/// A ship, but for its health, which is full, and its target.
pub type Ship = (Position, Velocity, Aim, Gun, HealthBar);
pub type Turret = (Mount, Placed);

/// One library's world and systems.
pub trait Battle: 'static {
    type Id: Copy;
    fn spawn_ship(&mut self, ship: Ship) -> Self::Id;
    fn spawn_turret(&mut self, turret: Turret, parent: Self::Id);
    fn set_target(&mut self, ship: Self::Id, target: Self::Id);
    fn frame(&mut self);
    /// The sum of [`hash_ship`], [`hash_shot`] and [`hash_turret`] over all entities.
    fn checksum(&mut self) -> u64;
}

/// Fills an empty world so that it has `n` entities once the shots fly, and runs it until then.
pub fn battle_case<B: Battle>(n: usize, mut battle: B) -> Case {
    let spawn = |i: usize| {
        let [x, y, z] = [0, 1, 2].map(|axis| unit(i, axis) * ARENA);
        let position = Position { x, y, z };
        let [x, y, z] = [3, 4, 5].map(|axis| unit(i, axis) * 3.0 - 1.5);
        let gun = Gun { cooldown: 1 + (unit(i, 6) * RELOAD as f32) as u32 };
        let mut bar = HealthBar { width: 0.0, colour: 0 };
        redraw(FULL_HEALTH, &mut bar);
        let ship =
            battle.spawn_ship((position, Velocity { x, y, z }, Aim { x: 1.0, y: 0.0, z: 0.0 }, gun, bar));
        if i.is_multiple_of(2) {
            battle.spawn_turret(
                (Mount { x: unit(i, 7), y: 1.0, z: 0.0 }, Placed { x: 0.0, y: 0.0, z: 0.0 }),
                ship,
            );
        }
        ship
    };
    let ships: Vec<_> = (0..n / 2).map(spawn).collect();
    for (i, &ship) in ships.iter().enumerate() {
        let other = i + 1 + (mix(i as u64) % (ships.len() as u64 - 1)) as usize;
        battle.set_target(ship, ships[other % ships.len()]);
    }
    (0..WARM_UP).for_each(|_| battle.frame());
    case(battle, B::frame, B::checksum)
}

pub fn hash_ship(
    ship: (&Position, &Velocity, &Aim, &Gun, &HealthBar),
    health: u32,
    stunned: Option<&Stunned>,
) -> u64 {
    let (p, v, aim, gun, bar) = ship;
    let counts = [gun.cooldown, bar.colour, health, stunned.map_or(0, |stunned| stunned.0)].map(|n| n as f32);
    hash(&[p.x, p.y, p.z, v.x, v.y, v.z, aim.x, aim.y, aim.z, bar.width]) ^ hash(&counts)
}

pub fn hash_shot((p, v, fuse): (&Position, &Velocity, &Fuse)) -> u64 {
    hash(&[p.x, p.y, p.z, v.x, v.y, v.z, fuse.0 as f32])
}

pub fn hash_turret((mount, placed): (&Mount, &Placed)) -> u64 {
    hash(&[mount.x, placed.x, placed.y, placed.z])
}
