//! Components of each shape, and a world of them that can be set to each version of the loop.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs::prelude::*;
use ecs::{InstructionSet, Tiling};
use glam::{Quat, Vec2, Vec3, Vec3A, Vec4};

use crate::common::Dice;

/// The fewest rows for which a system chooses a version, and the rows in a tile.
pub const LONG_RUN: usize = 256;
pub const TILE: usize = 64;

#[derive(Component, Clone, Copy)]
pub struct Mass(pub f32);

#[derive(Component, Clone, Copy)]
pub struct Flat(pub Vec2);

#[derive(Component, Clone, Copy)]
pub struct Position(pub Vec3);

#[derive(Component, Clone, Copy)]
#[component(track)]
pub struct Velocity(pub [f32; 3]);

#[derive(Component, Clone, Copy)]
pub struct Colour(pub Vec4);

#[derive(Component, Clone, Copy)]
pub struct Facing(pub Quat);

#[derive(Component, Clone, Copy)]
pub struct Aligned(pub Vec3A);

/// It has no derive of the library's.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: f32,
    pub high: f32,
}

/// It has padding, a niche and lanes that are no floats.
#[derive(Component, Clone, Copy)]
pub struct Mixed {
    pub span: Span,
    pub count: Option<u16>,
    pub is_hot: bool,
}

/// Its pointer is split over two lanes.
#[derive(Component, Clone, Copy)]
#[repr(C, packed(4))]
pub struct Pointing(pub &'static f32, pub f32);

#[derive(Component, Clone, Copy)]
pub struct Pair<const N: usize>(pub [f32; 2]);

#[derive(Component, Clone, Copy)]
#[component(sparse)]
pub struct Drift(pub Vec2);

/// It has the shape of a plain component, but changes through `&`.
#[derive(Component)]
pub struct Visits(pub [AtomicU32; 2]);

impl Clone for Visits {
    fn clone(&self) -> Self {
        Self(self.0.each_ref().map(|count| count.load(Relaxed).into()))
    }
}

#[derive(Component, Clone)]
pub struct Trail(pub Vec<f32>);

#[derive(Component, Clone, Copy)]
pub struct Marker;

#[derive(Component, Clone, Copy)]
pub struct Absent(pub Vec2);

#[derive(Resource, Clone)]
pub struct Delta(pub f32);

/// How a manager is set.
#[derive(Clone, Copy, Debug)]
pub struct Setting(pub Option<InstructionSet>, pub Tiling);

pub const BASELINE: Setting = Setting(Some(InstructionSet::Baseline), Tiling::Never);
pub const TILED: Setting = Setting(None, Tiling::Always);
pub const TIMED: Setting = Setting(None, Tiling::Timed);

/// Each version but the baseline, and the timed choice among them all.
pub fn other_settings() -> impl Iterator<Item = Setting> {
    InstructionSet::available().skip(1).map(|set| Setting(Some(set), Tiling::Never)).chain([TILED, TIMED])
}

pub fn has_tiles() -> bool {
    InstructionSet::Avx2.is_available()
}

impl Setting {
    pub fn apply(self, world: &mut EntityManager) {
        self.0.inspect(|&set| world.set_instruction_set(set).unwrap());
        world.set_tiling(self.1);
    }

    /// A copy of `world` with this setting.
    pub fn copy(self, world: &EntityManager) -> EntityManager {
        let mut copy = world.try_clone().unwrap();
        self.apply(&mut copy);
        copy
    }
}

/// One table of `len` rows, and their ids in order.
pub fn scene(len: usize) -> (EntityManager, Vec<Entity>) {
    static POINTED: [f32; 3] = [0.5, -2.0, 7.25];
    let mut dice = Dice(len as u64);
    let mut any = || dice.below(2_000_001) as f32 / 17_001.0 - 40.0;
    let mut world = EntityManager::new();
    world.insert_resource(Delta(0.1));
    let rows = (0..len).map(|row| {
        let [a, b, c, d, e, f] = [(); 6].map(|()| any());
        let mixed = Mixed {
            span: Span { low: a, high: f },
            count: (row % 3 != 0).then_some(row as u16),
            is_hot: row % 2 == 0,
        };
        (
            (Mass(a), Flat(Vec2::new(b, c)), Position(Vec3::new(d, e, f)), Velocity([c, a, e])),
            (
                Colour(Vec4::new(f, d, b, a)),
                Facing(Quat::from_xyzw(e, c, a, b)),
                Aligned(Vec3A::new(b, d, f)),
            ),
            (mixed, Pointing(&POINTED[row % 3], d), Drift(Vec2::new(e, a)), Marker),
            (Pair::<0>([a, b]), Pair::<1>([c, d]), Visits([0, 0].map(AtomicU32::new)), Trail(Vec::new())),
        )
    });
    let ids = world.spawn_batch(rows).unwrap();
    (world, Vec::from_iter(ids))
}

/// The bits of every component.
pub fn bits(world: &EntityManager) -> Vec<u32> {
    let mut bits = Vec::new();
    macro_rules! add {
        ($($value:ident: $Type:ty => $floats:expr,)*) => {$(
            for $value in world.query::<&$Type>().iter() {
                bits.extend($floats.iter().map(|float: &f32| float.to_bits()));
            }
        )*};
    }
    add! {
        mass: Mass => [mass.0],
        flat: Flat => flat.0.to_array(),
        position: Position => position.0.to_array(),
        velocity: Velocity => velocity.0,
        colour: Colour => colour.0.to_array(),
        facing: Facing => facing.0.to_array(),
        aligned: Aligned => aligned.0.to_array(),
        mixed: Mixed => [mixed.span.low, mixed.span.high, mixed.count.map_or(-1.0, f32::from), mixed.is_hot.into()],
        pointing: Pointing => [*pointing.0, pointing.1],
        pair: Pair<0> => pair.0,
        pair: Pair<1> => pair.0,
        drift: Drift => drift.0.to_array(),
        visits: Visits => visits.0.each_ref().map(|count| count.load(Relaxed) as f32),
        trail: Trail => trail.0,
    }
    bits
}

/// Does not print the thousands of values that agree.
#[track_caller]
pub fn assert_same(found: &[u32], expected: &[u32], case: impl std::fmt::Debug) {
    let first = found.iter().zip(expected).position(|(found, expected)| found != expected);
    assert_eq!((first, found.len()), (None, expected.len()), "{case:?}");
}
